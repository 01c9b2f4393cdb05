/* SPDX-License-Identifier: GPL-2.0-only */
/* Timers that wake a task late. */
#ifndef SM_TIMERS_H
#define SM_TIMERS_H

#include "cpu.h"
#include "tracepoints.h"

extern const struct sm_probe_set sm_timer_probes;

/*
 * After the record of a wakeup that a hardirq or softirq has made. @since is what the task's slot
 * held before, or 0. Interrupts are off.
 */
void sm_timer_check(struct sm_cpu *cpu, u64 now, struct task_struct *task, u64 since);

#endif
