/* SPDX-License-Identifier: GPL-2.0-only */
/* An observer that lists who had each CPU: in each slice, or for most of each interval. */
#ifndef ANALYSIS_OCCUPANCY_H
#define ANALYSIS_OCCUPANCY_H

#include "analysis/filter.h"
#include "io/spool.h"

/* From @start_ns, a CPU is given to @task, which is NULL in a gap. */
struct cpu_turn {
	u64 start_ns, cpu;		/* these two are its struct spool_key */
	u64 length_ns;
	u64 run_ns;			/* how much of that it really had */
	const struct task *task;
};

struct occupancy {
	struct observer observer;
	const struct filter *filter;
	u64 interval_ns;
	struct spool turns;		/* a gap is found only afterwards, so they need sorting */
	struct cpu_interval *intervals;	/* with an interval, MAX_CPUS of them */
};

/*
 * With an @interval_ns of 0, lists slices. Otherwise a chosen thread wins an interval from any that
 * the filter leaves out, so that must be final from the first event.
 */
void occupancy_attach(struct occupancy *occupancy, const struct filter *filter, u64 interval_ns);
void occupancy_free(struct occupancy *occupancy);

/* Once the model has finished: how many of those for which the next is true have a turn. */
u32 occupancy_count_threads(const struct occupancy *occupancy);

/* Whether @task, which may be NULL, is a thread that the filter chooses. */
static inline bool occupancy_shows(const struct occupancy *occupancy, const struct task *task)
{
	return task && !task->idle && filter_task(occupancy->filter, task);
}

#endif
