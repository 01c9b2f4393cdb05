/* SPDX-License-Identifier: GPL-2.0-only */
/* The observed cost: one call in a period is timed, and stands for them all. */
#ifndef SM_COST_H
#define SM_COST_H

#include <linux/irqflags.h>
#include <linux/timex.h>

#include "clock.h"
#include "cpu.h"

/* Calibrated costs are in cycles times 2^this, since a slow counter may not tick in a probe. */
#define SM_COST_SHIFT	10

/* What a call costs beyond the time between the probe's two readings. It can be negative. */
struct sm_unseen_cost {
	s64 untimed;
	s64 timed;
};

extern struct sm_unseen_cost sm_unseen_costs[SCHEDMON_NR_PROBES];

void sm_cost_configure(u32 sample, u32 budget_ppm);
void sm_cost_restart(struct sm_cpu *cpu);
void sm_cost_sample(struct sm_cpu *cpu, enum schedmon_probe probe, u64 start);
u64 sm_cost_add(struct sm_cpu *cpu, enum schedmon_probe probe, u64 start);

/* Counts a call. If this is true, the caller must time it and call sm_cost_sample(). */
static __always_inline bool sm_cost_due(struct sm_cpu *cpu, enum schedmon_probe probe)
{
	return unlikely(!--cpu->meters[probe].countdown);
}

/* One call of a probe that is not on the fast path, or one piece of deferred work. */
struct sm_call {
	struct sm_cpu *cpu;
	enum schedmon_probe probe;
	bool timed;
	u64 start;
	unsigned long flags;
};

/* @data is the probe's. Interrupts go off first, since the call may even be preemptible. */
static __always_inline void sm_call_enter(struct sm_call *call, void *data,
					  enum schedmon_probe probe)
{
	local_irq_save(call->flags);
	call->cpu = this_cpu_ptr((struct sm_cpu __percpu *)(unsigned long)data);
	call->probe = probe;
	call->timed = sm_cost_due(call->cpu, probe);
	call->start = call->timed ? get_cycles() : 0;
}

static __always_inline u64 sm_call_now(const struct sm_call *call)
{
	return sm_ticks_at(call->timed ? call->start : get_cycles());
}

static __always_inline void sm_call_exit(const struct sm_call *call)
{
	if (call->timed)
		sm_cost_sample(call->cpu, call->probe, call->start);
	local_irq_restore(call->flags);
}

#endif
