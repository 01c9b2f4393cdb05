/* SPDX-License-Identifier: GPL-2.0-only */
/* The tools' own records. Their numbers and layouts are part of the file format. */
#ifndef TRACE_RECORDS_H
#define TRACE_RECORDS_H

#include "trace/event.h"
#include "uapi/records.h"

enum {
	RECORD_RUNNING = SCHEDMON_REC_USER,	/* one slot: @running is on the CPU */
	RECORD_TICK,				/* one slot: the trace has reached this time */
	RECORD_LOSS,
	RECORD_COST,
	RECORD_BALANCE,
	RECORD_EVENT,
};

struct record_loss {
	struct schedmon_record head;	/* @info is an enum loss_cause */
	u64 events;
	u64 until_ns;
};

struct record_cost {
	struct schedmon_record head;
	struct event_cost cost;
};

struct record_balance {
	struct schedmon_record head;	/* @info is the CPU */
	struct event_balance balance;
};

/* Any event, whole. */
struct record_event {
	struct schedmon_record head;	/* @info is its type, and its flags times 256 */
	u16 target_cpu, from_cpu;
	s16 prio;
	u8 policy, state;
	u16 fields_size, array_size;	/* both 0 if it has no detail */
	u8 bytes[];			/* the detail's fields with no padding; then its array */
};

/* In the @info of a switch that another tracer recorded. */
#define RECORD_POLICY_UNKNOWN	0xf
#define RECORD_PRIO_UNKNOWN	0xfe

#endif
