/* SPDX-License-Identifier: GPL-2.0-only */
/* The one accumulator: adds up each task's and CPU's figures, on the filter's CPUs and time. */
#ifndef ANALYSIS_TOTALS_H
#define ANALYSIS_TOTALS_H

#include "analysis/filter.h"
#include "analysis/shares.h"
#include "base/histogram.h"

/* Of one task or, summed, of any group of them: see groups.h. */
struct task_totals {
	u64 run_ns;			/* its slices */
	struct histogram waits;		/* the known ones: their count, sum and max are exact */
	u64 switches[NR_SWITCH_KINDS];
	struct times time;
	u64 throttled_ns;		/* its segments that a limit held */
	u64 unexplained_ns;		/* those in known waits whose reason is not known */
	u64 unknown_waits;
	u64 migrations;
	struct shares *blame;		/* who ran ahead of it, not ranked; or NULL */
};

struct cpu_totals {
	u64 busy_ns, idle_ns, unknown_ns;
	u64 hardirq_ns, softirq_ns, steal_ns;	/* the first two are parts of @busy_ns */
	u64 switches;
	u64 migrations_in, migrations_out;
};

/* Time is added some while after it has passed, and all of it by model_finish(). */
struct totals {
	struct observer observer;
	const struct filter *filter;
	/* Set this to have @blame. The filter's choice of tasks must be final from the start. */
	bool with_blame;
	u64 since_ns;			/* the last restart */
	u64 events, switches;		/* of all tasks; final after model_finish() */
	struct cpu_totals *cpus;	/* MAX_CPUS of them */
};

/* Observes the filter's model, which @totals must outlive. */
void totals_attach(struct totals *totals, const struct filter *filter);
void totals_free(struct totals *totals);

/*
 * For a live view. The first adds the time of all that is open, up to the present, and the second
 * then starts from zero. A wait is counted, at its whole length, when it ends.
 */
void totals_add_open(struct totals *totals);
void totals_restart(struct totals *totals);

static inline struct task_totals *task_totals(const struct totals *totals, const struct task *task)
{
	return task_data(&totals->observer, task);
}

/* Whether a report should list it: the filter does, and it has figures on those CPUs then. */
bool totals_lists(const struct totals *totals, const struct task *task);

u64 task_switches(const struct task_totals *totals);

/* Its segments in known waits. */
static inline u64 task_waited_ns(const struct task_totals *totals)
{
	return times_in(&totals->time, TASK_WAITING) + totals->unexplained_ns;
}

static inline struct causes task_causes(const struct task_totals *totals)
{
	return times_causes(&totals->time, task_waited_ns(totals));
}

/* All zeroes is an empty sum, and the second leaves that. */
void task_totals_add(struct task_totals *into, const struct task_totals *from);
void task_totals_free(struct task_totals *totals);

#endif
