/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The stage is a child process that has a thread for each actor, so that one SIGKILL ends a replay
 * whatever it is doing. It tells its supervisor what happens through shared memory.
 */
#ifndef REPLAY_STAGE_H
#define REPLAY_STAGE_H

#include "replay/cgroups.h"
#include "replay/overhead.h"

/* What one actor's thread says of itself. */
struct report {
	u32 tid;			/* in the stage's pid namespace; 0 once it is exiting */
	u32 first_tid;
	u32 birth;			/* its place among all the threads */
	u64 finish_ns;
	int refused[NR_PARTS];		/* an errno for each part of a setting */
	bool capped;			/* its real-time priority was over stage.max_rt_priority */

	/* The kernel's counters, with stage.counts. */
	bool has_wait;
	u64 run_ns, wait_ns, switches;
	u64 *waits_ns;			/* each of them, unless @nr_waits is 0 or over @max_waits */
	u64 nr_waits, max_waits;
};

enum stage_failure {
	FAILED_PRIORITY = PART_PRIORITY,
	FAILED_CPUS = PART_CPUS,
	FAILED_GROUP = PART_GROUP,
	FAILED_THREAD,
};

struct stage {
	const struct plan *plan;
	const struct overhead *overhead;
	const struct cgroups *cgroups;
	int max_rt_priority;		/* below the supervisor's; 0 if there is no such */
	bool counts;			/* nothing else measures the threads */
	int bell_fd;			/* a timerfd: a count below is 0, or a thread failed */

	u32 nr_unready;			/* of the threads that exist from the start */
	u32 nr_unfinished;
	u32 nr_born;
	u32 gate;			/* a futex, set after @start_ns */
	u64 start_ns;			/* the plan's start, on CLOCK_MONOTONIC */

	/* The first failure. @error is an errno, and is set last. */
	bool failing;
	enum stage_failure failure;
	u32 failed_actor;
	int error;

	struct report reports[];	/* by actor */
};

/* The whole life of the child, which is single-threaded until then. */
__noreturn void stage_perform(struct stage *stage);

#endif
