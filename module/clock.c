// SPDX-License-Identifier: GPL-2.0-only
/* Measures the cycle counter's rate, and chooses the clock for the records. */
#include <linux/delay.h>
#include <linux/irqflags.h>
#include <linux/smp.h>

#include "clock.h"
#include "compat.h"

#define RATE_INTERVAL_MS	20
#define PAIR_TRIES		5

struct sm_clock sm_clock __read_mostly;

/* Reads both clocks as closely together as a hypervisor allows. */
static void read_cycles_and_ns(void *data)
{
	struct schedmon_clock *pair = data;
	u64 best = U64_MAX;
	int i;

	for (i = 0; i < PAIR_TRIES; i++) {
		u64 before = sm_cycles_ordered();
		u64 ns = ktime_get_mono_fast_ns();
		u64 spread = sm_cycles_ordered() - before;

		if (spread < best) {
			best = spread;
			pair->ticks = before + spread / 2;
			pair->ns = ns;
		}
	}
}

static void set_ticks(bool monotonic)
{
	sm_clock.monotonic = monotonic;
	sm_clock.ticks_khz = monotonic ? USEC_PER_SEC : sm_clock.cycles_khz;
	sm_clock.tick_ns_q32 = div_u64((u64)NSEC_PER_MSEC << 32, sm_clock.ticks_khz);
}

int sm_clock_init(void)
{
	struct schedmon_clock start = {}, end = {};
	int cpu = raw_smp_processor_id();

	/* Both on one CPU, since its counter may not agree with the others'. */
	smp_call_function_single(cpu, read_cycles_and_ns, &start, true);
	msleep(RATE_INTERVAL_MS);
	smp_call_function_single(cpu, read_cycles_and_ns, &end, true);
	if (end.ticks <= start.ticks || end.ns <= start.ns || !start.ns) {
		pr_err("schedmon: this CPU has no cycle counter that runs\n");
		return -ENODEV;
	}
	sm_clock.cycles_khz = mul_u64_u64_div_u64(end.ticks - start.ticks, NSEC_PER_MSEC,
						  end.ns - start.ns) ?: 1;
	set_ticks(false);
	return 0;
}

void sm_clock_new_epoch(bool force_monotonic)
{
	sm_clock.epoch++;
	set_ticks(force_monotonic || !sm_cycles_shared());
}

/* Whether the kernel has lost faith in the counter since this epoch began. */
bool sm_clock_untrusted(void)
{
	return !sm_clock.monotonic && !sm_cycles_shared();
}

/* Pairs @now, which a probe has just read, with the monotonic clock. */
void sm_clock_pair(struct schedmon_clock *pair, u64 now)
{
	pair->ticks = now;
	pair->ns = sm_clock.monotonic ? now : ktime_get_mono_fast_ns();
	pair->epoch = sm_clock.epoch;
	pair->khz = sm_clock.ticks_khz;
}

/* Slower and closer than sm_clock_pair(). The caller keeps the epoch from changing. */
void sm_clock_read(struct schedmon_clock *pair)
{
	unsigned long flags;

	local_irq_save(flags);
	sm_clock_pair(pair, sm_ticks_at(0));
	if (!sm_clock.monotonic)
		read_cycles_and_ns(pair);
	local_irq_restore(flags);
}

u64 sm_cycles_to_ns(u64 cycles)
{
	return mul_u64_u32_div(cycles, NSEC_PER_MSEC, sm_clock.cycles_khz);
}

u64 sm_ns_to_ticks(u64 ns)
{
	return mul_u64_u32_div(ns, sm_clock.ticks_khz, NSEC_PER_MSEC);
}
