/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A seeded random scheduler. Its events are those of a sound native trace: each task is woken or
 * preempted before it runs, runs on one CPU at a time, and never runs while it is throttled.
 */
#ifndef LIB_SIMULATOR_H
#define LIB_SIMULATOR_H

#include "lib/script.h"

struct simulation {
	u64 seed;
	u32 nr_cpus;
	u32 nr_tasks;			/* alive at once */
	bool lives;			/* tasks exit, and their tids are forked again */
	bool quotas;			/* cgroups are throttled */
	bool early_wakeups;		/* some come before the sleeper has switched out */
	bool losses;			/* runs of a CPU's events are lost, and it says so */
};

/* The cgroups are /, /a, /a/b and /c, with ids from 1 in that order. */
#define SIMULATED_CGROUPS	4

/* Returns about @nr_events events. The script's source may be read as usual. */
struct script *simulate(const struct simulation *simulation, size_t nr_events);

#endif
