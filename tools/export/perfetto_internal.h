/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of the Perfetto export share. */
#ifndef EXPORT_PERFETTO_INTERNAL_H
#define EXPORT_PERFETTO_INTERNAL_H

#include "export/excerpt.h"
#include "export/perfetto_bundle.h"
#include "output/escape.h"

struct perfetto {
	struct excerpt excerpt;
	FILE *file;
	struct strbuf out;		/* not yet written */
	struct map throttle_tracks;	/* by cgroup and CPU: the track's uuid */
	struct map told_leaders;	/* a set of utids: Perfetto has their processes' parents */
	struct map symbols;		/* by the model's copy of a function's name: its id */
	struct map untimed;		/* by CPU, and whether it is steal: struct untimed */
	u64 nr_tracks;
	u64 end_ns;
	bool warned_of_cpus;
	struct lane *lanes[MAX_CPUS];
};

struct full_event {
	Pf__Event event;
	union {
		Pf__Switch sched_switch;
		Pf__Waking sched_waking;
		Pf__Waking sched_wakeup;
		Pf__Exec sched_process_exec;
		Pf__Fork sched_process_fork;
		Pf__NewTask task_newtask;
		Pf__Rename task_rename;
		Pf__BlockedReason sched_blocked_reason;
		Pf__Softirq softirq_entry, softirq_exit;
		Pf__IrqEntry irq_handler_entry;
		Pf__IrqExit irq_handler_exit;
		Pf__Free sched_process_free;
	};
};

/* Starts a full event with its one body, and is worth that. */
#define set_body(full, field, type) ({		\
	pf__event__init(&(full)->event);	\
	pf__##type##__init(&(full)->field);	\
	(full)->event.field = &(full)->field;	\
})

static inline char *text_of(const char *bytes)
{
	return (char *)escape(ESCAPE_UTF8, bytes);
}

/* Traces that are joined end to end are one trace. */
static inline void write_packet(struct perfetto *perfetto, Pf__Packet *packet)
{
	Pf__Trace trace = PF__TRACE__INIT;

	packet->trusted_packet_sequence_id = SEQUENCE_ID;
	trace.n_packet = 1;
	trace.packet = &packet;
	pf__trace__pack(&trace,
			(u8 *)strbuf_extend(&perfetto->out, pf__trace__get_packed_size(&trace)));
}

/* Adds an event of some CPU to that CPU's bundle, which is written when it is full. */
void bundle_event(struct perfetto *perfetto, const struct excerpt_event *from);
/* Adds an event that has its body, as one of the task that is running there. */
void add_to_cpu(struct perfetto *perfetto, u16 cpu, u64 time_ns, struct full_event *full);
/* At the end. It writes how much each CPU lost, too. */
void flush_bundles(struct perfetto *perfetto);
void free_bundles(struct perfetto *perfetto);

/* Returns the uuid of a new counter. */
u64 add_track(struct perfetto *perfetto, const char *name);
void add_count(struct perfetto *perfetto, u64 uuid, u64 time_ns, s64 value);

/* Adds what an event says of interrupts, and of why a task is blocked. */
void add_reasons(struct perfetto *perfetto, const struct excerpt_event *from);

#endif
