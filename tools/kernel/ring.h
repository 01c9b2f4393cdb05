/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The reader of one ring, by the protocol of uapi/ring.h. It works on memory alone: the module's
 * mapping, a copy of one, or a test's.
 */
#ifndef KERNEL_RING_H
#define KERNEL_RING_H

#include "native/batch.h"
#include "trace/clockmap.h"

/* All that goes back to what it was if a block turns out to have been overwritten. */
struct ring_position {
	u64 seq;
	u32 offset;		/* in the block; 0 before its header has been read */
	u32 epoch;
	u64 ticks;
	u64 time_ns;		/* of the last record given; none will be earlier */
	u64 records;		/* that the CPU wrote before this place */
	u64 dropped;
	u64 cost_cycles;	/* as of the block's start */
	u64 lost;
	u32 running;
	bool counting;		/* @records and @dropped are known */
	bool announce;		/* a RECORD_RUNNING is due */
	struct schedmon_pause pause;	/* if that was the last record; else its type is 0 */
	u64 pause_ns;
};

struct ring {
	const struct schedmon_ring *shared;
	const u8 *blocks;
	u32 block_size;
	u32 nr_blocks;
	u16 cpu;
	struct sleeps *sleeps;	/* turns the records of sleeps into events, unless it is NULL */
	struct ring_position at;
};

/* Reading starts at block @seq, or else at the oldest one after it. What is before is no loss. */
void ring_init(struct ring *ring, const struct schedmon_info *layout, const void *mapping, u16 cpu,
	       u64 seq);
u64 ring_head(const struct ring *ring);

/* Gives false if block @seq is not in the ring. */
bool ring_block_header(const struct ring *ring, u64 seq, struct schedmon_block *header);

/*
 * Adds the records up to the moment @cut to @batch, with a RECORD_LOSS for any that are missing.
 * Returns true if it has seen a later one, which proves that none is still to come.
 */
bool ring_read(struct ring *ring, const struct schedmon_clock *cut, struct clockmap *clocks,
	       struct batch *batch);

/* For the start of a trace at @now_ns: says what the CPU is running, or that it is not recorded. */
void ring_restate(struct ring *ring, u64 now_ns, struct batch *batch);

/* For the end of one: counts what the budget has dropped since the last block was opened. */
void ring_settle(struct ring *ring, struct batch *batch);

/*
 * Returns a private mapping's worth of memory, with as many of the newest blocks as held still,
 * back to the one that was open at @since_ns.
 */
void *ring_copy(const struct ring *ring, const struct schedmon_info *layout, u64 since_ns);

#endif
