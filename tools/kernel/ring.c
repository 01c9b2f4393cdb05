// SPDX-License-Identifier: GPL-2.0-only
/*
 * Records are converted straight out of the ring, with no copy first. So until the block's number
 * has been checked again, they may be any bytes at all.
 */
#include "kernel/ring.h"
#include "kernel/sleeps.h"

#define load_acquire(pointer)	__atomic_load_n(pointer, __ATOMIC_ACQUIRE)

enum block_result {
	BLOCK_FINISHED,		/* as far as it has been written */
	BLOCK_PASSED_CUT,
	BLOCK_OVERWRITTEN,
};

void ring_init(struct ring *ring, const struct schedmon_info *layout, const void *mapping, u16 cpu,
	       u64 seq)
{
	*ring = (struct ring){
		.shared = mapping,
		.blocks = mapping + layout->blocks_offset,
		.block_size = layout->block_size,
		.nr_blocks = layout->nr_blocks,
		.cpu = cpu,
		.at = { .seq = max(seq, 1ULL), .running = TID_UNKNOWN, .announce = true },
	};
}

u64 ring_head(const struct ring *ring)
{
	return load_acquire(&ring->shared->head);
}

static const struct schedmon_block *block_at(const struct ring *ring, u64 seq)
{
	return (const void *)(ring->blocks + (seq & (ring->nr_blocks - 1)) * ring->block_size);
}

/* Whether all that has been read from @block was of block @seq. */
static bool still_holds(const struct schedmon_block *block, u64 seq)
{
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return __atomic_load_n(&block->seq, __ATOMIC_RELAXED) == seq;
}

bool ring_block_header(const struct ring *ring, u64 seq, struct schedmon_block *header)
{
	const struct schedmon_block *block = block_at(ring, seq);

	if (!seq || load_acquire(&block->seq) != seq)
		return false;
	*header = *block;
	return still_holds(block, seq);
}

static void add_loss(struct ring *ring, struct batch *batch, enum loss_cause cause, u64 events,
		     u64 until_ns)
{
	struct record_loss loss = { record_head(RECORD_LOSS, sizeof(loss), cause), events,
				    until_ns };

	batch_add(batch, ring->cpu, ring->at.time_ns, &loss.head);
	batch->tally.lost += events;
	if (cause == LOSS_BUDGET)
		batch->tally.dropped += events;
	ring->at.lost += events;
}

static void add_running(struct ring *ring, struct batch *batch)
{
	struct schedmon_record record = record_head(RECORD_RUNNING, sizeof(record), 0);

	record.running = ring->at.running;
	batch_add(batch, ring->cpu, ring->at.time_ns, &record);
	ring->at.announce = false;
}

/* The pause has already said how long the gap is, so this only adds the count. */
static void count_dropped(struct ring *ring, struct batch *batch, u64 dropped)
{
	if (dropped > ring->at.dropped)
		add_loss(ring, batch, LOSS_BUDGET, dropped - ring->at.dropped, ring->at.time_ns);
	ring->at.dropped = dropped;
}

static bool enter_block(struct ring *ring, struct clockmap *clocks, struct batch *batch)
{
	struct ring_position *at = &ring->at;
	struct schedmon_block header;

	if (!ring_block_header(ring, at->seq, &header))
		return false;
	if (at->counting) {
		count_dropped(ring, batch, header.dropped);
		if (header.records > at->records) {
			add_loss(ring, batch, LOSS_OVERRUN, header.records - at->records, 0);
			at->announce = true;
		}
	}
	if (!clockmap_has_epoch(clocks, header.clock.epoch))
		clockmap_add(clocks, &header.clock, 0);

	at->announce |= at->pause.head.type;
	at->counting = true;
	at->offset = header.header_size;
	at->epoch = header.clock.epoch;
	at->ticks = header.clock.ticks;
	at->records = header.records;
	at->dropped = header.dropped;
	at->cost_cycles = header.cost_cycles;
	if (at->announce)
		at->running = header.running;
	return true;
}

/*
 * The common case: records of one slot, on one line of the clock map, for the batch's last run.
 * Takes as many as are like that, up to the tick @last, and returns the first that is not.
 */
static const struct schedmon_record *take_plain(struct ring_position *at, struct batch *batch,
						const struct schedmon_record *record,
						const struct schedmon_record *end,
						const struct clock_line *line, u64 last)
{
	const struct schedmon_record *first = record;
	struct schedmon_record *out = batch->heads.items + batch->heads.nr;
	u64 ticks = at->ticks - line->first, rate = line->tick_ns_q32;
	u64 offset_ns = at->time_ns - line->first_ns;

	/* Within this, no delta overflows, and neither does the product below. */
	last = min(last - line->first, U64_MAX / max(rate, 1ULL));
	for (; record < end && record->slots == 1 && ticks + record->delta <= last;
	     record++, out++) {
		u64 ns;

		ticks += record->delta;
		ns = ticks * rate >> 32;
		*out = *record;
		out->delta = ns - offset_ns;
		offset_ns = ns;
	}
	if (record == first)
		return record;

	batch->heads.nr += record - first;
	array_last(&batch->runs)->nr_records += record - first;
	batch->run_end_ns = line->first_ns + offset_ns;
	at->time_ns = batch->run_end_ns;
	at->ticks = line->first + ticks;
	at->records += record - first;
	return record;
}

static void note_last(struct ring_position *at, const struct schedmon_record *record)
{
	at->running = record->type == SCHEDMON_REC_SWITCH ? record->tid : record->running;
	at->pause.head.type = 0;
	if (record->type == SCHEDMON_REC_PAUSE && record->slots > 1) {
		memcpy(&at->pause, record, sizeof(at->pause));
		at->pause_ns = at->time_ns;
	}
}

/* Takes the records from @record to @end, up to the tick @last. Returns where it has stopped. */
static const struct schedmon_record *take_records(struct ring *ring, const struct clockmap *clocks,
						  struct batch *batch,
						  const struct schedmon_record *record,
						  const struct schedmon_record *end, u64 last)
{
	struct ring_position *at = &ring->at;
	struct clock_line line = { .first = 1 };
	union whole_record whole;

	while (record < end) {
		const struct schedmon_record *rest;
		u64 time_ns;

		whole.head = *record;
		if (!whole.head.slots || whole.head.slots > end - record ||
		    at->ticks + whole.head.delta > last)
			break;
		for (int i = 1; i < whole.head.slots; i++)
			memcpy(&whole.slots[i], record + i, sizeof(*record));
		record += whole.head.slots;

		at->ticks += whole.head.delta;
		at->records++;
		if (at->ticks < line.first || at->ticks > line.last)
			line = clockmap_line(clocks, at->epoch, at->ticks);
		time_ns = clock_line_ns(&line, at->ticks);
		at->time_ns = max(at->time_ns, time_ns);
		if (whole.head.type == SCHEDMON_REC_SLEEP && whole.head.slots > 1 && ring->sleeps)
			sleeps_add(ring->sleeps, batch, ring->cpu, at->time_ns, (void *)&whole);
		else
			batch_add(batch, ring->cpu, at->time_ns, &whole.head);
		note_last(at, &whole.head);
		if (at->time_ns != time_ns)
			continue;

		array_reserve(&batch->heads, batch->heads.nr + (end - record));
		rest = take_plain(at, batch, record, end, &line, min(last, line.last));
		if (rest != record)
			note_last(at, array_last(&batch->heads));
		record = rest;
	}
	return record;
}

/* The pause that starts a gap is a record, but no event. It can only be a block's last. */
static void tally_records(struct tally *tally, u64 records, const struct schedmon_pause *last)
{
	bool starts_gap = last->head.type && last->head.info != SCHEDMON_PAUSE_OFFLINE;

	tally->events += records - starts_gap;
	tally->disablings += starts_gap && last->head.info == SCHEDMON_PAUSE_DISABLED;
}

static enum block_result read_block(struct ring *ring, const struct schedmon_clock *cut,
				    struct clockmap *clocks, struct batch *batch)
{
	struct ring_position *at = &ring->at, before;
	const struct schedmon_block *block = block_at(ring, at->seq);
	const void *end, *stop;
	struct batch_mark mark;

	if (!at->offset && !enter_block(ring, clocks, batch))
		return BLOCK_OVERWRITTEN;
	if (at->epoch > cut->epoch || (at->epoch == cut->epoch && at->ticks > cut->ticks))
		return BLOCK_PASSED_CUT;
	if (at->announce) {
		at->time_ns = max(at->time_ns, clockmap_ns(clocks, at->epoch, at->ticks));
		at->pause.head.type = 0;
		add_running(ring, batch);
	}

	before = *at;
	mark = batch_mark(batch);
	end = (const void *)block + min(load_acquire(&block->used), ring->block_size);
	stop = take_records(ring, clocks, batch, (const void *)block + at->offset, end,
			    at->epoch == cut->epoch ? cut->ticks : U64_MAX);
	if (!still_holds(block, at->seq)) {
		*at = before;
		batch_rewind(batch, &mark);
		if (ring->sleeps)
			sleeps_forget_stacks(ring->sleeps);
		return BLOCK_OVERWRITTEN;
	}
	at->offset = stop - (const void *)block;
	if (at->records > before.records)
		tally_records(&batch->tally, at->records - before.records, &at->pause);
	return stop < end ? BLOCK_PASSED_CUT : BLOCK_FINISHED;
}

bool ring_read(struct ring *ring, const struct schedmon_clock *cut, struct clockmap *clocks,
	       struct batch *batch)
{
	struct ring_position *at = &ring->at;
	u64 margin = 0;

	for (;;) {
		u64 head = ring_head(ring);
		enum block_result result;

		if (at->seq > head)
			return false;
		result = read_block(ring, cut, clocks, batch);
		if (result == BLOCK_PASSED_CUT)
			return true;
		if (result == BLOCK_FINISHED && at->seq == head)
			return false;

		at->offset = 0;
		at->seq++;
		if (result == BLOCK_OVERWRITTEN) {
			/* Try the oldest block; keep further from a writer that wins the race. */
			head = ring_head(ring);
			if (head + margin >= ring->nr_blocks)
				at->seq = max(at->seq, head + margin - ring->nr_blocks + 1);
			margin = min(2 * margin + 1, ring->nr_blocks / 2ULL);
		}
	}
}

void ring_restate(struct ring *ring, u64 now_ns, struct batch *batch)
{
	struct ring_position *at = &ring->at;
	const struct schedmon_pause *pause = &at->pause;
	u64 until_ns = pause->length_ns ? at->pause_ns + pause->length_ns : 0;

	at->time_ns = max(at->time_ns, now_ns);
	if (at->announce)
		return;
	if (!pause->head.type)
		add_running(ring, batch);
	else if (pause->head.info == SCHEDMON_PAUSE_DISABLED)
		add_loss(ring, batch, LOSS_DISABLED, 0, 0);
	else if (pause->head.info == SCHEDMON_PAUSE_BUDGET && until_ns > now_ns)
		add_loss(ring, batch, LOSS_BUDGET, 0, until_ns);
}

void ring_settle(struct ring *ring, struct batch *batch)
{
	if (ring->at.pause.head.type)
		count_dropped(ring, batch, load_acquire(&ring->shared->dropped));
}

void *ring_copy(const struct ring *ring, const struct schedmon_info *layout, u64 since_ns)
{
	struct schedmon_ring *shared = xzalloc(layout->ring_size);
	u8 *blocks = (u8 *)shared + layout->blocks_offset;

	shared->head = ring_head(ring);
	shared->dropped = load_acquire(&ring->shared->dropped);
	/* Newest first: the writer eats the other end, and what is kept must have no holes. */
	for (u64 seq = shared->head; seq && shared->head - seq < ring->nr_blocks; seq--) {
		const struct schedmon_block *block = block_at(ring, seq);
		struct schedmon_block *copy = (void *)(blocks + ((const u8 *)block - ring->blocks));
		u32 used;

		if (load_acquire(&block->seq) != seq)
			break;
		used = load_acquire(&block->used);
		memcpy(copy, block, min(used, ring->block_size));
		copy->used = used;
		if (!still_holds(block, seq)) {
			copy->seq = 0;
			break;
		}
		if (copy->clock.ns <= since_ns)
			break;
	}
	return shared;
}
