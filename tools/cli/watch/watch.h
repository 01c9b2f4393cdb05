/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of watch: its folder, its search of the rings, and its log. */
#ifndef CLI_WATCH_H
#define CLI_WATCH_H

#include "analysis/why.h"
#include "kernel/snapshot.h"

/* Makes the folder if need be, and checks that it can be written. */
int watch_dir_prepare(const char *dir);
/* A path in it that is free, and named for the time. The caller frees it. */
char *watch_dir_new_path(const char *dir);
/* Deletes the oldest snapshots, but not the one at @spared, until its files fit in @max_bytes. */
void watch_dir_prune(const char *dir, u64 max_bytes, const char *spared);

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

/* Whether the snapshot goes back to the start of the longest stall, if there is one. */
static inline bool watch_can_explain(const struct stalls *stalls,
				     const struct snapshot_result *saved)
{
	return !stalls->longest.wait_ns || stall_start_ns(&stalls->longest) >= saved->start_ns;
}

/*
 * Visits why's answer on the longest stall, or else on the whole snapshot at @path. If why fails it
 * says so, and the snapshot is no worse for that.
 */
void watch_explain(const struct stalls *stalls, const char *path,
		   void (*visit)(const struct why *why, void *context), void *context);

/* Each prints an entry on standard output. */
struct watch_log {
	/* With no stalls, it was asked for by hand. @saved is NULL if it could not be written. */
	void (*snapshot)(const struct stalls *stalls, const char *path,
			 const struct snapshot_result *saved);
	/* Of a wait that was still open in the last snapshot. */
	void (*ended)(const struct schedmon_stall *stall, const char *cgroup);
	/* @nr_unchecked may or may not have passed the filter. */
	void (*skipped)(const struct stalls *stalls, u64 nr_unchecked);
};

extern const struct watch_log watch_text_log, watch_json_log;

#endif
