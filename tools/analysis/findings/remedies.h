/* SPDX-License-Identifier: GPL-2.0-only */
/* The changes that advice can ask for: each in words, as a shell command, and as a what-if. */
#ifndef ANALYSIS_FINDINGS_REMEDIES_H
#define ANALYSIS_FINDINGS_REMEDIES_H

#include "analysis/why/parts.h"

/* Some threads of one pool. */
struct threads {
	const struct why *why;
	struct pool pool;
	struct shares shares;
	const struct task *other;	/* one that is to stay as it is, or NULL */
};

static inline bool is_replayable(const struct why *why, const struct task *task)
{
	return task->named && !role_of(why, task)->kernel_thread &&
	       !is_recorder(why_model(why)->info, task);
}

/* Each fills in an advice's action, apply and check, and says in its text what to do. */
/* To @cpus times its period, or to no limit for 0. It adds to what a call before it said. */
void raise_quota(struct advice *advice, const struct cgroup *cgroup, double cpus);
void set_task_priority(struct advice *advice, const struct threads *threads, u8 policy, s16 prio);
void set_runtime(struct advice *advice, const struct threads *threads, u64 runtime_ns);
void set_cpus(struct advice *advice, const struct threads *threads, const struct cpulist *cpus);
/* Adds to the command, for the case that @cgroup has a cpuset of its own. */
void widen_cpuset(struct advice *advice, const struct cgroup *cgroup, const struct cpulist *cpus);
/* Changes @setting, which is that of @threads. Returns false if it cannot go that way. */
bool set_weight(struct advice *advice, const struct threads *threads, const struct setting *setting,
		double weight);

#endif
