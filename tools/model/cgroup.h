/* SPDX-License-Identifier: GPL-2.0-only */
/* The model's cgroups, and their throttles. */
#ifndef MODEL_CGROUP_H
#define MODEL_CGROUP_H

#include "base/array.h"

/* Its settings are those in force at model.now_ns. */
struct cgroup {
	u64 id;
	char *path;			/* NULL until it is known */
	struct cgroup *parent;		/* NULL for the root, or if not known. Never a cycle */
	const struct map *peers;	/* all of the model's, by id */
	u64 quota_us;			/* these three as in struct event_cgroup */
	u32 period_us;
	u32 weight;
	u64 burst_us;			/* cpu.max.burst */
	bool idle;			/* cpu.idle */
	bool v1;			/* its files are cpu.cfs_quota_us and cpu.shares */
	u32 shares;			/* as in cpu.shares; 0 if not known */
	/*
	 * The limit at the start of its latest throttle. Use these for a wait: a write to cpu.max
	 * ends the throttle, so the new limit is already in force when the wait is reported.
	 */
	u64 hit_quota_us;
	u32 hit_period_us;

	/* When its weight last changed, and what that was before. */
	u64 reweighted_ns;
	double earlier_weight;
};

#define DEFAULT_WEIGHT	100		/* of cpu.weight */
/* The kernel gives cpu.idle and SCHED_IDLE 3 shares, where the default weight is 1024. */
#define IDLE_WEIGHT	(3.0 * DEFAULT_WEIGHT / 1024)

/* It has a CPU controller of its own. */
static inline bool cgroup_has_weight(const struct cgroup *cgroup)
{
	return cgroup->weight || cgroup->period_us || cgroup->shares || cgroup->idle;
}

/* On the scale of cpu.weight, or 0. */
static inline double cgroup_weight(const struct cgroup *cgroup)
{
	/* Some kernels give an idle cgroup's weight as 0. */
	if (cgroup->idle || (!cgroup->weight && cgroup->period_us))
		return IDLE_WEIGHT;
	return cgroup->shares ? cgroup->shares * DEFAULT_WEIGHT / 1024.0 : cgroup->weight;
}

/* A cgroup's time out of quota on one CPU. */
struct throttle {
	struct cgroup *cgroup;
	u64 start_ns;
	u16 cpu;
	ARRAY(struct task *) witnesses;	/* the tasks that its events named */
};

#endif
