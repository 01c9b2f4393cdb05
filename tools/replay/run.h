/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs a plan once, and supervises it. */
#ifndef REPLAY_RUN_H
#define REPLAY_RUN_H

#include <sys/types.h>

#include "analysis/rule.h"
#include "replay/overhead.h"
#include "replay/plan.h"

struct thread_result {
	u32 tid;			/* in this pid namespace; perhaps reused */
	u32 birth;			/* its place among the threads, by when they first ran */
	struct metrics metrics;
};

struct result {
	u64 wall_ns;
	struct thread_result *threads;	/* by thread. The caller frees it, also after a failure */
	size_t nr_threads;
};

/* Measures a replay from outside. Each call returns 0 or -1, and preempts the replay. */
struct meter {
	/* The threads that exist from the start are ready, in the process @pid. Sets @fd. */
	int (*attach)(struct meter *meter, pid_t pid);
	/* What counts begins at @start_ns, on CLOCK_MONOTONIC. Called whenever @fd is readable. */
	int (*read)(struct meter *meter, u64 start_ns);
	/* Fills in each thread's metrics. */
	int (*finish)(struct meter *meter, u64 start_ns, struct result *result);
	/* After any attach(), even a failed one. */
	void (*detach)(struct meter *meter);
	int fd;
};

/* The CPUs that this process may use. */
void run_usable_cpus(struct cpulist *cpus);

/* The number in a file of /proc or /sys, or U64_MAX if it has none. */
u64 read_limit(const char *path);

/* Fails, naming the limit, if the plan's threads cannot all exist here. */
int run_check_limits(const struct plan *plan);

/*
 * Without a @meter, the threads read the kernel's counters. The process must have no other threads.
 * A signal that would end it does so, once the threads and cgroups are gone. It fails rather
 * than shut ordinary tasks out of a CPU for @max_starvation_ns.
 */
int run_plan(const struct plan *plan, const struct overhead *overhead, struct meter *meter,
	     u64 max_starvation_ns, struct result *result, struct caveats *caveats);

#endif
