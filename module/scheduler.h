/* SPDX-License-Identifier: GPL-2.0-only */
/* The probes for switches, wakeups and migrations. */
#ifndef SM_SCHEDULER_H
#define SM_SCHEDULER_H

#include "tracepoints.h"

extern const struct sm_probe_set sm_scheduler_probes;

/* For the calibration. @data is a per-CPU pointer to struct sm_cpu. */
void sm_probe_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		     unsigned int prev_state);
void sm_probe_waking(void *data, struct task_struct *task);

#endif
