// SPDX-License-Identifier: GPL-2.0-only
/* Yield storms: threads that poll by giving up the CPU, and the time that they burn at it. */
#include "analysis/why/parts.h"
#include "base/units.h"

#define STORM_YIELDS	500
/* A pool that yields less often than this, in its own run time, is working and not polling. */
#define STORM_GAP_NS	(10 * NSEC_PER_MSEC)
#define MAX_STORMS	3

struct yielder {
	u64 yields;
	u64 burnt_ns;			/* in slices that end in a yield */
	u64 wait_ns;			/* after them */
};

struct yields {
	struct observer observer;
	struct why *why;
};

static void on_slice(struct observer *observer, const struct slice *slice)
{
	const struct why *why = container_of(observer, struct yields, observer)->why;
	struct yielder *yielder;
	struct slice part;

	if (likely(slice->end_state != STATE_YIELDED))
		return;
	part = *slice;
	if (!filter_slice(why->filter, &part))
		return;
	yielder = task_data(observer, slice->task);
	yielder->yields += part.end_ns == slice->end_ns;
	yielder->burnt_ns += part.end_ns - part.start_ns;
}

static void on_wait(struct observer *observer, const struct wait *wait)
{
	const struct why *why = container_of(observer, struct yields, observer)->why;
	struct yielder *yielder = task_data(observer, wait->task);
	struct wait copy;

	if (likely(wait->state != STATE_YIELDED) || !wait->known)
		return;
	wait = chosen_part(why, wait, &copy);
	if (wait)
		yielder->wait_ns += wait->end_ns - wait->start_ns;
}

static bool anyone_yielded(const struct totals *totals)
{
	model_for_each_task(task, totals->observer.model) {
		if (task_totals(totals, task)->switches[SWITCH_YIELDED])
			return true;
	}
	return false;
}

struct yields *yields_attach(struct why *why)
{
	struct yields *yields = xzalloc(sizeof(*yields));

	yields->why = why;
	yields->observer.task_data_size = sizeof(struct yielder);
	if (anyone_yielded(&why->parts->totals)) {
		yields->observer.slice = on_slice;
		yields->observer.wait = on_wait;
	}
	model_observe(why->filter->observer.model, &yields->observer);
	return yields;
}

/* A storm concerns a subject that is in it, shares a process with it, or waited much behind it. */
static bool concerns(const struct why *why, size_t index, const struct shares *yielders, u32 pool)
{
	const struct account *subject = why->subjects[index];
	struct map members = {};
	bool related = false;
	u64 blame_ns = 0;

	array_for_each(share, &yielders->tasks) {
		if (share->pool != pool)
			continue;
		related |= role_of(why, share->task)->subject == index;
		map_put(&members, share->task->utid, share);
	}
	array_for_each(share, &subject->all.blame.tasks) {
		if (!map_get(&members, share->task->utid))
			continue;
		related |= share->own;
		blame_ns += share->ns;
	}
	map_free(&members);
	return related || (subject->notable && blame_ns > subject->all.wait_ns / 10);
}

static bool report(struct yields *yields, const struct shares *yielders, u32 index)
{
	const struct pool *pool = &yielders->pools.items[index];
	u64 run_ns = 0, wait_ns = 0;
	struct why *why = yields->why;
	struct finding *finding;
	size_t subject = 0;

	array_for_each(share, &yielders->tasks) {
		const struct yielder *yielder = task_data(&yields->observer, share->task);
		const struct task *final = role_of(why, share->task)->final;

		if (share->pool != index || final == share->task)
			continue;
		run_ns += task_totals(&why->parts->totals, final)->run_ns;
		wait_ns += yielder->wait_ns;
	}
	while (subject < why->nr_subjects && !concerns(why, subject, yielders, index))
		subject++;
	if (run_ns / pool->count > STORM_GAP_NS ||
	    (subject == why->nr_subjects && why->filter->by_task))
		return false;

	finding = add_finding(why, FINDING_YIELD_STORM, subject, pool, pool->ns);
	finding->count = pool->count;
	finding->weight = 2 * (pool->ns + wait_ns);
	finding->headline = xasprintf("A yield storm: %s yielded %s times, and burnt %s of "
				      "CPU time.", pool_text(pool), count_text(pool->count),
				      duration_text(pool->ns));
	finding->evidence = xasprintf("slices that end in sched_yield() are %s of the %s "
				      "that %s ran",
				      share_text(run_ns ? (double)pool->ns / run_ns : 0),
				      duration_text(run_ns), pool->name);
	return true;
}

void yields_conclude(struct yields *yields)
{
	struct shares yielders = {};
	size_t nr_storms = 0;

	model_for_each_task(task, yields->observer.model) {
		const struct yielder *yielder = task_data(&yields->observer, task);

		if (yielder->yields && !task->idle)
			array_push(&yielders.tasks, { task, yielder->burnt_ns, yielder->yields });
	}
	shares_rank(&yielders);
	for (u32 i = 0; i < yielders.pools.nr && nr_storms < MAX_STORMS; i++) {
		if (yielders.pools.items[i].count >= STORM_YIELDS)
			nr_storms += report(yields, &yielders, i);
	}
	shares_free(&yielders);
}
