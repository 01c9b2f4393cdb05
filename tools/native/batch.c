// SPDX-License-Identifier: GPL-2.0-only
#include "native/batch.h"

static void start_run(struct batch *batch, u32 cpu, u64 start_ns)
{
	array_push(&batch->runs, { .start_ns = start_ns, .cpu = cpu });
	batch->run_end_ns = start_ns;
}

void batch_add(struct batch *batch, u32 cpu, u64 time_ns, const struct schedmon_record *record)
{
	size_t tail_slots = record->slots - 1;

	if (!batch_continues(batch, cpu, time_ns))
		start_run(batch, cpu, time_ns);
	array_push(&batch->heads, *record);
	array_last(&batch->heads)->delta = time_ns - batch->run_end_ns;
	array_last(&batch->runs)->nr_records++;
	batch->run_end_ns = time_ns;
	if (!tail_slots)
		return;
	array_reserve(&batch->tails, batch->tails.nr + tail_slots);
	memcpy(batch->tails.items + batch->tails.nr, record + 1, tail_slots * sizeof(struct slot));
	batch->tails.nr += tail_slots;
}

void batch_add_dump(struct batch *batch, u64 time_ns, const void *records, size_t size)
{
	union whole_record record;

	while (size >= sizeof(record.head)) {
		size_t length = ((const u8 *)records)[offsetof(struct schedmon_record, slots)] *
				sizeof(struct slot);

		if (!length || length > size)
			return;
		memcpy(&record, records, length);
		batch_add(batch, CPU_UNKNOWN, time_ns, &record.head);
		records += length;
		size -= length;
	}
}

bool batch_next(struct batch_cursor *cursor)
{
	const struct batch *batch = cursor->batch;

	while (!cursor->left_in_run) {
		const struct run *run;

		if (cursor->next_run == batch->runs.nr)
			return false;
		run = &batch->runs.items[cursor->next_run++];
		cursor->left_in_run = run->nr_records;
		cursor->cpu = run->cpu;
		cursor->time_ns = run->start_ns;
	}
	cursor->left_in_run--;
	cursor->record.head = batch->heads.items[cursor->next_head++];
	cursor->time_ns += cursor->record.head.delta;
	for (int i = 1; i < cursor->record.head.slots; i++)
		cursor->record.slots[i] = batch->tails.items[cursor->next_tail++];
	return true;
}

struct batch_mark batch_mark(const struct batch *batch)
{
	return (struct batch_mark){
		.nr_runs = batch->runs.nr,
		.nr_heads = batch->heads.nr,
		.nr_tails = batch->tails.nr,
		.last_run_records = batch->runs.nr ? array_last(&batch->runs)->nr_records : 0,
		.run_end_ns = batch->run_end_ns,
	};
}

void batch_rewind(struct batch *batch, const struct batch_mark *mark)
{
	batch->runs.nr = mark->nr_runs;
	batch->heads.nr = mark->nr_heads;
	batch->tails.nr = mark->nr_tails;
	batch->run_end_ns = mark->run_end_ns;
	if (batch->runs.nr)
		array_last(&batch->runs)->nr_records = mark->last_run_records;
}

void batch_clear(struct batch *batch)
{
	batch_rewind(batch, &(struct batch_mark){});
	batch->order.nr = 0;
	batch->tally = (struct tally){};
}

void batch_free(struct batch *batch)
{
	array_free(&batch->runs);
	array_free(&batch->heads);
	array_free(&batch->tails);
	array_free(&batch->order);
}
