/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a tracer read of tasks in /proc. It looks some time after a task first runs, and lists many
 * that never do, so these facts are not events: they are looked up as each life begins.
 */
#ifndef IMPORT_ROSTER_H
#define IMPORT_ROSTER_H

#include "base/map.h"
#include "import/tracepoint.h"

struct listed_task {
	u64 last_ns;		/* when it was last seen to be so */
	u32 pid, parent_pid;	/* 0 if not known */
	struct traced_name name;
};

/* All zeroes is an empty one. */
struct roster {
	struct map tids;
};

/* Those of one tid come in time order. @name may be empty. */
void roster_add(struct roster *roster, u32 tid, u64 time_ns, u32 pid, u32 parent_pid,
		const char *name);
/* The life that has @tid now, or NULL. */
const struct listed_task *roster_find(const struct roster *roster, u32 tid);
/* What was seen of @tid before @time_ns was of a life that has ended. */
void roster_end_life(struct roster *roster, u32 tid, u64 time_ns);
void roster_free(struct roster *roster);

#endif
