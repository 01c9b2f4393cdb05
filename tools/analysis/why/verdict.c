// SPDX-License-Identifier: GPL-2.0-only
/* Ranks the findings, and gives the verdict: how much time, why, and what could make it wrong. */
#include "analysis/doubts.h"
#include "analysis/why/parts.h"
#include "base/units.h"

/* The threads of an account that waited most, as shares of the chosen time. */
struct most_waiting {
	double share;			/* beyond what is to be expected */
	double expected_share;
	const struct task *expected;
};

static __printf(2, 3) void add_sentence(char **text, const char *format, ...)
{
	char *before = *text, *sentence;
	va_list arguments;

	va_start(arguments, format);
	sentence = xvasprintf(format, arguments);
	va_end(arguments);
	*text = xasprintf("%s%s%s", before ?: "", before ? " " : "", sentence);
	free(sentence);
	free(before);
}

/* The row of the table of causes that @finding explains. */
static enum cause cause_of(const struct finding *finding)
{
	if (finding->kind == FINDING_QUOTA)
		return CAUSE_THROTTLED;
	return finding->kind == FINDING_IDLE_CPU ? CAUSE_IDLE_CPU : CAUSE_CONTENDED;
}

/* A headline that names one cause, above a table in which another is larger, would mislead. */
static bool is_lesser(const struct why *why, const struct finding *finding)
{
	const struct causes *causes;

	if (finding->kind == FINDING_INVERSION || finding->kind == FINDING_YIELD_STORM)
		return false;
	causes = &why->subjects[finding->subject]->slow.causes;
	for (int cause = 0; cause < NR_CAUSES; cause++) {
		if (causes->ns[cause] > causes->ns[cause_of(finding)])
			return true;
	}
	return false;
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return compare_numbers(a->subject, b->subject) ?: compare_numbers(a->lesser, b->lesser) ?:
	       compare_numbers(b->weight, a->weight) ?: compare_numbers(a->kind, b->kind) ?:
	       strcmp(a->headline, b->headline);
}

static bool is_everyone(const struct why *why)
{
	return !why->picked && !why->filter->by_task;
}

/* An average over many threads that sleep can hide one that does not. */
static struct most_waiting find_most_waiting(const struct why *why, const struct account *account)
{
	double length_ns = max(filter_length_ns(why->filter), 1ULL);
	struct most_waiting most = {};

	array_for_each(share, &account->tasks.tasks) {
		const struct task *task = share->task;
		u64 ns = min(expected_ns(why, task, SCALE_10_US), share->ns);

		if (is_everyone(why) && is_recorder(why_model(why)->info, task))
			continue;
		if (ns < SMALL_SHARE / 2 * length_ns || !surveyed_of(why, task)->rivalry.rival)
			ns = 0;
		most.share = max(most.share, (share->ns - ns) / length_ns);
		if (ns && share->ns / length_ns > most.expected_share) {
			most.expected_share = share->ns / length_ns;
			most.expected = task;
		}
	}
	return most;
}

/* "3.1% of the threads' time" */
static char *describe_share(const struct why *why, const struct most_waiting *most, bool named)
{
	const struct account *account = why->subjects[why->lead];
	const char *share = share_text(waiting_share(account));

	if (is_everyone(why))
		return xasprintf("at most %s of a thread's time%s", share_text(most->share),
				 most->expected ? ", beyond what priorities ask for" : "");
	if (named && account->tasks.pools.nr == 1)
		return xasprintf("%s of the time of %s", share,
				 pool_text(account->tasks.pools.items));
	return xasprintf("%s of the thread%s time", share,
			 account->tasks.tasks.nr > 1 ? "s'" : "'s");
}

static void explain_expected(struct why *why, const struct most_waiting *most)
{
	const struct rivalry *rivalry = &surveyed_of(why, most->expected)->rivalry;
	char *verb = xasprintf("waited for %s of the time", share_text(most->expected_share));
	char *text = describe_rivalry(rivalry, task_text(most->expected), verb,
				      task_text(rivalry->rival));

	add_sentence(&why->verdict, "%s: %s.", text,
		     rivalry->urgency == RIVAL_URGENT || weights_differ(rivalry) ?
		     "that is as their settings ask" : "it never sleeps, so it gets what is left");
	free(verb);
	free(text);
}

static void conclude_without_findings(struct why *why, const struct most_waiting *most)
{
	const struct account *account = why->subjects[why->lead];
	bool small = most->share < SMALL_SHARE &&
		     (is_everyone(why) || waiting_share(account) < SMALL_SHARE);
	char *share = describe_share(why, most, why->picked);

	if (!account->waits.count && account->unknown_waits)
		add_sentence(&why->verdict, "The trace does not show how long any of the waits "
			     "lasted.");
	else if (why->doubts)
		add_sentence(&why->verdict, "As far as the trace shows, waiting for a CPU was %s.",
			     share);
	else if (small)
		add_sentence(&why->verdict, "Nothing notable: waiting for a CPU was %s, so the "
			     "scheduler is not the problem.", share);
	else if (most->expected && most->share < SMALL_SHARE)
		add_sentence(&why->verdict,
			     "Nothing notable: waiting for a CPU was %s, but there is nothing to "
			     "fix.",
			     share);
	else if (account->notable)
		add_sentence(&why->verdict, "Waiting for a CPU was %s, with no main cause that the "
			     "trace shows.", share);
	else
		add_sentence(&why->verdict, "Nothing notable: waiting for a CPU was %s, but in "
			     "short waits.", share);
	free(share);

	if (small && !is_everyone(why) && account->blocked_ns > account->waits.sum)
		add_sentence(&why->verdict, "Being blocked, as for a disk, was %s.",
			     share_text((double)account->blocked_ns / account->life_ns));
	if (most->expected)
		explain_expected(why, most);
	else if (account->waits.count)
		add_sentence(&why->verdict, "The longest wait was %s.",
			     duration_text(account->waits.max));
}

static void conclude_with(struct why *why, const struct finding *finding,
			  const struct most_waiting *most)
{
	const struct account *account = why->subjects[why->lead];
	bool of_others = finding->kind == FINDING_INVERSION || finding->kind == FINDING_YIELD_STORM;
	bool small = !of_others && waiting_share(account) < SMALL_SHARE;
	char *share = describe_share(why, most, of_others);

	add_sentence(&why->verdict, "Waiting for a CPU was %s%s%s.", small ? "only " : "", share,
		     small ? ", but some waits stand out" : "");
	free(share);
	if (finding->lesser)
		add_sentence(&why->verdict, "The largest part of it has no one cause that the "
					    "trace shows.");
	add_sentence(&why->verdict, "%s", finding->headline);
}

/* A quota holds a task back for tens of milliseconds, during which anything may run. */
static bool may_be_quota(const struct why *why, const struct finding *finding)
{
	const struct account *subject = why->subjects[why->lead];

	return !(why_model(why)->info->has & TRACE_HAS_THROTTLING) && finding->rivalry.rival &&
	       !is_realtime(finding->rivalry.ours.prio) &&
	       !is_realtime(finding->rivalry.theirs.prio) && !finding->culprit.own &&
	       subject->slow_ns >= VERY_SLOW_NS;
}

static void find_doubts(struct why *why)
{
	const struct account *account = why->subjects[why->lead];

	why->doubts = trace_doubts(why_model(why));
	why->parts->unsound = why->doubts &&
			      (account->unknown_waits > account->waits.count / 4 ||
			       (account->incidents.nr && account->incidents.items->open));
	if (!why->doubts && account->waits.count && account->unknown_waits > account->waits.count)
		add_sentence(&why->doubts, "The trace does not show how long %s of the %s waits "
			     "lasted.", count_text(account->unknown_waits),
			     count_text(account->unknown_waits + account->waits.count));
	if (why->findings.nr && may_be_quota(why, why->findings.items))
		add_sentence(&why->doubts, "The trace does not record CPU quotas, and one would "
					   "look the same.");
}

void reach_verdict(struct why *why)
{
	struct most_waiting most;

	array_for_each(finding, &why->findings)
		finding->lesser = is_lesser(why, finding);
	array_sort(&why->findings, compare_findings);
	if (why->findings.nr && why->findings.items->subject < why->nr_subjects)
		why->lead = why->findings.items->subject;

	find_doubts(why);
	most = find_most_waiting(why, why->subjects[why->lead]);
	if (why->findings.nr)
		conclude_with(why, why->findings.items, &most);
	else
		conclude_without_findings(why, &most);
	if (why->doubts)
		add_sentence(&why->verdict, "%s", why->doubts);
}
