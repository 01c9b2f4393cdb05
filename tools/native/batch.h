/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Records on their way from the rings to a file or the merge: what one chunk of a trace holds.
 *
 * They are the module's records, but each @delta is in nanoseconds, and the first slots are kept
 * apart from the rest, so that they are all alike and can be stored as columns.
 */
#ifndef NATIVE_BATCH_H
#define NATIVE_BATCH_H

#include "base/array.h"
#include "trace/records.h"

/* Consecutive records of one CPU. The first one's @delta counts from @start_ns. */
struct run {
	u64 start_ns;
	u32 nr_records;
	u32 cpu;		/* CPU_UNKNOWN for dumps and samples */
};

struct slot {
	u64 words[2];
};

/* A count of the rings' records. */
struct tally {
	u64 events;
	u64 lost;
	u64 dropped;		/* the part of @lost that the budget caused */
	u64 disablings;		/* gaps of unknown size, from a CPU's being told to stop */
};

struct batch {
	ARRAY(struct run) runs;
	ARRAY(struct schedmon_record) heads;
	ARRAY(struct slot) tails;
	ARRAY(u16) order;	/* of events that are merged already: the run of each in turn */
	u64 run_end_ns;		/* the time of the last run's last record */
	u64 watermark_ns;	/* no later batch has a record before this */
	struct tally tally;	/* kept by whoever reads the rings */
};

/* A place in a batch, to go back to. */
struct batch_mark {
	size_t nr_runs, nr_heads, nr_tails;
	u32 last_run_records;
	u64 run_end_ns;
};

/* The largest record, put together again. */
union whole_record {
	struct schedmon_record head;
	struct slot slots[UINT8_MAX];
};

/* Walks a batch's records. Start from { .batch = batch }. */
struct batch_cursor {
	const struct batch *batch;
	size_t next_run, next_head, next_tail;
	u32 left_in_run;
	u32 cpu;
	u64 time_ns;
	union whole_record record;
};

/* Adds a whole record, whose @delta is ignored, in a run of its own if need be. */
void batch_add(struct batch *batch, u32 cpu, u64 time_ns, const struct schedmon_record *record);
/* Adds each of the records in @size bytes, which need not be aligned, as being of no CPU. */
void batch_add_dump(struct batch *batch, u64 time_ns, const void *records, size_t size);
bool batch_next(struct batch_cursor *cursor);

struct batch_mark batch_mark(const struct batch *batch);
void batch_rewind(struct batch *batch, const struct batch_mark *mark);
void batch_clear(struct batch *batch);
void batch_free(struct batch *batch);

static inline void tally_add(struct tally *total, const struct tally *part)
{
	total->events += part->events;
	total->lost += part->lost;
	total->dropped += part->dropped;
	total->disablings += part->disablings;
}

/* Whether a record can go in the last run. */
static inline bool batch_continues(const struct batch *batch, u32 cpu, u64 time_ns)
{
	return batch->runs.nr && array_last(&batch->runs)->cpu == cpu &&
	       time_ns - batch->run_end_ns <= U32_MAX;
}

static inline struct schedmon_record record_head(u8 type, size_t size, u16 info)
{
	return (struct schedmon_record){ .type = type, .slots = size / SCHEDMON_SLOT_SIZE,
					 .info = info, .tid = SCHEDMON_NO_TID };
}

#endif
