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

void score_init(struct score *score, const struct plan *plan)
{
	*score = (struct score){ plan, .tasks = xcalloc(plan->threads.nr, sizeof(*score->tasks)) };
}

void score_add(struct score *score, const struct result *result)
{
	struct metrics total = {};

	statistic_add(&score->wall_ns, result->wall_ns);
	for (size_t i = 0; i < result->nr_threads; i++) {
		task_score_add(&score->tasks[i], &result->threads[i].metrics);
		metrics_add(&total, &result->threads[i].metrics);
	}
	task_score_add(&score->total, &total);
}

void score_free(struct score *score)
{
	free(score->tasks);
	score->tasks = NULL;
}

static int compare_to_thread(const void *task, const void *thread)
{
	return compare_numbers(((const struct task *)task)->utid,
			       ((const struct plan_thread *)thread)->task->utid);
}

const struct task_score *score_of(const struct score *score, const struct task *task)
{
	const struct plan_thread *threads = score->plan->threads.items;
	const struct plan_thread *thread = bsearch(task, threads, score->plan->threads.nr,
						   sizeof(*threads), compare_to_thread);

	return thread ? &score->tasks[thread - threads] : NULL;
}
