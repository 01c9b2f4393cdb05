/* SPDX-License-Identifier: GPL-2.0-only */
/* Totals rolled up by thread, process, cgroup or pool. */
#ifndef ANALYSIS_GROUPS_H
#define ANALYSIS_GROUPS_H

#include "analysis/totals.h"

enum grouping { BY_THREAD, BY_PROCESS, BY_CGROUP, BY_POOL };

/* In that order, and then NULL. */
extern const char *const grouping_names[];

struct group {
	struct task *task;		/* its first */
	struct task **tasks;		/* all of them */
	u32 nr_tasks;
	/* The thread's, the leader's, the cgroup's path or the pool's pattern. NULL: not known. */
	const char *name;
	struct cgroup *cgroup;		/* the one that all its tasks ended in, or NULL */
	const struct task_totals *totals;

	/* What the group owns, if it needs to. */
	struct task_totals *sum;
	char *pattern;
};

struct groups {
	ARRAY(struct group) list;	/* the longest total wait first */
	struct task **tasks;
};

/*
 * Groups the tasks that totals_lists() passes. A pool has a group for each process that it
 * spans. A task with no known process is a process of its own, but pools with others like it.
 */
void groups_build(struct groups *groups, const struct totals *totals, enum grouping by);
void groups_free(struct groups *groups);

#endif
