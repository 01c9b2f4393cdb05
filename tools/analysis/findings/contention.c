// SPDX-License-Identifier: GPL-2.0-only
/* The findings on who had the CPU during slow waits, or that nobody did. */
#include "analysis/why/parts.h"
#include "base/units.h"

/* "ran for 3.38 s of the 3.42 s spent in waits over 10 ms" */
static char *part_of_slow(const struct account *subject, const char *who, const char *what, u64 ns)
{
	return xasprintf("%s %s for %s of the %s in waits over %s", who, what, duration_text(ns),
			 duration_text(subject->slow.wait_ns), round_text(subject->slow_ns));
}

/*
 * Where waiting is a small share of their time, slow waits have to be usual and much of the time
 * that they had work, or else long. Threads that work together queue behind each other now and then
 * as a matter of course, and those that are blocked for longer than they wait have a larger
 * trouble.
 */
bool stands_out(const struct why *why, const struct account *subject, const struct pool *culprit)
{
	u64 active_ns = subject->run_ns + subject->waits.sum + subject->blocked_ns;

	if (why->options.min_ns || waiting_share(subject) >= SMALL_SHARE ||
	    (subject->slow.wait_ns >= active_ns / 4 &&
	     subject->slow.waits >= subject->all.waits / 5))
		return true;
	if (culprit->own || work_together(why, subject->tasks.tasks.items->task, culprit->task))
		return false;
	return subject->waits.max >= (subject->blocked_ns < subject->waits.sum ? VERY_SLOW_NS :
										 STARVED_NS);
}

static struct finding *add_rival(struct why *why, enum finding_kind kind, size_t index,
				 const struct pool *culprit, enum urgency urgency, u64 ns)
{
	const struct account *subject = why->subjects[index];
	struct finding *finding = add_cause(why, kind, index, ns);

	finding->culprit = *culprit;
	finding->rivalry = account_rivalry(subject, culprit->task, urgency);
	finding->evidence = part_of_slow(subject, pool_text(culprit), "ran", culprit->ns);
	return finding;
}

static void name_neighbour(struct why *why, struct finding *finding)
{
	const struct pool *culprit = &finding->culprit;
	const struct cgroup *cgroup = culprit->task->cgroup;
	bool apart = cgroup && cgroup->parent && cgroup != finding->who.task->cgroup;

	set_cause(why, finding, "%s%s%s%s%s",
		  culprit->ns >= finding->ns / 2 ? "sharing a CPU with " : "many other tasks, ",
		  pool_text(culprit), apart ? " of " : "", apart ? cgroup_text(cgroup) : "",
		  culprit->ns >= finding->ns / 2 ? "" : " most of all");
}

static void find_peers(struct why *why, size_t index, bool own)
{
	const struct account *subject = why->subjects[index];
	const struct pool *largest = NULL;
	struct finding *finding;
	u64 ns = 0;

	array_for_each(pool, &subject->rivals[RIVAL_PEER].pools) {
		if (pool->own != own)
			continue;
		largest = largest ?: pool;
		ns += pool->ns;
	}
	if (!is_major(subject, ns) || !stands_out(why, subject, largest))
		return;
	finding = add_rival(why, own ? FINDING_OWN_THREADS : FINDING_NEIGHBOUR, index, largest,
			    RIVAL_PEER, ns);
	if (!own)
		name_neighbour(why, finding);
	else if (subject->tasks.tasks.nr > 1 && role_of(why, largest->task)->subject == index)
		set_cause(why, finding, "the threads' competing with each other");
	else
		set_cause(why, finding, "sharing a CPU with %s, of the same process",
			  pool_text(largest));
}

static void find_more_urgent(struct why *why, size_t index)
{
	const struct account *subject = why->subjects[index];
	const struct shares *rivals = &subject->rivals[RIVAL_URGENT];
	const struct pool *largest = rivals->pools.items;
	const struct rivalry *rivalry;
	struct finding *finding;
	char *text;

	if (!is_major(subject, rivals->ns) || !stands_out(why, subject, largest))
		return;
	/* To keep up while giving way to a real-time task is just what priorities are for. */
	if (!why->options.min_ns && !subject->overruns &&
	    is_realtime(account_rivalry(subject, largest->task, RIVAL_URGENT).theirs.prio))
		return;
	finding = add_rival(why, FINDING_OWN_SETTING, index, largest, RIVAL_URGENT, rivals->ns);
	rivalry = &finding->rivalry;
	if (is_realtime(rivalry->theirs.prio))
		finding->kind = largest->own ? FINDING_OWN_THREADS : FINDING_NEIGHBOUR;
	text = describe_rivalry(rivalry, pool_of(rivalry->waiter).name, "waits",
				pool_text(largest));
	set_cause(why, finding, "%s: %s",
		  finding->kind == FINDING_OWN_SETTING && rivalry->ours.weight < DEFAULT_WEIGHT ?
		  "its own setting" : "the priorities that were set", text);
	free(text);
}

static void find_held_back(struct why *why, size_t index)
{
	const struct account *subject = why->subjects[index];
	const struct shares *rivals = &subject->rivals[RIVAL_OUTRANKED];
	struct finding *finding;
	char *text, *verb;

	if (!is_major(subject, rivals->ns) &&
	    !(subject->notable && rivals->ns && rivals->ns >= subject->realtime_ns / 2))
		return;
	finding = add_rival(why, FINDING_HELD_BACK, index, rivals->pools.items, RIVAL_OUTRANKED,
			    rivals->ns);
	finding->who = pool_of(finding->rivalry.waiter);
	finding->weight *= REALTIME_WEIGHT;
	verb = xasprintf("waited %s", duration_text(rivals->ns));
	text = describe_rivalry(&finding->rivalry, pool_text(&finding->who), verb,
				pool_text(&finding->culprit));
	finding->headline = xasprintf("%s, which is less urgent: so something else held it back, "
				      "and the trace does not show what.", text);
	free(finding->evidence);
	finding->evidence = xasprintf("%s %s behind less urgent tasks", finding->who.name, verb);
	free(verb);
	free(text);
}

static void find_idle_cpu(struct why *why, size_t index)
{
	const struct account *subject = why->subjects[index];
	u64 ns = subject->slow.causes.ns[CAUSE_IDLE_CPU];
	struct finding *finding;

	if (!is_major(subject, ns))
		return;
	finding = add_cause(why, FINDING_IDLE_CPU, index, ns);
	finding->evidence = part_of_slow(subject, "the waiter's own CPU", "was idle", ns);
	if (why_model(why)->info->has & TRACE_HAS_THROTTLING || subject->realtime_ns > ns / 2)
		set_cause(why, finding, "a CPU that stayed idle with work queued");
	else
		set_cause(why, finding, "a CPU that stayed idle, perhaps for a quota, which is "
					"not recorded");
}

void find_contention(struct why *why, size_t subject)
{
	find_peers(why, subject, false);
	find_peers(why, subject, true);
	find_more_urgent(why, subject);
	/* Otherwise the reasons say what it was. */
	if (!info_has(why_model(why)->info, TRACE_HAS_INTERRUPTS))
		find_held_back(why, subject);
	find_idle_cpu(why, subject);
}
