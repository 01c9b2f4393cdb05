/* SPDX-License-Identifier: GPL-2.0-only */
/* The chosen filter, on the running machine. */
#ifndef CLI_COMMON_LIVE_FILTER_H
#define CLI_COMMON_LIVE_FILTER_H

#include "kernel/device.h"

/*
 * Turns the filter's tids and pids into those that the module uses, and fails if they or its CPUs
 * do not exist. Names and cgroups may turn up later, so for them it only warns.
 */
int live_filter_prepare(struct device *device);

/* Looks again, unless it has just done so, at which processes have a chosen name. */
int live_filter_refresh(void);

/* Judges a task as it is now. @cgroup is its cgroup's path, or NULL. */
bool live_filter_task(const struct schedmon_identity *task, const char *cgroup);

#endif
