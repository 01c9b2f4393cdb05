/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Counters for each cgroup of the running machine. They go by its path, outlast the models that
 * feed them, and never fall. Time is booked to the cgroup that a task was in then.
 */
#ifndef ANALYSIS_CGROUP_TOTALS_H
#define ANALYSIS_CGROUP_TOTALS_H

#include "analysis/filter.h"

#define MAX_SHOWN_CULPRITS	10
/* Waits under 2^14 ns, under 2^16 ns and so on to 2^30; the last has all the rest. */
#define FIRST_WAIT_ORDER	14
#define NR_WAIT_BUCKETS		10
#define SLOW_WAIT_NS		(10 * NSEC_PER_MSEC)
#define STALL_NS		NSEC_PER_SEC

/* The time for which one cgroup ran while another waited. */
struct cgroup_blame {
	const struct cgroup_counters *culprit;
	u64 ns;				/* of that, what passed while it was @shown */
	u64 pending_ns;			/* since the last cut */
	u64 recent_ns;			/* halved at each cut */
	bool shown;
};

struct cgroup_counters {
	char *name;			/* the path, made printable; or "other" or "interrupts" */
	struct times time;
	u64 waits[NR_WAIT_BUCKETS], wait_ns;	/* of those that have ended */
	/* These leave out what a task's priority or weight asks for. */
	u64 delayed_ns;			/* in slow waits, and not held by a limit */
	u64 stalls;
	struct map blame;		/* by the culprit's address */
	u64 other_blame_ns;		/* of culprits that were not shown */

	struct cgroup_blame *last_blame;
	u64 cut_ns;			/* the sum of @time at the last cut */
	bool active;			/* it had time before the last cut, since the one before */
	bool exists;
};

struct cgroup_totals {
	struct observer observer;
	const struct filter *filter;
	size_t max_cgroups;
	ARRAY(struct cgroup_counters *) list;	/* in order of name */
	/* The cgroups beyond @max_cgroups, and those whose path is not known. */
	struct cgroup_counters other;
	struct cgroup_counters interrupts;	/* only ever a culprit */
	u64 since_ns;			/* the last cut */
};

void cgroup_totals_init(struct cgroup_totals *totals, size_t max_cgroups);
void cgroup_totals_free(struct cgroup_totals *totals);

/* Observes the filter's model, in place of any before it. */
void cgroup_totals_attach(struct cgroup_totals *totals, const struct filter *filter);

/* Brings the counters up to the model's present, and has it forget the past and the dead. */
void cgroup_totals_cut(struct cgroup_totals *totals);

/* After a cut: drops those that had no time in it, unless @paths, a map of them, has theirs. */
void cgroup_totals_prune(struct cgroup_totals *totals, const struct map *paths);

#endif
