/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing any record in any circumstances. Interrupts are off throughout. */
#ifndef SM_EMIT_H
#define SM_EMIT_H

#include "cpu.h"

struct cgroup;

void *sm_emit_begin(struct sm_cpu *cpu, u64 now, u32 size);
void sm_emit_end(struct sm_cpu *cpu, struct schedmon_record *record);
void sm_emit(struct sm_cpu *cpu, u64 now, u8 type, u16 info, u32 tid);
void sm_emit_pause(struct sm_cpu *cpu, enum schedmon_pause_cause cause, u64 until);
void sm_emit_resume(struct sm_cpu *cpu);
void sm_emit_identity(struct sm_cpu *cpu, u64 now, struct task_struct *task,
		      enum schedmon_identity_cause cause, const char *name, pid_t old_tid);
void sm_emit_priority(struct sm_cpu *cpu, u64 now, struct task_struct *task, struct sm_task *slot,
		      int prio, struct task_struct *donor);
void sm_emit_affinity(struct sm_cpu *cpu, u64 now, struct task_struct *task, struct sm_task *slot);
void sm_emit_cgroup(struct sm_cpu *cpu, u64 now, struct cgroup *cgroup, const char *path);
void sm_emit_settings(struct sm_cpu *cpu, u64 now, struct cgroup *cgroup);
void sm_emit_namespaces(struct sm_cpu *cpu, u64 now, struct task_struct *task);

/* Whether records are being dropped for the budget. */
static __always_inline bool sm_emit_paused(const struct sm_cpu *cpu, u64 now)
{
	return unlikely(now < cpu->paused_until);
}

static __always_inline void sm_emit_drop(struct sm_cpu *cpu)
{
	WRITE_ONCE(cpu->ring.shared->dropped, cpu->ring.shared->dropped + 1);
}

#endif
