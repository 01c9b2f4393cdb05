/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Perfetto's bundles of one CPU's ftrace events. Nearly all of a trace is their compact columns and
 * migrations, which are packed here: protobuf-c would spend most of the export's time on them.
 */
#ifndef EXPORT_PERFETTO_BUNDLE_H
#define EXPORT_PERFETTO_BUNDLE_H

#include "base/strbuf.h"
#include "export/perfetto.pb-c.h"
#include "model/model.h"

#define SEQUENCE_ID	1

/* In the order in which Perfetto takes a bundle's events that have the same time. */
enum form { COMPACT_SWITCH, COMPACT_WAKING, IN_FULL };

/* Of the task that is switched to, or woken. */
struct compact_event {
	u64 delta_ns;
	char name[TASK_NAME_SIZE];
	s32 pid;
	s16 prio;
	u16 prev_state, target_cpu, common_flags;
	u16 name_index;
};

struct migration {
	u64 time_ns;
	u32 current;
	const char *name;		/* of TASK_NAME_SIZE bytes */
	s32 pid, prio;
	u16 from, to;
};

/* Starts as all zeroes, but for @out and @cpu. */
struct bundle {
	struct strbuf *out;
	u16 cpu;
	bool lost;			/* events were, before its first */

	u32 nr_events;
	u64 last_ns[IN_FULL + 1];	/* 0 before the first of that form */
	ARRAY(struct compact_event) compact[IN_FULL];
	struct strbuf full;		/* the fields that hold its other events */
};

/* The caller sets the members that @form has, from @name to @common_flags. */
struct compact_event *bundle_add(struct bundle *bundle, enum form form, u64 time_ns);
void bundle_add_migration(struct bundle *bundle, const struct migration *migration);
void bundle_add_full(struct bundle *bundle, const Pf__Event *event);

/* Adds it to @out as a whole trace, unless it is empty, and leaves it so. */
void bundle_flush(struct bundle *bundle);
void bundle_free(struct bundle *bundle);

#endif
