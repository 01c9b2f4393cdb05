/* SPDX-License-Identifier: GPL-2.0-only */
/* watch's log. */
#ifndef VIEWS_WATCH_WATCH_H
#define VIEWS_WATCH_WATCH_H

#include "analysis/why.h"
#include "kernel/snapshot.h"

/* A number of stalls in one cgroup, and the longest of them. */
struct stalls {
	u64 nr_ended;
	struct schedmon_stall longest;	/* its wait_ns is 0 if there are none */
	enum reason reason;		/* of the longest, unless that is a wait */
	char *cgroup, *cgroup_text;	/* the path and its short form, or NULL */
};

static inline u64 stall_start_ns(const struct schedmon_stall *stall)
{
	return stall->time_ns - stall->wait_ns;
}

static inline bool stall_is_open(const struct schedmon_stall *stall)
{
	return stall->flags & SCHEDMON_STALL_OPEN;
}

typedef void why_visitor(const struct why *why, void *context);

/* What a snapshot holds of one cgroup. With no stalls, it was asked for by hand. */
struct watch_entry {
	const struct stalls *stalls;
	const char *path;
	const struct snapshot_result *saved;	/* NULL if it could not be written */
	bool first;			/* of the snapshot's entries */
	/* Visits why's answer. NULL if it is not to be asked. */
	void (*explain)(const struct watch_entry *entry, why_visitor *visit, void *context);
};

/* Whether the snapshot goes back to the start of the longest stall, if there is one. */
static inline bool watch_can_explain(const struct watch_entry *entry)
{
	const struct schedmon_stall *longest = &entry->stalls->longest;

	return !longest->wait_ns || stall_start_ns(longest) >= entry->saved->start_ns;
}

/* Each prints an entry on standard output. */
struct watch_log {
	void (*snapshot)(const struct watch_entry *entry);
	/* Of a wait that was still open in a snapshot. */
	void (*ended)(const struct schedmon_stall *stall, const char *cgroup);
	/* @nr_unchecked may or may not have passed the filter. */
	void (*skipped)(const struct stalls *stalls, u64 nr_unchecked);
};

extern const struct watch_log watch_text_log, watch_json_log;

#endif
