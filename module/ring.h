/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The writer of one ring, whose layout and protocol are in uapi/ring.h. A ring has one writer at a
 * time, with interrupts off.
 *
 * This also compiles in userspace, for the tests and the benchmark, which supply the barriers.
 */
#ifndef SM_RING_H
#define SM_RING_H

#ifdef __KERNEL__
#include <linux/compiler.h>
#include <linux/limits.h>
#include <linux/string.h>
#include <asm/barrier.h>
#endif

#include "uapi/ring.h"

#define SM_BLOCK_SIZE	4096

/* No clock is within 2^32 ticks after this, so the test of a record's delta also tests for it. */
#define SM_RING_CLOSED	(1ULL << 63)

struct sm_ring {
	struct schedmon_block *block;	/* the newest */
	u64 last;			/* the time of its last record, or SM_RING_CLOSED */
	u64 records;
	struct schedmon_ring *shared;
	void *blocks;
	u32 nr_blocks;
};

static inline struct schedmon_block *sm_ring_block(const struct sm_ring *ring, u64 seq)
{
	return ring->blocks + (seq & (ring->nr_blocks - 1)) * SM_BLOCK_SIZE;
}

/* The open block takes no more records. */
static inline void sm_ring_close(struct sm_ring *ring)
{
	ring->last = SM_RING_CLOSED;
}

/* @shared and @blocks must be zeroed. */
static inline void sm_ring_init(struct sm_ring *ring, void *shared, void *blocks, u32 nr_blocks)
{
	ring->shared = shared;
	ring->blocks = blocks;
	ring->nr_blocks = nr_blocks;
	ring->block = blocks;
	ring->records = 0;
	sm_ring_close(ring);
}

/* Overwrites the oldest block with an empty one, and returns its number. */
static inline u64 sm_ring_open(struct sm_ring *ring, const struct schedmon_clock *clock, u16 cpu,
			       u32 running, u64 cost_cycles)
{
	u64 seq = ring->shared->head + 1;
	struct schedmon_block *block = sm_ring_block(ring, seq);

	WRITE_ONCE(block->seq, 0);
	/* A reader that copies any new byte must then find that @seq has changed. */
	smp_wmb();
	WRITE_ONCE(block->used, sizeof(*block));
	block->header_size = sizeof(*block);
	block->cpu = cpu;
	block->clock = *clock;
	block->records = ring->records;
	block->dropped = ring->shared->dropped;
	block->cost_cycles = cost_cycles;
	block->running = running;
	/* A reader that sees this number must not see the old header. */
	smp_store_release(&block->seq, seq);
	/* A reader that sees this head must see the final length of the block before. */
	smp_store_release(&ring->shared->head, seq);

	ring->block = block;
	ring->last = clock->ticks;
	return seq;
}

/*
 * Where a record is to go. It is worked out once, because the compiler must assume that any store
 * changes the ring, and would load it all again.
 */
struct sm_place {
	struct schedmon_block *block;
	u64 offset;
	u64 delta;
};

static __always_inline struct sm_place sm_ring_place(const struct sm_ring *ring, u64 now)
{
	return (struct sm_place){ ring->block, ring->block->used, now - ring->last };
}

/* If not, open another block and ask for the place again. */
static __always_inline bool sm_place_fits(struct sm_place place, u32 size)
{
	return likely(place.offset <= SM_BLOCK_SIZE - size) && likely(place.delta <= U32_MAX);
}

static __always_inline struct schedmon_record *sm_place_record(struct sm_place place)
{
	return (void *)place.block + place.offset;
}

/* Dates and publishes the record of @size bytes at @place. */
static __always_inline void sm_ring_commit(struct sm_ring *ring, struct sm_place place, u32 size)
{
	sm_place_record(place)->delta = place.delta;
	ring->last += place.delta;
	ring->records++;
	/* A reader that sees this length must see the record's bytes. */
	smp_store_release(&place.block->used, place.offset + size);
}

/* Writes a whole record of one slot. */
static __always_inline void sm_ring_write(struct sm_ring *ring, struct sm_place place, u8 type,
					  u16 info, u32 running, u32 tid)
{
	struct schedmon_record *record = sm_place_record(place);

	record->type = type;
	record->slots = 1;
	record->info = info;
	record->running = running;
	record->tid = tid;
	sm_ring_commit(ring, place, sizeof(*record));
}

#endif
