/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of watch: its folder, its search of the rings, and its report. */
#ifndef CLI_WATCH_H
#define CLI_WATCH_H

#include "kernel/snapshot.h"

/* Makes the folder if need be, and checks that it can be written. */
int watch_dir_prepare(const char *dir);
/* A path in it that is free, and named for the time. The caller frees it. */
char *watch_dir_new_path(const char *dir);
/* Deletes the oldest snapshots, but not the one at @spared, until its files fit in @max_bytes. */
int watch_dir_prune(const char *dir, u64 max_bytes, const char *spared);

/* @cgroup is the path of the task's, or NULL. */
typedef void stall_visitor(const struct schedmon_stall *stall, const char *cgroup, void *context);

/*
 * Visits each wait of @threshold_ns or more that the rings show from its start, as the module would
 * have reported it. Looks back to *@since_ns, and moves that to how far it could.
 */
int watch_search(struct device *device, u64 *since_ns, u64 threshold_ns, stall_visitor *visit,
		 void *context);

/* A number of stalls, and the longest of them. */
struct stalls {
	u64 nr_ended;
	struct schedmon_stall longest;	/* its wait_ns is 0 if there are none */
	char cgroup[SCHEDMON_PATH_SIZE];
};

static inline u64 stall_start_ns(const struct schedmon_stall *stall)
{
	return stall->time_ns - stall->wait_ns;
}

static inline bool stall_is_open(const struct schedmon_stall *stall)
{
	return stall->flags & SCHEDMON_STALL_OPEN;
}

/* These print to standard output. With no stalls, the snapshot was asked for by hand. */
void watch_report_stalls(const struct stalls *stalls);
void watch_report_snapshot(const struct stalls *stalls, const char *path,
			   const struct snapshot_result *saved);
void watch_report_end(const struct schedmon_stall *stall);
/* @nr_unchecked may or may not have passed the filter. */
void watch_report_skipped(const struct stalls *stalls, u64 nr_unchecked);

#endif
