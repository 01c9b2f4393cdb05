// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "base/units.h"
#include "replay/judgement.h"

/* A pool with one of these parts of all the run time, or of all the waiting, is a main one. */
#define MAIN_RUN_SHARE	12
#define MAIN_WAIT_SHARE	4

/* Less than these is what the recorder and the kernel's threads add or take: no miss at all. */
#define SLIGHT_NS	NSEC_PER_MSEC
#define SLIGHT_SHARE	500		/* of the wall time */
#define SLIGHT_SWITCHES	20

/* A smaller change of the waiting is none, however well the runs agree. */
#define LEAST_CHANGE	0.03
#define LEAST_CHANGE_NS	(200 * NSEC_PER_USEC)

/* A periodic thread that is runnable for more of its time than this is behind. */
#define OVERRUN_SHARE	0.98

/* How near to the recording a replay must come. */
static const struct {
	enum metric metric;
	double fixed, growing;		/* how much a thread that grows does follows its waiting */
} bounds[] = {
	{ METRIC_WAIT, 0.15, 0.15 }, { METRIC_RUN, 0.02, 0.15 }, { METRIC_SWITCHES, 0.10, 0.25 },
};

static struct metrics recorded_metrics(const struct activities *activities, const struct task *task)
{
	return metrics_of(task_totals(&activities->totals, task));
}

static u64 runnable_ns(const struct metrics *metrics)
{
	return metrics->values[METRIC_RUN] + metrics->values[METRIC_WAIT];
}

void pool_threads(struct shares *pooled, const struct activities *activities,
		  const struct plan *whole, const struct plan *kept)
{
	array_for_each(thread, &whole->threads) {
		struct metrics recorded = recorded_metrics(activities, thread->task);

		array_push(&pooled->tasks, { thread->task, runnable_ns(&recorded),
					     .own = !plan_thread_of(kept, thread->task) });
	}
	shares_rank(pooled);
}

static void take_score(struct sides *sides, enum side side, const struct task_score *score)
{
	sides->means[side] = task_score_means(score);
	sides->spreads[side] = task_score_spreads(score);
}

static double value(const struct sides *sides, enum side side, enum metric metric)
{
	return sides->means[side].values[metric];
}

static enum metric find_miss(const struct judgement *judgement, const struct judged_pool *pool)
{
	const struct sides *sides = &pool->sides;
	enum side side = faithful_side(judgement);
	u64 slight_ns = max(judgement->scores[side]->plan->wall_ns / SLIGHT_SHARE, (u64)SLIGHT_NS);

	for (size_t i = 0; i < ARRAY_SIZE(bounds); i++) {
		enum metric metric = bounds[i].metric;
		double was = value(sides, RECORDED, metric);
		double error = pool->work == WORK_FIXED ? bounds[i].fixed : bounds[i].growing;
		double slight = metric == METRIC_SWITCHES ? SLIGHT_SWITCHES : slight_ns;

		if (!metric_known(&sides->means[side], metric) ||
		    fabs(value(sides, side, metric) - was) > fmax(error * was, slight))
			return metric;
	}
	return NR_METRICS;
}

char *describe_miss(const struct judgement *judgement, const struct judged_pool *pool)
{
	enum side side = faithful_side(judgement);
	u64 was = pool->sides.means[RECORDED].values[pool->missed];
	u64 is = pool->sides.means[side].values[pool->missed];
	const char *replay = side == UNCHANGED ? "an unchanged replay" : "the replay";

	if (!metric_known(&pool->sides.means[side], pool->missed))
		return xasprintf("the waits of %s could not be measured", pool_text(pool->pool));
	if (pool->missed == METRIC_SWITCHES)
		return xasprintf("%s left the CPU %s times in %s, and %s in the recording",
				 pool_text(pool->pool), count_text(is), replay, count_text(was));
	return xasprintf("%s %s %s in %s, and %s in the recording", pool_text(pool->pool),
			 pool->missed == METRIC_RUN ? "ran" : "waited", duration_text(is), replay,
			 duration_text(was));
}

static bool is_target(const struct changes *changes, const struct task *task)
{
	array_for_each(change, &changes->tasks) {
		if (name_matches(change->glob, task_name(task)))
			return true;
	}
	return false;
}

static bool has_large_share(const struct judgement *judgement, const struct sides *sides)
{
	const struct sides *total = &judgement->total;
	enum side side = faithful_side(judgement);

	return value(sides, RECORDED, METRIC_RUN) * MAIN_RUN_SHARE >
	       value(total, RECORDED, METRIC_RUN) ||
	       value(sides, RECORDED, METRIC_WAIT) * MAIN_WAIT_SHARE >
	       value(total, RECORDED, METRIC_WAIT) ||
	       value(sides, side, METRIC_WAIT) * MAIN_WAIT_SHARE > value(total, side, METRIC_WAIT);
}

/* A thread whose work grows is judged by its waiting for as much work as it did before. */
static enum effect find_effect(const struct judged_pool *pool)
{
	const struct sides *sides = &pool->sides;
	double was = value(sides, UNCHANGED, METRIC_WAIT), is = value(sides, REPLAYED, METRIC_WAIT);
	double noise = sides->spreads[UNCHANGED].values[METRIC_WAIT] +
		       sides->spreads[REPLAYED].values[METRIC_WAIT];

	if (pool->work != WORK_FIXED)
		is *= value(sides, UNCHANGED, METRIC_RUN) /
		      fmax(value(sides, REPLAYED, METRIC_RUN), 1);
	noise = fmax(noise, fabs(was - value(sides, RECORDED, METRIC_WAIT)));
	noise = fmax(noise, fmax(LEAST_CHANGE * was, LEAST_CHANGE_NS));
	return is > was + noise ? EFFECT_WORSE : is < was - noise ? EFFECT_BETTER : EFFECT_NONE;
}

static int compare_pools(const void *left, const void *right)
{
	const struct judged_pool *a = left, *b = right;

	return compare_numbers(b->effect == EFFECT_WORSE, a->effect == EFFECT_WORSE) ?:
	       compare_numbers(a->pool, b->pool);
}

static int compare_tasks(const void *left, const void *right)
{
	const struct judged_task *a = left, *b = right;

	return compare_numbers(runnable_ns(&b->sides.means[RECORDED]),
			       runnable_ns(&a->sides.means[RECORDED])) ?:
	       compare_numbers(a->thread, b->thread);
}

static void gather_pools(struct judgement *judgement, const struct activities *activities,
			 const struct changes *changes)
{
	const struct score *replayed = judgement->scores[REPLAYED];
	size_t nr = 0;

	array_for_each(pool, &replayed->pooled->pools)
		array_push(&judgement->pools, { pool });
	array_for_each(share, &replayed->pooled->tasks) {
		struct metrics recorded = recorded_metrics(activities, share->task);
		struct judged_pool *judged = &judgement->pools.items[share->pool];

		if (share->own)
			continue;
		metrics_pool(&judged->sides.means[RECORDED], &recorded);
		metrics_add(&judgement->total.means[RECORDED], &recorded);
		judged->work = judged->work ?:
			       plan_thread_of(replayed->plan, share->task)->loop.kind;
		judged->matters |= changes && is_target(changes, share->task);
	}
	array_for_each(judged, &judgement->pools) {
		if (!judged->pool->own)
			judgement->pools.items[nr++] = *judged;
	}
	judgement->pools.nr = nr;
	for (int side = UNCHANGED; side < NR_SIDES; side++) {
		const struct score *score = judgement->scores[side];

		if (!score)
			continue;
		take_score(&judgement->total, side, &score->total);
		array_for_each(pool, &judgement->pools)
			take_score(&pool->sides, side,
				   &score->pools[pool->pool - score->pooled->pools.items]);
	}
}

static void gather_tasks(struct judgement *judgement, const struct activities *activities)
{
	const struct score *replayed = judgement->scores[REPLAYED];
	struct map pools = {};

	array_for_each(pool, &judgement->pools)
		map_put(&pools, pool->pool - replayed->pooled->pools.items, pool);
	array_for_each(share, &replayed->pooled->tasks) {
		struct judged_task *task;

		if (share->own)
			continue;
		task = array_add(&judgement->tasks);
		task->thread = plan_thread_of(replayed->plan, share->task);
		task->pool = map_get(&pools, share->pool);
		task->sides.means[RECORDED] = recorded_metrics(activities, share->task);
		for (int side = UNCHANGED; side < NR_SIDES; side++) {
			if (judgement->scores[side])
				take_score(&task->sides, side,
					   score_of(judgement->scores[side], share->task));
		}
	}
	array_sort(&judgement->tasks, compare_tasks);
	map_free(&pools);
}

static double runnable_share(const struct score *score, const struct plan_thread *thread)
{
	const struct task_score *own = score_of(score, thread->task);

	return (own->metrics[METRIC_RUN].mean + own->metrics[METRIC_WAIT].mean) /
	       max(thread->end_ns - thread->start_ns, 1ULL);
}

/* The trace may not show how much work a thread does once it is served better, or worse. */
static char *find_unknown_work(const struct judgement *judgement, const struct plan_thread *thread)
{
	const struct score *unchanged = judgement->scores[UNCHANGED];
	const struct score *replayed = judgement->scores[REPLAYED];
	bool is_main = thread->work_ns > replayed->plan->wall_ns / MAIN_RUN_SHARE;
	double wait_ns = score_of(unchanged, thread->task)->metrics[METRIC_WAIT].mean;
	double new_wait_ns = score_of(replayed, thread->task)->metrics[METRIC_WAIT].mean;
	bool relieved = new_wait_ns < 0.75 * wait_ns;
	/* Then the little that it ran says nothing of how much it would. */
	bool starved = wait_ns > replayed->plan->wall_ns / MAIN_WAIT_SHARE;

	if (relieved && thread->was_behind)
		return xasprintf("%s was so far behind that the trace does not show %s",
				 task_text(thread->task), "how much work it had (give "
				 "--set GLOB:period=TIME, GLOB:work=fixed or GLOB:work=growing)");
	if (relieved && (is_main || starved) && thread->may_skip)
		return xasprintf("%s woke every %s, but was always so late that its period %s",
				 task_text(thread->task), duration_text(thread->period_ns),
				 "may be shorter (give it with --set GLOB:period=TIME)");
	if (is_main && thread->kept_up && runnable_share(replayed, thread) > OVERRUN_SHARE &&
	    runnable_share(unchanged, thread) <= OVERRUN_SHARE)
		return xasprintf("%s would miss its period of %s, and may then skip or %s",
				 task_text(thread->task), duration_text(thread->period_ns),
				 "catch up (give --set GLOB:period=TIME or GLOB:work=fixed)");
	return NULL;
}

/* A what-if of a setting that is not the recorded one may be wrong, however well it began. */
static char *find_distrust(const struct judgement *judgement, const struct caveats *caveats)
{
	array_for_each(pool, &judgement->pools) {
		if (pool->matters && pool->missed != NR_METRICS)
			return describe_miss(judgement, pool);
	}
	if (caveats->doubts)
		return xstrdup("the trace is in doubt");
	if (!judgement->scores[UNCHANGED])
		return NULL;
	if (caveats->grave)
		return xasprintf("it could not reproduce %s", caveats->grave);
	array_for_each(thread, &judgement->scores[REPLAYED]->plan->threads) {
		char *unknown = find_unknown_work(judgement, thread);

		if (unknown)
			return unknown;
	}
	return NULL;
}

void judge_replay(struct judgement *judgement, const struct activities *activities,
		  const struct score *replayed, const struct score *unchanged,
		  const struct changes *changes, const struct caveats *caveats)
{
	*judgement = (struct judgement){ .scores = { NULL, unchanged, replayed } };
	gather_pools(judgement, activities, changes);
	array_for_each(pool, &judgement->pools) {
		pool->missed = find_miss(judgement, pool);
		pool->matters |= has_large_share(judgement, &pool->sides);
	}
	judgement->distrust = find_distrust(judgement, caveats);
	array_for_each(pool, &judgement->pools) {
		if (unchanged && pool_is_trusted(judgement, pool))
			pool->effect = find_effect(pool);
	}
	array_sort(&judgement->pools, compare_pools);
	gather_tasks(judgement, activities);
}

void judgement_free(struct judgement *judgement)
{
	array_free(&judgement->pools);
	array_free(&judgement->tasks);
	free(judgement->distrust);
}
