/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The workload is a child process that runs all of a plan's threads, so that one SIGKILL ends a
 * replay whatever it is doing. It tells its supervisor what happens through shared memory.
 */
#ifndef REPLAY_WORKLOAD_H
#define REPLAY_WORKLOAD_H

#include "replay/cgroups.h"
#include "replay/overhead.h"

/* What one thread measures and reports about itself. */
struct thread_report {
	u32 tid;			/* in the workload's pid namespace; 0 once it is exiting */
	u32 first_tid;
	u32 birth;			/* its place among all the threads */
	u64 finish_ns;
	int refused[NR_PARTS];		/* an errno for each part of a setting */
	bool capped;			/* its priority was over workload.max_rt_priority */

	/* The kernel's counters, with workload.counts. */
	bool has_wait;
	u64 run_ns, wait_ns, switches;
	u64 *waits_ns;			/* each of them, unless @nr_waits is 0 or over @max_waits */
	u64 nr_waits, max_waits;
};

enum workload_failure {
	FAILED_PRIORITY = PART_PRIORITY,
	FAILED_CPUS = PART_CPUS,
	FAILED_GROUP = PART_GROUP,
	FAILED_THREAD,
};

struct workload {
	const struct plan *plan;
	const struct overhead *overhead;
	const struct cgroups *cgroups;
	int max_rt_priority;		/* below the supervisor's; 0 without privilege */
	bool counts;			/* nothing else measures the threads */
	int notify_fd;			/* a timerfd: a count below is 0, or a thread failed */

	u32 nr_unready;			/* of the threads that exist from the start */
	u32 nr_unfinished;
	u32 nr_born;
	u32 started;			/* a futex, set after @start_ns */
	u64 start_ns;			/* the plan's start, on CLOCK_MONOTONIC */

	/* The first failure. @error is an errno, and is set last. */
	bool failing;
	enum workload_failure failure;
	u32 failed_thread;
	int error;

	struct thread_report reports[];	/* by thread */
};

/* The main function of the child, which is single-threaded until then. */
__noreturn void workload_run(struct workload *workload);

#endif
