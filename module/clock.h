/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Two units of time. Cycles come from the CPU's counter, and measure cost. Ticks date the records:
 * they are cycles too, unless the CPUs' counters cannot be compared, and then nanoseconds.
 */
#ifndef SM_CLOCK_H
#define SM_CLOCK_H

#include <linux/ktime.h>
#include <linux/math64.h>

#include "uapi/ring.h"

/* Changes only while no probe is registered. */
struct sm_clock {
	bool monotonic;
	u32 epoch;
	u32 ticks_khz;
	u32 cycles_khz;
	u64 tick_ns_q32;	/* nanoseconds in a tick, times 2^32 */
};

extern struct sm_clock sm_clock;

int sm_clock_init(void);
void sm_clock_new_epoch(bool force_monotonic);
bool sm_clock_untrusted(void);
void sm_clock_pair(struct schedmon_clock *pair, u64 now);
void sm_clock_read(struct schedmon_clock *pair);
u64 sm_cycles_to_ns(u64 cycles);
u64 sm_ns_to_ticks(u64 ns);

/* The time in ticks, given a reading of the counter that has just been taken. */
static __always_inline u64 sm_ticks_at(u64 cycles)
{
	return unlikely(sm_clock.monotonic) ? ktime_get_mono_fast_ns() : cycles;
}

static __always_inline u64 sm_ticks_to_ns(u64 ticks)
{
	return mul_u64_u64_shr(ticks, sm_clock.tick_ns_q32, 32);
}

#endif
