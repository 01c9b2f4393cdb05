// SPDX-License-Identifier: GPL-2.0-only
/*
 * A payload is a row of streams. Each has its plain size, its stored size, and then the stored
 * bytes: one byte to be repeated, or the plain bytes, or a zstd frame, as the two sizes tell.
 */
#include <zlib.h>

#include "native/chunk.h"
#include "native/columns.h"

#define COMPRESSION_LEVEL	1

struct stream_header {
	u32 plain_size;
	u32 stored_size;
};

/* What is left of a payload. */
struct unread {
	const u8 *bytes;
	size_t size;
};

u32 chunk_crc(const void *data, size_t size)
{
	return crc32_z(0, data, size);
}

static void put_stream(struct chunk_coder *coder, const void *plain, size_t size)
{
	struct stream_header header = { size, size };
	size_t at = coder->payload.nr;
	u8 *stored;

	array_reserve(&coder->payload, at + sizeof(header) + ZSTD_compressBound(size));
	stored = coder->payload.items + at + sizeof(header);
	if (size && !memcmp(plain, plain + 1, size - 1)) {
		header.stored_size = 1;
		*stored = *(const u8 *)plain;
	} else if (size) {
		if (!coder->compressor)
			coder->compressor = xcheck(ZSTD_createCCtx());
		/* An error is a huge number, and so also leaves the bytes plain. */
		header.stored_size = min(size, ZSTD_compressCCtx(coder->compressor, stored,
								 ZSTD_compressBound(size), plain,
								 size, COMPRESSION_LEVEL));
		if (header.stored_size == size)
			memcpy(stored, plain, size);
	}
	memcpy(coder->payload.items + at, &header, sizeof(header));
	coder->payload.nr += sizeof(header) + header.stored_size;
}

void chunk_encode_batch(struct chunk_coder *coder, const struct batch *batch)
{
	size_t count = batch->heads.nr;

	array_reserve(&coder->columns, NR_COLUMNS * count + 1);
	columns_split(batch->heads.items, count, coder->columns.items);

	coder->payload.nr = 0;
	put_stream(coder, batch->runs.items, batch->runs.nr * sizeof(struct run));
	for (int c = 0; c < NR_COLUMNS; c++)
		put_stream(coder, coder->columns.items + c * count, count);
	put_stream(coder, batch->tails.items, batch->tails.nr * sizeof(struct slot));
	if (batch->order.nr)
		put_stream(coder, batch->order.items, count * sizeof(u16));
}

void chunk_encode_bytes(struct chunk_coder *coder, const void *bytes, size_t size)
{
	coder->payload.nr = 0;
	put_stream(coder, bytes, size);
}

void chunk_add_number(struct chunk_coder *coder, u64 number)
{
	struct {
		struct stream_header header;
		u64 number;
	} stream = { { sizeof(number), sizeof(number) }, number };

	array_reserve(&coder->payload, coder->payload.nr + sizeof(stream));
	memcpy(coder->payload.items + coder->payload.nr, &stream, sizeof(stream));
	coder->payload.nr += sizeof(stream);
}

/* The plain size of the next stream; more than any limit if there is no stream. */
static size_t next_size(const struct unread *unread)
{
	struct stream_header header = { U32_MAX };

	if (unread->size >= sizeof(header))
		memcpy(&header, unread->bytes, sizeof(header));
	return header.plain_size;
}

/* The next stream must have @size plain bytes. */
static bool get_stream(struct chunk_coder *coder, struct unread *unread, void *plain, size_t size)
{
	struct stream_header header;
	const u8 *stored;

	if (next_size(unread) != size)
		return false;
	memcpy(&header, unread->bytes, sizeof(header));
	if (header.stored_size > unread->size - sizeof(header) || header.stored_size > size)
		return false;
	stored = unread->bytes + sizeof(header);
	unread->bytes = stored + header.stored_size;
	unread->size -= sizeof(header) + header.stored_size;

	if (!size)
		return true;
	if (header.stored_size == size)
		return memcpy(plain, stored, size);
	if (header.stored_size == 1)
		return memset(plain, *stored, size);
	if (!coder->decompressor)
		coder->decompressor = xcheck(ZSTD_createDCtx());
	return ZSTD_decompressDCtx(coder->decompressor, plain, size, stored,
				   header.stored_size) == size;
}

/* Returns the number of records in the runs, or more than CHUNK_MAX_RECORDS if one is bad. */
static u64 count_records(const struct batch *batch)
{
	u64 count = 0;

	array_for_each(run, &batch->runs) {
		if ((run->cpu >= MAX_CPUS && run->cpu != CPU_UNKNOWN) ||
		    run->start_ns > TRACE_MAX_TIME_NS)
			return U64_MAX;
		count += run->nr_records;
	}
	return count;
}

/* Returns how many slots follow the records' first ones, or a huge number if a record has none. */
static u64 count_tails(const u8 *slots, size_t count)
{
	u64 total = 0;

	if (memchr(slots, 0, count))
		return U32_MAX;
	for (size_t r = 0; r < count; r++)
		total += slots[r];
	return total - count;
}

static bool get_heads(struct chunk_coder *coder, struct unread *unread, struct batch *batch)
{
	u64 count = count_records(batch);

	if (count > CHUNK_MAX_RECORDS)
		return false;
	array_reserve(&coder->columns, NR_COLUMNS * count + 1);
	for (int c = 0; c < NR_COLUMNS; c++)
		if (!get_stream(coder, unread, coder->columns.items + c * count, count))
			return false;
	array_reserve(&batch->heads, count);
	batch->heads.nr = count;
	columns_join(batch->heads.items, count, coder->columns.items);
	return true;
}

/* Streams after these are for later versions to add. */
bool chunk_decode_batch(struct chunk_coder *coder, const u8 *payload, size_t size, bool ordered,
			struct batch *batch)
{
	struct unread unread = { payload, size };
	u64 nr_runs = next_size(&unread) / sizeof(struct run), nr_tails;

	batch_clear(batch);
	if (nr_runs > CHUNK_MAX_RECORDS)
		return false;
	array_reserve(&batch->runs, nr_runs);
	batch->runs.nr = nr_runs;
	if (!get_stream(coder, &unread, batch->runs.items, nr_runs * sizeof(struct run)) ||
	    !get_heads(coder, &unread, batch))
		return false;

	nr_tails = count_tails(coder->columns.items +
			       offsetof(struct schedmon_record, slots) * batch->heads.nr,
			       batch->heads.nr);
	if (nr_tails > CHUNK_MAX_BYTES / sizeof(struct slot))
		return false;
	array_reserve(&batch->tails, nr_tails);
	batch->tails.nr = nr_tails;
	array_reserve(&batch->order, ordered ? batch->heads.nr : 0);
	batch->order.nr = ordered ? batch->heads.nr : 0;
	return get_stream(coder, &unread, batch->tails.items, nr_tails * sizeof(struct slot)) &&
	       (!ordered ||
		get_stream(coder, &unread, batch->order.items, batch->order.nr * sizeof(u16)));
}

void *chunk_decode_bytes(struct chunk_coder *coder, const u8 *payload, size_t size, size_t *length)
{
	struct unread unread = { payload, size };
	void *bytes;

	*length = next_size(&unread);
	if (*length > CHUNK_MAX_BYTES)
		return NULL;
	bytes = xzalloc(*length + 1);
	if (get_stream(coder, &unread, bytes, *length))
		return bytes;
	free(bytes);
	return NULL;
}

void chunk_coder_free(struct chunk_coder *coder)
{
	ZSTD_freeCCtx(coder->compressor);
	ZSTD_freeDCtx(coder->decompressor);
	array_free(&coder->columns);
	array_free(&coder->payload);
}
