/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Notices when a replay's real-time threads shut ordinary tasks out of a CPU. An ordinary thread on
 * each CPU is woken at every check, and must have run by a later one.
 */
#ifndef REPLAY_STARVATION_H
#define REPLAY_STARVATION_H

#include <pthread.h>

#include "base/array.h"
#include "base/cpulist.h"

#define STARVATION_CHECK_NS	(100 * NSEC_PER_MSEC)

struct canary {
	pthread_t thread;
	u32 cpu;
	u32 state;			/* a futex */
	u64 nr_missed;			/* checks, since it last ran */
};

/* All zeroes can be stopped. */
struct starvation_guard {
	struct canary *canaries;
	size_t nr;
	u64 limit_ns;
	u64 due_ns;			/* of the next check; only with @canaries */
};

/* Whether the kernel's real-time throttling keeps time for ordinary tasks by itself. */
bool kernel_throttles_realtime(u64 limit_ns);

/* The caller must be above the replay's threads, with SCHED_RESET_ON_FORK. */
int starvation_start(struct starvation_guard *guard, const struct cpulist *cpus, u64 limit_ns);
/* If it is due. Fails, with the reason, just before a CPU has been denied to them for the limit. */
int starvation_check(struct starvation_guard *guard);
/* Call once the replay's threads are gone. */
void starvation_stop(struct starvation_guard *guard);

#endif
