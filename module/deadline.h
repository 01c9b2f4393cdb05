/* SPDX-License-Identifier: GPL-2.0-only */
/* Deadline tasks that have no runtime left. */
#ifndef SM_DEADLINE_H
#define SM_DEADLINE_H

#include "cpu.h"
#include "tracepoints.h"

extern const struct sm_probe_set sm_deadline_probes;

/*
 * Each follows the record that starts a wait of @task, which has the deadline policy. Such a task
 * never takes a fast path: see sm_emit_priority().
 */
void sm_deadline_preempted(struct sm_cpu *cpu, u64 now, struct task_struct *task);
void sm_deadline_woken(struct sm_cpu *cpu, u64 now, struct task_struct *task);

#endif
