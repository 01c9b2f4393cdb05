/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps each cgroup's counters, from the rings, between stat's readings. */
#ifndef CLI_STAT_FOLLOW_H
#define CLI_STAT_FOLLOW_H

#include "analysis/cgroup_totals.h"
#include "cli/common/live_model.h"
#include "kernel/inventory.h"

struct follower {
	struct device *device;
	struct live_model live;		/* stopped while the module is disabled */
	struct cgroup_totals totals;
	struct inventory inventory;
};

/* Whether or not it fails, end with follower_close(). */
int follower_open(struct follower *follower, size_t max_cgroups);
void follower_close(struct follower *follower);

/* Returns at @due_ns, on CLOCK_MONOTONIC, with the counters up to date. */
int follow_until(struct follower *follower, u64 due_ns);

#endif
