/* SPDX-License-Identifier: GPL-2.0-only */
/* The settings of each cgroup and autogroup over time. The model keeps only the present ones. */
#ifndef REPLAY_GROUP_LOG_H
#define REPLAY_GROUP_LOG_H

#include "model/model.h"

/* All zeroes is the kernel's defaults. */
struct group_limits {
	u64 quota_us, burst_us;
	u32 period_us;
	u32 weight;			/* as in cpu.weight */
	u32 shares;			/* as in cpu.shares, if that was recorded */
	s8 nice;			/* of an autogroup */
	bool idle;
};

struct dated_limits {
	u64 time_ns;
	struct group_limits limits;
};

/* It is never empty. The first entry holds from the start, whatever its time. */
struct group_history {
	ARRAY(struct dated_limits) list;
	bool described;			/* by more than a throttle, which gives only the quota */
	/* The ends of throttles that came whole periods after the one before: the start of one. */
	u64 nr_refills, refill_ns;
	u64 unthrottled_ns;
};

/* All zeroes is empty. Each map has a struct group_history, by id. */
struct group_log {
	struct map cgroups, autogroups;
};

/* Each is for what the model has just taken in. The first needs an event with a cgroup. */
void group_log_cgroup(struct group_log *log, const struct model *model, const struct event *event);
void group_log_autogroup(struct group_log *log, const struct model *model, const struct task *task);
void group_log_free(struct group_log *log);

bool same_limits(const struct group_limits *a, const struct group_limits *b);

#endif
