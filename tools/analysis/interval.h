/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An observer that cuts an endless trace into intervals, and adds up each. Time is booked in the
 * interval in which it passed, so a wait that is still open shows, and none outweighs its interval.
 * A wait is counted, at its whole length, in the interval in which it ends.
 */
#ifndef ANALYSIS_INTERVAL_H
#define ANALYSIS_INTERVAL_H

#include "analysis/groups.h"

#define INTERVAL_CULPRITS	3
/* Waits under 10 us, under 100 us and so on; the last has all the rest. */
#define INTERVAL_DECADES	7
#define FIRST_DECADE_NS		(10 * NSEC_PER_USEC)

struct interval_cgroup {
	char *path, *text;		/* whole, and in its short form */
};

/* Alike threads that ran ahead of a waiter. */
struct interval_culprit {
	char name[POOL_TEXT_SIZE];
	u32 tid;			/* 0 if there were several, or it is an interrupt */
	const struct interval_cgroup *cgroup;
	u64 ns;
};

/* A thread, or a group of them. Each cgroup here is NULL if it is not known. */
struct interval_task {
	u32 tid, pid;			/* each is 0 unless all its threads have the same */
	u32 nr_threads;
	char name[TASK_NAME_SIZE];	/* empty for a cgroup */
	const struct interval_cgroup *cgroup, *throttled_by;
	s16 prio;			/* these two likewise: or else they are unknown */
	u8 policy;
	u64 run_ns, wait_ns;
	u64 switches;
	u64 waits, wait_p99_ns;		/* of those that ended */
	u64 wait_max_ns;		/* of those, and the open one so far */
	u64 open_ns;			/* how long it has been waiting; 0 if it is not */
	struct causes causes;		/* they sum to @wait_ns */
	struct times time;
	struct interval_culprit culprits[INTERVAL_CULPRITS];	/* largest first; the rest are 0 */
};

struct interval_cpu {
	u32 cpu;
	u64 busy_ns, idle_ns, unknown_ns;
	u64 queued_ns;			/* its queue's length, summed over the time */
	u64 switches;
};

/* It points at nothing of the model's. All zeroes can be freed. */
struct interval {
	u64 start_ns, end_ns;
	u64 lost, gaps;
	u32 has;				/* TRACE_HAS_* */
	enum grouping by;
	ARRAY(struct interval_cpu) cpus;	/* that pass the filter */
	u64 switches;				/* on those */
	ARRAY(struct interval_task) tasks;	/* that pass the filter, and were not just idle */
	struct map cgroups;			/* those that they name, by id */
	struct histogram waits;			/* of those tasks, as are the rest */
	u64 decades[INTERVAL_DECADES];
	u64 wait_max_ns;
};

struct intervals {
	struct observer observer;
	const struct filter *filter;
	enum grouping by;		/* for the caller to set */
	struct totals totals;
	struct interval current;
	struct cpu_share *cpus;		/* MAX_CPUS of them */
	u64 lost_before, gaps_before;
};

/* Observes the filter's model, which @intervals must outlive. */
void intervals_attach(struct intervals *intervals, const struct filter *filter);
void intervals_free(struct intervals *intervals);

/* Ends the interval at the model's present, and has the model forget the past and the dead. */
void intervals_cut(struct intervals *intervals, struct interval *ended);
void interval_free(struct interval *interval);

#endif
