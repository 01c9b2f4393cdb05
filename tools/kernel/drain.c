// SPDX-License-Identifier: GPL-2.0-only
/*
 * The rings are read in slices of time, and not each to its end in turn. Otherwise whoever merges
 * them would have to hold all the first CPUs' records until the last CPU's came.
 */
#include "kernel/drain.h"
#include "kernel/sleeps.h"
#include "native/write.h"

/* A slice has about this many blocks, and at least one of each ring that is busy. */
#define SLICE_BLOCKS	128

int drain_flush(struct drain *drain)
{
	int err = drain->sink ? drain->sink(&drain->batch, drain->context) : 0;

	batch_clear(&drain->batch);
	return err;
}

int drain_flush_if_full(struct drain *drain)
{
	const struct batch *batch = &drain->batch;

	return batch->heads.nr + batch->tails.nr >= CHUNK_GOOD_RECORDS ? drain_flush(drain) : 0;
}

/* Where the next slice ends: @cut, unless some ring has its share of blocks before that. */
static struct schedmon_clock next_cut(const struct ring *rings, size_t nr_rings,
				      const struct schedmon_clock *cut)
{
	struct schedmon_clock next = *cut;
	size_t nr_busy = 0;
	u64 share;

	for (size_t i = 0; i < nr_rings; i++)
		nr_busy += ring_head(&rings[i]) > rings[i].at.seq;
	share = DIV_ROUND_UP(SLICE_BLOCKS, max(nr_busy, (size_t)1));

	for (size_t i = 0; i < nr_rings; i++) {
		const struct ring *ring = &rings[i];
		u64 head = ring_head(ring), first = ring->at.seq;
		struct schedmon_block header;

		if (head >= first + ring->nr_blocks)
			first = head - ring->nr_blocks + 1;
		if (first + share <= head && ring_block_header(ring, first + share, &header) &&
		    clock_compare(&header.clock, &next) < 0)
			next = header.clock;
	}
	return next;
}

static int drain_slice(struct drain *drain, struct ring *rings, size_t nr_rings,
		       const struct schedmon_clock *cut, u64 visible_ns)
{
	struct batch *batch = &drain->batch;
	u64 complete_ns;

	if (!clockmap_has_epoch(&drain->clocks, cut->epoch))
		clockmap_add(&drain->clocks, cut, 0);
	complete_ns = clockmap_ns(&drain->clocks, cut->epoch, cut->ticks);
	if (drain->sleeps)
		sleeps_add_open(drain->sleeps, batch, complete_ns);

	for (struct ring *ring = rings; ring < rings + nr_rings; ring++) {
		/* A loss is dated by the last record before it, which may be long ago. */
		ring->at.time_ns = max(ring->at.time_ns, batch->watermark_ns);
		ring->sleeps = drain->sleeps;
		if (!ring_read(ring, cut, &drain->clocks, batch))
			complete_ns = min(complete_ns, max(visible_ns, ring->at.time_ns));
		if (ring + 1 < rings + nr_rings && drain_flush_if_full(drain))
			return -1;
	}
	batch->watermark_ns = max(batch->watermark_ns, complete_ns);
	return drain->sleeps && drain->sleeps->failed ? -1 : drain_flush_if_full(drain);
}

int drain_rings(struct drain *drain, struct ring *rings, size_t nr_rings,
		const struct schedmon_clock *cut, u64 visible_ns)
{
	struct schedmon_clock next;

	/* Each slice takes some ring past a block that is older than @cut, so this ends. */
	do {
		next = next_cut(rings, nr_rings, cut);
		if (drain_slice(drain, rings, nr_rings, &next, visible_ns))
			return -1;
	} while (clock_compare(&next, cut));
	return 0;
}

void drain_free(struct drain *drain)
{
	clockmap_free(&drain->clocks);
	batch_free(&drain->batch);
}
