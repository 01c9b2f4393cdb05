/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the waits that are longer than some reader's threshold. */
#ifndef SM_TRIGGER_H
#define SM_TRIGGER_H

#include "cpu.h"

/* Seldom written, and read at every switch. Both are in ticks. */
struct sm_wait_limits {
	u64 trusted_after;
	u64 trigger;
};

extern struct sm_wait_limits sm_wait_limits;

void sm_distrust_waits_before(u64 ticks);
void sm_trigger_set(u64 threshold_ns);
void sm_trigger_start(void);
void sm_trigger_stop(void);
void sm_trigger_fire(struct sm_cpu *cpu, struct task_struct *task, u64 wait_ticks);

/* A task's slot may be stale if it is no later than this: some CPU was not keeping the table. */
static __always_inline u64 sm_waits_trusted_after(void)
{
	/* A plain load folds into the comparison, where READ_ONCE() is one more instruction. */
	return data_race(sm_wait_limits.trusted_after);
}

/* The lowest threshold. It is under 2^63, so that a wait that came out negative is over it too. */
static __always_inline u64 sm_trigger_ticks(void)
{
	/* As above. */
	return data_race(sm_wait_limits.trigger);
}

#endif
