/* SPDX-License-Identifier: GPL-2.0-only */
/* Reasons by state, and the delay: all that kept a runnable task from its own code. */
#ifndef ANALYSIS_DELAY_H
#define ANALYSIS_DELAY_H

#include "analysis/totals.h"

static inline const char *reason_state(enum reason reason)
{
	static const char *const states[] = {
		[TASK_UNKNOWN] = "unknown", [TASK_RUNNING] = "on_cpu", [TASK_WAITING] = "waiting",
		[TASK_SLEEPING] = "asleep",
	};

	return states[reason_info[reason].status];
}

/* Whether it only names a state. Each also has the time of reasons that a trace cannot show. */
static inline bool reason_is_plain(enum reason reason)
{
	return reason == REASON_RUNNING || reason == REASON_CONTENDED ||
	       reason == REASON_IDLE_CPU || reason == REASON_ASLEEP || reason == REASON_UNKNOWN;
}

/* Its time on a CPU that went to something else, such as interrupts. */
static inline u64 task_taken_ns(const struct task_totals *totals)
{
	return times_in(&totals->time, TASK_RUNNING) - totals->time.ns[REASON_RUNNING];
}

static inline u64 task_delay_ns(const struct task_totals *totals)
{
	return totals->waits.sum + task_taken_ns(totals);
}

#endif
