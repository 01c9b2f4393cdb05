/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of watch: its folder, its search of the rings, and its choice of stalls. */
#ifndef CLI_WATCH_H
#define CLI_WATCH_H

#include "kernel/inventory.h"
#include "views/watch/watch.h"

/* Makes the folder if need be, and checks that it can be written. */
int watch_dir_prepare(const char *dir);
/* A path in it that is free, and named for the time. The caller frees it. */
char *watch_dir_new_path(const char *dir);
/* Deletes the oldest snapshots, but not the one at @spared, until its files fit in @max_bytes. */
void watch_dir_prune(const char *dir, u64 max_bytes, const char *spared);

/* What is to be caught. */
struct watch_rules {
	u64 threshold_ns;
	u64 reasons;			/* a bit for each */
	bool any_priority;
};

/* A bit for each reason that a stall of this kind can have. */
u64 stall_reasons(enum schedmon_stall_kind kind);

/* A stall as the rings show it. A sleep's length is not known. */
struct found_stall {
	struct schedmon_stall stall;
	enum reason reason;		/* unless it is a wait */
	bool wanted;			/* by the rules */
	bool reported;			/* by the module too: for the caller to set */
	bool whole;			/* the rings show its start */
	bool background;		/* the task, as is_background_task() says */
	bool background_cgroup;
};

struct found_stalls {
	ARRAY(struct found_stall) list;	/* in order of tid */
	u64 since_ns;			/* how far back the rings reached */
};

/* Finds the stalls that the rings show after @since_ns. The caller frees the list. */
int watch_search(struct device *device, u64 since_ns, const struct watch_rules *rules,
		 struct found_stalls *found);

/* The one that the module reported as @stall, or NULL. */
struct found_stall *watch_find(const struct found_stalls *found,
			       const struct schedmon_stall *stall);

/* What is remembered of a cgroup that has had a stall. */
struct watched {
	struct stalls caught;		/* for the next snapshot */
	struct stalls skipped;
	u64 cooling_until_ns;		/* 0 unless it is in a cooldown */
	u64 saved_until_ns;		/* all that was overdue by then is in a snapshot */
	u32 followed_tid;		/* was still waiting in its last one */
};

/* Adds it to @cgroups, a map by id, if need be. */
struct watched *watched_get(struct map *cgroups, u64 id, const char *path,
			    const struct inventory *inventory);
/* Forgets those that are gone from the inventory, and have nothing left to report. */
void watched_prune(struct map *cgroups, const struct inventory *inventory);
void watched_free(struct map *cgroups);

void stalls_add(struct stalls *stalls, const struct schedmon_stall *stall, enum reason reason);
void stalls_clear(struct stalls *stalls);

/*
 * Visits why's answer on the longest stall, or else on the whole snapshot. If why fails it says so,
 * and the snapshot is no worse for that.
 */
void watch_explain(const struct watch_entry *entry, why_visitor *visit, void *context);

#endif
