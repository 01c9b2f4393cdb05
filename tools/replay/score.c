// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "replay/score.h"

static void statistic_add(struct statistic *statistic, u64 value)
{
	double step = value - statistic->mean;

	statistic->mean += step / ++statistic->count;
	statistic->squares += step * (value - statistic->mean);
}

u64 statistic_mean(const struct statistic *statistic)
{
	return llround(statistic->mean);
}

u64 statistic_spread(const struct statistic *statistic)
{
	return llround(sqrt(statistic->squares / (statistic->count - 1)));
}

static void task_score_add(struct task_score *score, const struct metrics *metrics)
{
	for (int metric = 0; metric < NR_METRICS; metric++) {
		if (metric_known(metrics, metric))
			statistic_add(&score->metrics[metric], metrics->values[metric]);
	}
}

struct metrics task_score_means(const struct task_score *score)
{
	struct metrics means = {};

	for (int metric = 0; metric < NR_METRICS; metric++) {
		if (score->metrics[metric].count)
			metric_set(&means, metric, statistic_mean(&score->metrics[metric]));
	}
	return means;
}

struct metrics task_score_spreads(const struct task_score *score)
{
	struct metrics spreads = {};

	for (int metric = 0; metric < NR_METRICS; metric++) {
		if (score->metrics[metric].count > 1)
			metric_set(&spreads, metric, statistic_spread(&score->metrics[metric]));
	}
	return spreads;
}

void metrics_add(struct metrics *sum, const struct metrics *part)
{
	static const enum metric additive[] = { METRIC_RUN, METRIC_WAIT, METRIC_SWITCHES };

	for (size_t i = 0; i < ARRAY_SIZE(additive); i++) {
		enum metric metric = additive[i];

		if (metric_known(part, metric))
			metric_set(sum, metric, sum->values[metric] + part->values[metric]);
	}
}

void metrics_pool(struct metrics *pool, const struct metrics *part)
{
	for (enum metric metric = METRIC_WAIT_P50; metric <= METRIC_WAIT_MAX; metric++) {
		if (metric_known(part, metric))
			metric_set(pool, metric, max(pool->values[metric], part->values[metric]));
	}
	metrics_add(pool, part);
}

void score_init(struct score *score, const struct plan *plan, const struct shares *pooled)
{
	*score = (struct score){
		plan, pooled,
		.tasks = xcalloc(plan->threads.nr, sizeof(*score->tasks)),
		.pools = xcalloc(pooled->pools.nr, sizeof(*score->pools)),
	};
}

void score_add(struct score *score, const struct result *result)
{
	struct metrics *pools = xcalloc(score->pooled->pools.nr, sizeof(*pools)), total = {};

	statistic_add(&score->wall_ns, result->wall_ns);
	array_for_each(share, &score->pooled->tasks) {
		const struct plan_thread *thread = plan_thread_of(score->plan, share->task);
		size_t index;

		if (!thread || share->own)
			continue;
		index = thread - score->plan->threads.items;
		task_score_add(&score->tasks[index], &result->threads[index].metrics);
		metrics_pool(&pools[share->pool], &result->threads[index].metrics);
		metrics_add(&total, &result->threads[index].metrics);
	}
	for (size_t i = 0; i < score->pooled->pools.nr; i++)
		task_score_add(&score->pools[i], &pools[i]);
	task_score_add(&score->total, &total);
	free(pools);
}

void score_free(struct score *score)
{
	free(score->tasks);
	free(score->pools);
}

const struct task_score *score_of(const struct score *score, const struct task *task)
{
	const struct plan_thread *thread = plan_thread_of(score->plan, task);

	return thread ? &score->tasks[thread - score->plan->threads.items] : NULL;
}
