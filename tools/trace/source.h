/* SPDX-License-Identifier: GPL-2.0-only */
/* A source is anything that yields events in time order: a file of any format, or the module. */
#ifndef TRACE_SOURCE_H
#define TRACE_SOURCE_H

#include "trace/event.h"

/* Facts that a format can hold. One that it cannot is reported as null, never as zero. */
#define TRACE_HAS_YIELDS	BIT(0)
#define TRACE_HAS_THROTTLING	BIT(1)
#define TRACE_HAS_CGROUPS	BIT(2)
#define TRACE_HAS_POLICY	BIT(3)
#define TRACE_HAS_AFFINITY	BIT(4)
#define TRACE_HAS_IO_WAIT	BIT(5)
#define TRACE_HAS_COST		BIT(6)
#define TRACE_HAS_SETTINGS	BIT(7)	/* limits as they change, burst, cpu.idle, version 1 */
#define TRACE_HAS_AUTOGROUPS	BIT(8)
#define TRACE_HAS_LOCAL_IDS	BIT(9)	/* tids as the recorder's pid namespace has them */
#define TRACE_HAS_KTHREADS	BIT(10)	/* which tasks are kernel threads */
#define TRACE_HAS_EVERY_EVENT	BIT(11)	/* of all CPUs and tasks, on one clock, or a mark of loss */
#define TRACE_HAS_SLEEPS	BIT(16)	/* where tasks slept */
#define TRACE_HAS_INTERRUPTS	BIT(17)
#define TRACE_HAS_TIMERS	BIT(18)	/* how late they were */
#define TRACE_HAS_STEAL		BIT(19)
#define TRACE_HAS_RECLAIM	BIT(20)

/* What one probe cost on one CPU while the trace was made. */
struct probe_cost {
	const char *probe;
	u32 cpu;
	u64 calls;
	u64 cycles;
	u64 ns;
};

/* Each member is -1 where it is not known. */
struct cpu_topology {
	s32 core;
	s32 package;
	s32 node;
};

/* What a source knows besides its events. Pointers are NULL, and tids 0, where it does not. */
struct trace_info {
	/* Set when the source is opened. */
	const char *name;		/* for messages: the path, or "standard input" */
	const char *format;		/* "schedmon", "ftrace"... */
	u32 has;			/* TRACE_HAS_* */
	const char *kernel;		/* as uname -r */
	const char *machine;		/* as uname -m */
	const char *hostname;
	const char *clock;		/* what the module read: "counter" or "monotonic" */
	const char *command;		/* the COMMAND of record, joined with spaces */
	s64 wall_offset_ns;		/* from the epoch to the trace's time 0; 0 if not known */
	bool is_piece;			/* as the recorder wrote it, so another may follow it */
	u32 command_tid;
	u32 recorder_tid;
	u32 nr_cpus;			/* the highest CPU's number plus one; 0 if not known */
	const struct cpu_topology *topology;	/* nr_cpus of them */

	double share_read;		/* of the file so far, for people; or 0 or less */

	/* Final once read() has returned 0. */
	u64 skipped_lines;
	u64 out_of_order;		/* events that the source itself counted and skipped */
	bool migrations_unrecorded;	/* tasks changed CPUs, and no event ever said so */
	bool incomplete;		/* cut short or damaged: the source has warned of it */
	struct event_cost cost;
	const struct probe_cost *probe_costs;
	size_t nr_probe_costs;
};

static inline bool info_has(const struct trace_info *info, u32 facts)
{
	return (info->has & facts) == facts;
}

struct source {
	/*
	 * Points @events at the next batch, which stays valid until the next call. Returns its
	 * length, 0 at the end, or -1 after reporting an error. A live source never blocks: it
	 * returns 0 when it has nothing for now, and can be read again later.
	 */
	int (*read)(struct source *source, const struct event **events);
	void (*close)(struct source *source);
	struct trace_info info;
};

#endif
