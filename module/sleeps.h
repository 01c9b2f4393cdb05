/* SPDX-License-Identifier: GPL-2.0-only */
/* Says where a task has slept for long. It has no probe of its own: the waking's calls it. */
#ifndef SM_SLEEPS_H
#define SM_SLEEPS_H

#include "cpu.h"
#include "tracepoints.h"

extern const struct sm_probe_set sm_sleep_probes;

/* S64_MAX while the set is absent. */
extern s64 sm_sleep_min_ticks;

/* The caller serialises this with starting and stopping. */
void sm_sleeps_set_min(u32 min_us);

/* @task is being woken, under its pi_lock. @since is its slot's. This books its own cost. */
void sm_sleep_ends(struct sm_cpu *cpu, u64 now, struct task_struct *task, u64 since);

/*
 * Fills in a record if @task is in a sleep that became long after the tick @from, and by @to. Needs
 * rcu_read_lock().
 */
bool sm_sleep_describe_open(struct schedmon_sleep *record, struct task_struct *task, u64 from,
			    u64 to);

static __always_inline bool sm_sleep_is_long(u64 since, u64 now)
{
	/* A plain load folds into the comparison, where READ_ONCE() is one more instruction. */
	return unlikely((s64)(now - since) >= data_race(sm_sleep_min_ticks));
}

#endif
