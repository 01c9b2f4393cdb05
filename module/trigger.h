/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the waits, late timers and sleeps that are longer than some reader's threshold. */
#ifndef SM_TRIGGER_H
#define SM_TRIGGER_H

#include "cpu.h"
#include "uapi/ring.h"

extern u64 sm_threshold_ticks[SCHEDMON_NR_STALL_KINDS];

void sm_trigger_update(void);
void sm_trigger_start(void);
void sm_trigger_stop(void);
void sm_trigger_fire(struct sm_cpu *cpu, struct task_struct *task, u64 wait_ticks);
void sm_trigger_report(struct sm_cpu *cpu, struct task_struct *task, enum schedmon_stall_kind kind,
		       u64 ticks, u32 flags);

/* The lowest for waits. It is under 2^63, so that a wait that came out negative is over it too. */
static __always_inline u64 sm_trigger_ticks(void)
{
	/* A plain load folds into the comparison, where READ_ONCE() is one more instruction. */
	return data_race(sm_threshold_ticks[SCHEDMON_STALL_WAIT]);
}

/* For a probe, with interrupts off, once it has recorded a late timer or a sleep that ends now. */
static __always_inline void sm_trigger_check(struct sm_cpu *cpu, struct task_struct *task,
					     enum schedmon_stall_kind kind, u64 ticks)
{
	/* A threshold that is being changed may be the old one or the new. */
	if (unlikely((s64)ticks >= (s64)data_race(sm_threshold_ticks[kind])))
		sm_trigger_report(cpu, task, kind, ticks, 0);
}

#endif
