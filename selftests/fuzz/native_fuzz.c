// SPDX-License-Identifier: GPL-2.0-only
/*
 * schedmon's own file. No mutation would survive its checksums and compression, so the input is a
 * recipe for a file: steps that each start with a letter, and end at a newline and an @.
 *
 *	S, E	the start or end chunk, from JSON. A file that does not begin with S gets a good one
 *	R	a chunk of records, with few CPUs and tids, so that they meet
 *	W	a chunk of any records
 *	P	a chunk with this payload
 *	X	pairs of an offset and a byte, to change in the next payload before its checksum
 *	N	leave out a chunk's number
 *	else	bytes between chunks
 */
#include "import/text/span.h"
#include "native/chunk.h"

#include "fuzz.h"

#define SEPARATOR	"\n@"
#define GOOD_START	"{\"cpus\": [[0, 0, 0], [1, 0, 0]], \"throttling\": 1}"
#define FEW		7
#define FEW_SLOTS	8

struct builder {
	ARRAY(u8) file;
	struct span changes;
	u32 number;
	u64 time_ns;
};

/* zstd's state is slow to make under ASan. */
static struct chunk_coder coder;

static void put(struct builder *builder, const void *data, size_t size)
{
	array_reserve(&builder->file, builder->file.nr + size);
	if (size)
		memcpy(builder->file.items + builder->file.nr, data, size);
	builder->file.nr += size;
}

static void put_chunk(struct builder *builder, enum chunk_type type)
{
	struct chunk_header header = {
		.magic = CHUNK_MAGIC,
		.type = type,
		.number = builder->number++,
		.size = coder.payload.nr,
		.watermark_ns = builder->time_ns,
	};

	for (; header.size && span_size(builder->changes) >= 2; builder->changes.start += 2)
		coder.payload.items[(u8)builder->changes.start[0] % header.size] =
			builder->changes.start[1];
	header.payload_crc = chunk_crc(coder.payload.items, header.size);
	header.crc = chunk_crc(&header, offsetof(struct chunk_header, crc));
	put(builder, &header, sizeof(header));
	put(builder, coder.payload.items, header.size);
}

static void put_text(struct builder *builder, enum chunk_type type, struct span json)
{
	char *text = memcpy(xzalloc(span_size(json) + 1), json.start, span_size(json));

	chunk_encode_bytes(&coder, text, strlen(text));
	put_chunk(builder, type);
	free(text);
}

/* Whatever @step lacks is zeroes. */
static void take(struct span *step, void *to, size_t size)
{
	size_t available = min(size, span_size(*step));

	memset(to, 0, size);
	memcpy(to, step->start, available);
	step->start += available;
}

static void put_records(struct builder *builder, struct span step, bool few)
{
	struct batch batch = {};
	union whole_record record;
	struct schedmon_record *head = &record.head;
	u16 cpu;

	while (span_size(step)) {
		take(&step, &cpu, sizeof(cpu));
		take(&step, head, sizeof(*head));
		if (few) {
			cpu = (cpu & FEW) == FEW ? CPU_UNKNOWN : cpu & 3;
			head->type &= SCHEDMON_REC_USER | 0xf;
			head->slots = head->slots % FEW_SLOTS;
			head->tid &= FEW;
			head->running &= FEW;
		}
		head->slots = head->slots ?: 1;
		take(&step, record.slots + 1, (head->slots - 1) * sizeof(struct slot));
		builder->time_ns += few ? (u8)head->delta : (u64)(s32)head->delta;
		batch_add(&batch, cpu, builder->time_ns, head);
	}
	chunk_encode_batch(&coder, &batch);
	put_chunk(builder, CHUNK_RECORDS);
	batch_free(&batch);
}

static void follow(struct builder *builder, struct span step)
{
	if (span_take(&step, "S")) {
		put_text(builder, CHUNK_START, step);
	} else if (span_take(&step, "E")) {
		put_text(builder, CHUNK_END, step);
	} else if (span_take(&step, "R")) {
		put_records(builder, step, true);
	} else if (span_take(&step, "W")) {
		put_records(builder, step, false);
	} else if (span_take(&step, "P")) {
		array_reserve(&coder.payload, span_size(step) + 1);
		coder.payload.nr = span_size(step);
		take(&step, coder.payload.items, coder.payload.nr);
		put_chunk(builder, CHUNK_RECORDS);
	} else if (span_take(&step, "X")) {
		builder->changes = step;
	} else if (span_take(&step, "N")) {
		builder->number++;
	} else {
		put(builder, step.start, span_size(step));
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct file_header header = { .magic = FILE_MAGIC, .version = FILE_VERSION };
	struct span recipe = { (const char *)data, (const char *)data + size };
	struct builder builder = { .time_ns = NSEC_PER_SEC };

	header.crc = chunk_crc(&header, offsetof(struct file_header, crc));
	put(&builder, &header, sizeof(header));
	if (!span_starts(recipe, "S")) {
		chunk_encode_bytes(&coder, GOOD_START, strlen(GOOD_START));
		put_chunk(&builder, CHUNK_START);
	}
	do {
		struct span step = { recipe.start, span_find(recipe, SEPARATOR) ?: recipe.end };

		follow(&builder, step);
		recipe.start = step.end;
	} while (span_take(&recipe, SEPARATOR));
	fuzz_trace(builder.file.items, builder.file.nr);
	array_free(&builder.file);
	return 0;
}
