/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the waits that are longer than some reader's threshold. */
#ifndef SM_TRIGGER_H
#define SM_TRIGGER_H

#include "cpu.h"

extern u64 sm_threshold_ticks;

void sm_trigger_update(void);
void sm_trigger_start(void);
void sm_trigger_stop(void);
void sm_trigger_fire(struct sm_cpu *cpu, struct task_struct *task, u64 wait_ticks);

/* The lowest threshold. It is under 2^63, so that a wait that came out negative is over it too. */
static __always_inline u64 sm_trigger_ticks(void)
{
	/* A plain load folds into the comparison, where READ_ONCE() is one more instruction. */
	return data_race(sm_threshold_ticks);
}

#endif
