/* SPDX-License-Identifier: GPL-2.0-only */
/* The conditions that a what-if changes. All zeroes changes nothing. */
#ifndef REPLAY_CHANGES_H
#define REPLAY_CHANGES_H

#include "base/array.h"
#include "base/cpulist.h"

enum change_kind { CHANGE_FIFO, CHANGE_RR, CHANGE_NICE, CHANGE_CPUS };

struct task_change {
	char *glob;
	enum change_kind kind;
	s64 value;
	struct cpulist cpus;
};

struct quota_change {
	char *path;
	u64 quota_us;			/* 0: none */
	u64 period_us;
};

/* Globs are for a task's last name. Where two entries disagree, the later one holds. */
struct changes {
	u64 nr_cpus;
	ARRAY(const char *) without;
	ARRAY(struct task_change) tasks;
	ARRAY(struct quota_change) quotas;
};

static inline bool changes_any(const struct changes *changes)
{
	return changes->nr_cpus || changes->without.nr || changes->tasks.nr || changes->quotas.nr;
}

/* "GLOB:fifo=50" and "/svc=20000/100000". Both fail as the functions of base/parse.h do. */
int changes_add_task(struct changes *changes, const char *what, const char *text);
int changes_add_quota(struct changes *changes, const char *what, const char *text);

void changes_free(struct changes *changes);

#endif
