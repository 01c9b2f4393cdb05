/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Completes the events of another tracer. Each repeats its tasks' names and priorities, where ours
 * state only what has changed, so this remembers what it has said of each living task.
 */
#ifndef IMPORT_TRANSLATE_H
#define IMPORT_TRANSLATE_H

#include "base/map.h"
#include "import/dialect.h"
#include "import/roster.h"
#include "import/stacks.h"
#include "trace/arena.h"
#include "trace/source.h"

#define TRANSLATE_BATCH		1024
#define MAX_EVENTS_PER_POINT	8

/* All zeroes is a new one. */
struct translator {
	struct dialect dialect;
	struct roster roster;
	struct stack_table stacks;
	u32 extras_seen;		/* a bit for each */
	u32 has;			/* TRACE_HAS_*: what those can show */
	bool in_namespace;		/* the tracer's pids are not the kernel's */
	bool saw_move;			/* a task has run on two CPUs */
	bool saw_migration;
	bool saw_flags;			/* some event of the scheduler's had flags that were set */
	struct map tasks;		/* by tid */
	struct map leaders;		/* the kernel's pid, by the tracer's */
	u32 running[MAX_CPUS];		/* the tid plus one, so 0 for TID_UNKNOWN */
	struct cpu_extras *cpus[MAX_CPUS];

	/* The result, until translator_clear(). */
	size_t nr_events;
	struct event events[TRANSLATE_BATCH];
	struct arena details;
};

/* All tracepoints are previewed, in any order, before the first is translated. */
void translator_preview(struct translator *translator, const struct tracepoint *point);
/* In time order, while the result is not full. */
void translate(struct translator *translator, const struct tracepoint *point);
void translator_clear(struct translator *translator);
void translator_free(struct translator *translator);

static inline bool translator_is_full(const struct translator *translator)
{
	return translator->nr_events + MAX_EVENTS_PER_POINT > TRANSLATE_BATCH;
}

#endif
