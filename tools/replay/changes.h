/* SPDX-License-Identifier: GPL-2.0-only */
/* The conditions that a what-if changes. All zeroes changes nothing. */
#ifndef REPLAY_CHANGES_H
#define REPLAY_CHANGES_H

#include "base/array.h"
#include "base/cpulist.h"

enum change_kind {
	CHANGE_FIFO,
	CHANGE_RR,
	CHANGE_NICE,
	CHANGE_CPUS,
	CHANGE_POLICY,			/* SCHED_OTHER, SCHED_BATCH or SCHED_IDLE */
	CHANGE_AUTOGROUP,		/* its nice value */
	CHANGE_RUNTIME,			/* of a deadline task, in nanoseconds */
	CHANGE_WORK,			/* whether it grows */
	CHANGE_PERIOD,			/* of a thread that skips periods, in nanoseconds */
};

struct task_change {
	char *glob;
	enum change_kind kind;
	s64 value;
	struct cpulist cpus;
};

enum group_change_kind { CHANGE_QUOTA, CHANGE_BURST, CHANGE_WEIGHT, CHANGE_IDLE };

struct group_change {
	const char *option;
	char *cgroup;			/* as it was typed */
	enum group_change_kind kind;
	u64 value;			/* times are in microseconds, and 0 is none */
	u64 period_us;
};

/* Globs are for a task's last name. Where two entries disagree, the later one holds. */
struct changes {
	u64 nr_cpus;
	ARRAY(const char *) without;
	ARRAY(struct task_change) tasks;
	ARRAY(struct group_change) groups;
	/* These two are about the workload, and hold for the unchanged replay too. */
	ARRAY(struct task_change) work;
	bool work_grows;
};

static inline bool changes_any(const struct changes *changes)
{
	return changes->nr_cpus || changes->without.nr || changes->tasks.nr || changes->groups.nr;
}

/* What a what-if is compared with. It borrows from @changes, and is not freed. */
static inline struct changes changes_baseline(const struct changes *changes)
{
	return (struct changes){ .work = changes->work, .work_grows = changes->work_grows };
}

/* "GLOB:fifo=50" and "/svc=20000/100000". Both fail as the functions of base/parse.h do. */
int changes_add_task(struct changes *changes, const char *what, const char *text);
int changes_add_group(struct changes *changes, enum group_change_kind kind, const char *text);

void changes_free(struct changes *changes);

#endif
