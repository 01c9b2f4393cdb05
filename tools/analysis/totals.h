/* SPDX-License-Identifier: GPL-2.0-only */
/* An observer that adds up each task's and each CPU's figures, on the filter's CPUs and time. */
#ifndef ANALYSIS_TOTALS_H
#define ANALYSIS_TOTALS_H

#include "analysis/filter.h"
#include "base/histogram.h"

struct task_totals {
	u64 run_ns;
	struct histogram waits;		/* the known ones: their count, sum and max are exact */
	u64 reasons[NR_REASONS];	/* its switch-outs */
	u64 throttled_ns;		/* a part of waits.sum */
	u64 unknown_waits;
	u64 migrations;
};

struct cpu_totals {
	u64 busy_ns, idle_ns, unknown_ns;
	u64 switches;
	u64 migrations_in, migrations_out;
};

/* Slices and waits are booked when they end, and those still open by model_finish(). */
struct totals {
	struct observer observer;
	const struct filter *filter;
	u64 events, switches;		/* of all tasks; final after model_finish() */
	struct cpu_totals *cpus;	/* MAX_CPUS of them */
};

/* Observes the filter's model, which @totals must outlive. */
void totals_attach(struct totals *totals, const struct filter *filter);
void totals_free(struct totals *totals);

static inline struct task_totals *task_totals(const struct totals *totals, const struct task *task)
{
	return task_data(&totals->observer, task);
}

/* Whether a report should list it: the filter does, and it has figures on those CPUs then. */
bool totals_lists(const struct totals *totals, const struct task *task);

u64 task_switches(const struct task_totals *totals);

/* Free into->waits afterwards. */
void task_totals_add(struct task_totals *into, const struct task_totals *from);

#endif
