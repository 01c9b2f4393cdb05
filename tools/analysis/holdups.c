// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/holdups.h"
#include "analysis/walk.h"

/* The graph may keep a node for each task at each moment. */
#define MAX_NODES	(1 << 20)
#define MIN_MOMENTS	64
#define MAX_MOMENTS	1024
/* After this many moves from task to task, the moments that are left are not looked at. */
#define MAX_COST	(1 << 17)
/* Odd, so that it visits each of a power of two of moments, and spread at any stage. */
#define STRIDE		633

_Static_assert(NR_REASONS <= 32, "a set of reasons is a u32");

struct sample {
	const struct task *task, *waker;
	const struct site *site;
	struct likeness likeness;
	u8 reason;
	bool followed;
};

void holdups_attach(struct graph *graph, struct model *model, struct window window,
		    size_t nr_tasks)
{
	u64 ns = max(window.end_ns - window.start_ns, 1ULL), nr = MAX_MOMENTS;

	while (nr > ns || (nr > MIN_MOMENTS && nr * nr_tasks > MAX_NODES))
		nr /= 2;
	for (u64 i = 0; i < nr; i++) {
		/* Out of step with any period that the workload may have. */
		double phase = (i * i * 0x9e3779b97f4a7c15ULL >> 32) / (U32_MAX + 1.0);
		u64 time_ns = window.start_ns + i * (ns / nr) + (u64)(phase * (ns / nr));

		graph_keep(graph, time_ns, time_ns + 1);
	}
	graph_attach(graph, model);
}

static void take_step(void *context, const struct node *step)
{
	struct sample *sample = context;

	sample->followed = step->task != sample->task;
	sample->task = step->task;
	sample->site = step->site;
	sample->likeness = likeness_of(step->task);
	sample->reason = step->reason;
}

static int compare_rows_of(const struct sample *a, const struct sample *b)
{
	return compare_numbers(a->followed, b->followed) ?: compare_numbers(a->reason, b->reason) ?:
	       compare_likeness(&a->likeness, &b->likeness);
}

static int compare_samples(const void *left, const void *right)
{
	const struct sample *a = left, *b = right;

	return compare_rows_of(a, b) ?:
	       compare_numbers(a->site ? a->site->id : 0, b->site ? b->site->id : 0);
}

static struct pool largest_pool(struct shares *shares)
{
	struct pool pool = {};

	shares_rank(shares);
	if (shares->pools.nr)
		pool = shares->pools.items[0];
	shares_free(shares);
	return pool;
}

static struct holdup sum_samples(const struct sample *samples, size_t nr)
{
	struct holdup row = { .reason = samples->reason, samples->followed, .nr_moments = nr };
	struct shares who = {}, wakers = {};

	for (size_t i = 0, run = 0, longest = 0; i < nr; i++) {
		shares_add_task(&who, samples[i].task, 1, 1);
		if (row.followed)
			shares_add_task(&wakers, samples[i].waker, 1, 1);
		run = i && samples[i].site == samples[i - 1].site ? run + 1 : 1;
		if (run > longest) {
			longest = run;
			row.site = samples[i].site;
		}
	}
	row.who = largest_pool(&who);
	row.waker = largest_pool(&wakers).task;
	return row;
}

static int compare_rows(const void *left, const void *right)
{
	const struct holdup *a = left, *b = right;

	return compare_numbers(b->nr_moments, a->nr_moments) ?:
	       compare_numbers(a->who.task->utid, b->who.task->utid) ?:
	       compare_numbers(a->reason, b->reason) ?: compare_numbers(a->followed, b->followed);
}

static bool sleeps_at(const struct graph *graph, const struct task *task, u64 time_ns,
		      struct node *sleep)
{
	struct graph_cursor cursor = graph_seek(graph, task, time_ns);

	return graph_next(graph, &cursor, sleep) && sleep->start_ns <= time_ns &&
	       reason_info[sleep->reason].status == TASK_SLEEPING;
}

struct holdups holdups_find(const struct graph *graph, const struct shares *sleepers, u32 reasons)
{
	ARRAY(struct sample) samples = {};
	struct holdups holdups = {};

	for (size_t i = 0, cost = 0; i < graph->windows.nr && cost < MAX_COST; i++) {
		struct window moment = graph->windows.items[i * STRIDE % graph->windows.nr];

		array_for_each(sleeper, &sleepers->tasks) {
			struct node sleep;

			if (!sleeps_at(graph, sleeper->task, moment.start_ns, &sleep) ||
			    !(reasons & BIT(sleep.reason)))
				continue;
			array_push(&samples, { sleeper->task, sleep.other });
			cost += walk_path(graph, sleeper->task, moment, take_step,
					  array_last(&samples));
		}
	}
	array_sort(&samples, compare_samples);
	for (size_t first = 0, end = 1; first < samples.nr; end++) {
		if (end < samples.nr &&
		    !compare_rows_of(&samples.items[first], &samples.items[end]))
			continue;
		array_push(&holdups.rows, sum_samples(&samples.items[first], end - first));
		array_last(&holdups.rows)->share = (double)(end - first) / samples.nr;
		first = end;
	}
	array_sort(&holdups.rows, compare_rows);
	array_free(&samples);
	return holdups;
}
