/* SPDX-License-Identifier: GPL-2.0-only */
/* The mean and the spread of a plan's runs. */
#ifndef REPLAY_SCORE_H
#define REPLAY_SCORE_H

#include "replay/run.h"

/* All zeroes has seen no value. */
struct statistic {
	u32 count;
	double mean, squares;		/* the sum of the squared distances from the mean */
};

struct task_score {
	struct statistic metrics[NR_METRICS];
};

struct score {
	const struct plan *plan;
	const struct shares *pooled;
	struct statistic wall_ns;
	struct task_score *tasks;	/* by thread */
	struct task_score *pools;	/* as in @pooled */
	struct task_score total;	/* of the pools that are not marked as own */
};

/* @pooled is ranked, has all of the plan's tasks, and must outlive the score. */
void score_init(struct score *score, const struct plan *plan, const struct shares *pooled);
void score_add(struct score *score, const struct result *result);
void score_free(struct score *score);

/* NULL if the plan lacks the task. */
const struct task_score *score_of(const struct score *score, const struct task *task);

/* The sample's standard deviation, which needs two values. Both are rounded. */
u64 statistic_mean(const struct statistic *statistic);
u64 statistic_spread(const struct statistic *statistic);

struct metrics task_score_means(const struct task_score *score);
struct metrics task_score_spreads(const struct task_score *score);

/* Adds the run time, wait and switches. A sum is known if any part of it is. */
void metrics_add(struct metrics *sum, const struct metrics *part);
/* The same, and keeps the highest of each other figure. */
void metrics_pool(struct metrics *pool, const struct metrics *part);

#endif
