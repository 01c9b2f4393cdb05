// SPDX-License-Identifier: GPL-2.0-only
/* Books the samples of cost, and holds each CPU to its budget. */
#include "compat.h"
#include "cost.h"
#include "emit.h"

#define BUDGET_WINDOW_MS	100

struct sm_unseen_cost sm_unseen_costs[SCHEDMON_NR_PROBES] __read_mostly;

static u32 sample_period __read_mostly = 1;
static u64 budget_cycles __read_mostly;		/* in each window; 0 for no limit */

void sm_cost_configure(u32 sample, u32 budget_ppm)
{
	u64 window_cycles = (u64)sm_clock.cycles_khz * BUDGET_WINDOW_MS;

	WRITE_ONCE(sample_period, sample);
	WRITE_ONCE(budget_cycles, DIV_ROUND_UP(window_cycles * budget_ppm, 1000000));
}

/* Has each probe time its next call, and forgets the last epoch's ticks. The totals stay. */
void sm_cost_restart(struct sm_cpu *cpu)
{
	int probe;

	for (probe = 0; probe < SCHEDMON_NR_PROBES; probe++) {
		struct sm_meter *meter = &cpu->meters[probe];

		/* The calls since the last sample are booked with the next one. */
		meter->period += 1 - meter->countdown;
		meter->countdown = 1;
	}
	cpu->window_end = 0;
	cpu->paused_until = 0;
}

static u32 next_period(enum schedmon_probe probe)
{
	/* These are rare and uneven, so a sample would say little of the other calls. */
	if (probe == SCHEDMON_PROBE_TASK || probe == SCHEDMON_PROBE_CGROUP ||
	    probe == SCHEDMON_PROBE_DEFERRED)
		return 1;
	/* Only a timed call can read the monotonic clock: the fast path has no test for it. */
	if (sm_clock.monotonic &&
	    (probe == SCHEDMON_PROBE_SWITCH || probe == SCHEDMON_PROBE_WAKING))
		return 1;
	return READ_ONCE(sample_period);
}

static void charge_budget(struct sm_cpu *cpu, u64 cycles, u64 budget, u64 now)
{
	if (now >= cpu->window_end) {
		cpu->window_end = now + (u64)sm_clock.ticks_khz * BUDGET_WINDOW_MS;
		cpu->window_cycles = 0;
	}
	cpu->window_cycles += cycles;
	if (cpu->window_cycles > budget && cpu->recording && !sm_emit_paused(cpu, now)) {
		sm_distrust_waits_before(cpu->window_end);
		sm_emit_pause(cpu, SCHEDMON_PAUSE_BUDGET, cpu->window_end);
	}
}

/* Ends a timed call that began at the cycle @start. Interrupts are off. */
void sm_cost_sample(struct sm_cpu *cpu, enum schedmon_probe probe, u64 start)
{
	u64 end = sm_cycles_ordered(), budget = READ_ONCE(budget_cycles), cycles;
	const struct sm_unseen_cost *unseen = &sm_unseen_costs[probe];
	struct sm_meter *meter = &cpu->meters[probe];
	s64 calls = meter->period, cost;

	cost = calls * (clamp_t(s64, end - start, 0, U32_MAX) << SM_COST_SHIFT) +
	       (calls - 1) * unseen->untimed + unseen->timed;
	cost = max(cost, 0LL) + meter->fraction;
	cycles = cost >> SM_COST_SHIFT;
	meter->fraction = cost & (BIT(SM_COST_SHIFT) - 1);
	WRITE_ONCE(meter->cycles, meter->cycles + cycles);
	WRITE_ONCE(meter->calls, meter->calls + calls);
	meter->period = next_period(probe);
	meter->countdown = meter->period;

	if (budget)
		charge_budget(cpu, cycles, budget, sm_ticks_at(end));
}

/* Books work that began at the cycle @start and stands for no other. Returns its cycles. */
u64 sm_cost_add(struct sm_cpu *cpu, enum schedmon_probe probe, u64 start)
{
	u64 end = sm_cycles_ordered(), budget = READ_ONCE(budget_cycles);
	u64 cycles = clamp_t(s64, end - start, 0, U32_MAX);

	WRITE_ONCE(cpu->meters[probe].cycles, cpu->meters[probe].cycles + cycles);
	if (budget)
		charge_budget(cpu, cycles, budget, sm_ticks_at(end));
	return cycles;
}
