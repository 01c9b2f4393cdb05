// SPDX-License-Identifier: GPL-2.0-only
/* Times the module's ring writer on the real CPU, beside the clock reads tracers choose from. */
#include <stdio.h>

#include "../tools/lib/ring_writer.h"
#include "base/alloc.h"
#include "base/clock.h"

#define CALLS		10000000
#define RUNS		5
#define NR_BLOCKS	512	/* the module's default */

static struct sm_ring ring;

static inline u64 read_counter(void)
{
#ifdef __x86_64__
	return __builtin_ia32_rdtsc();
#else
	u64 ticks;

	asm volatile("mrs %0, cntvct_el0" : "=r" (ticks));
	return ticks;
#endif
}

static inline void write_at(u64 now, u32 tid)
{
	struct sm_place place = sm_ring_place(&ring, now);

	if (!sm_place_fits(place, SCHEDMON_SLOT_SIZE)) {
		sm_ring_open(&ring, &(struct schedmon_clock){ now, clock_ns(CLOCK_MONOTONIC) },
			     0, tid, 0);
		place = sm_ring_place(&ring, now);
	}
	sm_ring_write(&ring, place, SCHEDMON_REC_SWITCH, 0, tid, tid + 1);
}

static void write_with_counter(u32 call)
{
	write_at(read_counter(), call);
}

static void write_alone(u32 call)
{
	write_at(call, call);
}

static void counter_alone(u32 call)
{
	asm volatile("" : : "r" (read_counter()));
}

static void monotonic_alone(u32 call)
{
	clock_ns(CLOCK_MONOTONIC);
}

static void report(const char *name, void (*function)(u32 call))
{
	u64 best_ns = U64_MAX;

	for (int run = 0; run < RUNS; run++) {
		u64 start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

		for (u32 call = 0; call < CALLS; call++)
			function(call);
		best_ns = min(best_ns, clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
	}
	printf("  %-40s %5.1f\n", name, (double)best_ns / CALLS);
}

int main(void)
{
	sm_ring_init(&ring, xzalloc(sizeof(*ring.shared)), xcalloc(NR_BLOCKS, SM_BLOCK_SIZE),
		     NR_BLOCKS);
	puts("Nanoseconds on this machine's CPU");
	report("a record, with its read of the counter", write_with_counter);
	report("the record alone", write_alone);
	report("the counter alone", counter_alone);
	report("the monotonic clock alone", monotonic_alone);
	return 0;
}
