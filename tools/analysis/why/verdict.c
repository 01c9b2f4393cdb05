// SPDX-License-Identifier: GPL-2.0-only
/* Ranks the findings, and gives the verdict: how much time, why, and what could make it wrong. */
#include "analysis/why/parts.h"
#include "base/units.h"

/* Another task holds threads up if it is behind this share of their sleep, by enough samples. */
#define HOLDUP_SHARE	0.33
#define MIN_MOMENTS	30

/* The threads of an account that waited most, as shares of the chosen time. */
struct most_waiting {
	double share;			/* beyond what is to be expected */
	double expected_share;
	const struct task *expected;
};

/* The row of the table of causes that @finding explains. */
static enum cause cause_of(const struct finding *finding)
{
	if (finding->kind == FINDING_QUOTA)
		return CAUSE_THROTTLED;
	if (finding->kind == FINDING_REASON)
		return reason_info[finding->reason].cause;
	return finding->kind == FINDING_IDLE_CPU ? CAUSE_IDLE_CPU : CAUSE_CONTENDED;
}

/* A headline that names one cause, above a table in which another is larger, would mislead. */
static bool is_lesser(const struct why *why, const struct finding *finding)
{
	const struct causes *causes;

	if (finding->kind == FINDING_INVERSION || finding->kind == FINDING_YIELD_STORM ||
	    cause_of(finding) == NR_CAUSES || finding->weight >= REALTIME_WEIGHT * finding->ns)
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

/* An average over many threads that sleep can hide one that does not. */
static struct most_waiting find_most_waiting(const struct why *why, const struct account *account)
{
	double length_ns = max(filter_length_ns(why->filter), 1ULL);
	struct most_waiting most = {};

	array_for_each(share, &account->tasks.tasks) {
		const struct task *task = share->task;
		u64 wait_ns = share->ns - min(surveyed_of(why, task)->period_wait_ns, share->ns);
		u64 ns = min(expected_ns(why, task, SCALE_10_US), wait_ns);

		if (is_everyone(why) && is_recorder(why_model(why)->info, task))
			continue;
		if (ns < SMALL_SHARE / 2 * length_ns || !surveyed_of(why, task)->rivalry.rival)
			ns = 0;
		most.share = max(most.share, (wait_ns - ns) / length_ns);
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

static bool has_wait_finding(const struct why *why)
{
	array_for_each(finding, &why->findings) {
		if (finding->subject == why->lead && cause_of(finding) != NR_CAUSES)
			return true;
	}
	return false;
}

/* What the critical paths of their sleeps mostly run through, if that is other tasks' trouble. */
static struct holdup find_holdup(const struct why *why, const struct account *account)
{
	struct holdup found = {};
	struct holdups holdups;

	if (is_everyone(why) || times_in(&account->time, TASK_SLEEPING) < account->life_ns / 2)
		return found;
	holdups = holdups_find(&why->parts->moments, &account->tasks, ALL_REASONS);
	array_for_each(row, &holdups.rows) {
		if (row->followed && row->share >= HOLDUP_SHARE && row->nr_moments >= MIN_MOMENTS &&
		    (reason_info[row->reason].status == TASK_RUNNING ||
		     reason_info[row->reason].status == TASK_WAITING ||
		     reason_findings[row->reason].state)) {
			found = *row;
			break;
		}
	}
	array_free(&holdups.rows);
	return found;
}

/* The scheduler can be their problem without ever making them wait. */
static bool waits_through(const struct holdup *holdup)
{
	return holdup->followed && reason_info[holdup->reason].status == TASK_WAITING;
}

static void explain_holdup(struct why *why, const struct holdup *holdup)
{
	const struct account *account = why->subjects[why->lead];
	const struct reason_info *info = &reason_info[holdup->reason];
	bool alike = role_of(why, holdup->who.task)->subject == why->lead &&
		     !strcmp(holdup->who.name, account->tasks.pools.items->name);

	add_sentence(&why->verdict, "For %s of %s sleep, %s waits for %s%s, which is %s%s.",
		     share_text(holdup->share), account->tasks.tasks.nr > 1 ? "their" : "its",
		     account->tasks.pools.items->name, alike ? "another " : "",
		     alike ? holdup->who.name : pool_text(&holdup->who),
		     waits_through(holdup) && !reason_findings[holdup->reason].state ? "waiting "
										       "for a "
										       "CPU, " :
										       "",
		     reason_findings[holdup->reason].state ?: info->label);
	if (info->status == TASK_SLEEPING && waiting_share(account) < SMALL_SHARE &&
	    !has_wait_finding(why))
		add_sentence(&why->verdict, "More CPUs would not help.");
}

/* With no finding, the largest part of the time is no fault, if it is a sleep. */
static void explain_sleep(struct why *why, const struct account *account)
{
	enum reason largest = REASON_RUNNING;
	char *where;

	for_each_reason(reason)
		largest = account->time.ns[reason] > account->time.ns[largest] ? reason : largest;
	if (account->blocked_ns > max(account->waits.sum, account->time.ns[REASON_DISK] * 2))
		add_sentence(&why->verdict, "Being blocked, as for a disk, was %s.",
			     share_text((double)account->blocked_ns / account->life_ns));
	if (reason_info[largest].status != TASK_SLEEPING || largest == REASON_ASLEEP ||
	    (reason_findings[largest].state && largest != REASON_FUTEX))
		return;
	where = describe_where(account, largest);
	add_sentence(&why->verdict, "%s was spent waiting for work (%s)%s%s.",
		     share_text((double)account->time.ns[largest] / account->life_ns),
		     reason_info[largest].label, where ? ": " : "", where ?: "");
	free(where);
}

static void conclude_without_findings(struct why *why, const struct most_waiting *most,
				      const struct holdup *holdup)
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
	else if (waits_through(holdup))
		add_sentence(&why->verdict, "Waiting for a CPU was %s.", share);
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

	if (small && !is_everyone(why) && !holdup->followed)
		explain_sleep(why, account);
	if (most->expected)
		explain_expected(why, most);
	else if (account->waits.count)
		add_sentence(&why->verdict, "The longest wait was %s.",
			     duration_text(account->waits.max));
}

static void conclude_with(struct why *why, const struct finding *finding,
			  const struct most_waiting *most, const struct holdup *holdup)
{
	const struct account *account = why->subjects[why->lead];
	bool of_others = finding->kind == FINDING_INVERSION || finding->kind == FINDING_YIELD_STORM;
	bool small = !of_others && waiting_share(account) < SMALL_SHARE;
	bool of_waits = finding->kind != FINDING_REASON || cause_of(finding) != NR_CAUSES ||
			(finding->reason == REASON_LATE_TIMER && finding->culprit.task);
	char *share = describe_share(why, most, of_others);

	if (small && !of_waits && !has_wait_finding(why) && !waits_through(holdup))
		add_sentence(&why->verdict, "Waiting for a CPU was %s, so the scheduler is not the "
			     "problem.", share);
	else
		add_sentence(&why->verdict, "Waiting for a CPU was %s%s%s.", small ? "only " : "",
			     share, small && of_waits ? ", but some waits stand out" : "");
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

/* A trace that does not say why threads slept cannot tell a stop or a freeze from a rest. */
static void doubt_long_sleep(struct why *why, const struct account *account)
{
	const struct reason_detail *sleeps = &account->details[REASON_ASLEEP];
	u64 ns = sleeps->worst_end_ns - sleeps->worst_start_ns, usual_ns;

	if (sleeps->count < 10 || !sleeps->worst_culprit || ns < account->life_ns / 4 ||
	    ns < STARVED_NS || info_has(why_model(why)->info, TRACE_HAS_SLEEPS))
		return;
	usual_ns = (account->time.ns[REASON_ASLEEP] - ns) / (sleeps->count - 1);
	/* One that is always woken by others just has to wait for them. */
	if (ns > 20 * usual_ns && sleeps->culprits.ns - ns < usual_ns * sleeps->count / 4)
		add_sentence(&why->doubts, "One sleep, which %s ended, lasted %s where the others "
			     "took %s: the trace does not show whether it was stopped or frozen.",
			     task_text(sleeps->worst_culprit), duration_text(ns),
			     duration_text(usual_ns));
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
	if (account->life_ns && account->time.ns[REASON_UNKNOWN] > account->life_ns / 2 &&
	    !why->doubts && !is_everyone(why))
		add_sentence(&why->doubts, "The trace does not show %s of the time.",
			     share_text((double)account->time.ns[REASON_UNKNOWN] /
					account->life_ns));
	doubt_long_sleep(why, account);
	if (!is_everyone(why))
		doubt_held_timers(why, account);
	if (why->findings.nr && may_be_quota(why, why->findings.items))
		add_sentence(&why->doubts, "The trace does not record CPU quotas, and one would "
					   "look the same.");
}

void reach_verdict(struct why *why)
{
	struct most_waiting most;
	struct holdup holdup;

	array_for_each(finding, &why->findings)
		finding->lesser = is_lesser(why, finding);
	array_sort(&why->findings, compare_findings);
	if (why->findings.nr && why->findings.items->subject < why->nr_subjects)
		why->lead = why->findings.items->subject;

	find_doubts(why);
	holdup = find_holdup(why, why->subjects[why->lead]);
	most = find_most_waiting(why, why->subjects[why->lead]);
	if (why->findings.nr)
		conclude_with(why, why->findings.items, &most, &holdup);
	else
		conclude_without_findings(why, &most, &holdup);
	if (holdup.followed)
		explain_holdup(why, &holdup);
	if (why->doubts)
		add_sentence(&why->verdict, "%s", why->doubts);
}
