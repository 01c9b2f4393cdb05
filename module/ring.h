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

/* Whether the open block can take @size bytes at the time @now. */
static __always_inline bool sm_ring_fits(const struct sm_ring *ring, u64 now, u32 size)
{
	return ring->block->used <= SM_BLOCK_SIZE - size && now - ring->last <= U32_MAX;
}

/* Where the next record goes. Only after sm_ring_fits() or sm_ring_open(). */
static __always_inline struct schedmon_record *sm_ring_next(const struct sm_ring *ring)
{
	return (void *)ring->block + ring->block->used;
}

/* Publishes the record at sm_ring_next(). */
static __always_inline void sm_ring_commit(struct sm_ring *ring, u32 size)
{
	struct schedmon_block *block = ring->block;

	ring->records++;
	/* A reader that sees this length must see the record's bytes. */
	smp_store_release(&block->used, block->used + size);
}

/* Dates the record at sm_ring_next(). */
static __always_inline void sm_ring_stamp(struct sm_ring *ring, struct schedmon_record *record,
					  u64 now)
{
	record->delta = now - ring->last;
	ring->last = now;
}

/* Writes a whole record of one slot. */
static __always_inline void sm_ring_write(struct sm_ring *ring, u64 now, u8 type, u16 info,
					  u32 running, u32 tid)
{
	struct schedmon_record *record = sm_ring_next(ring);

	record->type = type;
	record->slots = 1;
	record->info = info;
	sm_ring_stamp(ring, record, now);
	record->running = running;
	record->tid = tid;
	sm_ring_commit(ring, sizeof(*record));
}

#endif
