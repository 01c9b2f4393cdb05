/* SPDX-License-Identifier: GPL-2.0-only */
/* A trace file's layout, which Documentation/format.rst specifies, and the coding of a batch. */
#ifndef NATIVE_CHUNK_H
#define NATIVE_CHUNK_H

#include <zstd.h>

#include "native/batch.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "the trace format is little-endian, and is read and written as it lies in memory"
#endif

#define FILE_MAGIC		"\x89schedmon\r\n\x1a"
#define FILE_VERSION		1
/* It has chunks of events, and not of records. */
#define FILE_EXPORTED		BIT(0)
#define FILE_KNOWN_INCOMPATIBLE	FILE_EXPORTED

#define CHUNK_MAGIC		"CHNK"
#define CHUNK_MAX_BYTES		(32 << 20)	/* stored, and also of the JSON or tails within */
#define CHUNK_MAX_RECORDS	(1 << 20)

struct file_header {
	char magic[12];
	u32 version;
	u32 incompatible;	/* feature bits that a reader must know */
	u32 compatible;		/* and those that it can ignore */
	u32 crc;		/* of all the above */
};

enum chunk_type {
	CHUNK_START = 1,
	CHUNK_RECORDS = 2,
	CHUNK_END = 3,
	CHUNK_EVENTS = 4,
	CHUNK_CHECKPOINT = 5,
	CHUNK_INDEX = 6,
};

/* No event is lost with one of these, so it takes no number: it has that of the next chunk. */
static inline bool chunk_is_optional(u32 type)
{
	return type == CHUNK_CHECKPOINT || type == CHUNK_INDEX;
}

struct chunk_header {
	char magic[4];
	u32 type;
	u32 number;		/* from 0 */
	u32 size;		/* of the payload that follows */
	u64 watermark_ns;	/* no later chunk has a record before this */
	u32 payload_crc;
	u32 crc;		/* of all the above */
};

/* Memory that is kept from one chunk to the next. All zeroes is a new one. */
struct chunk_coder {
	ZSTD_CCtx *compressor;
	ZSTD_DCtx *decompressor;
	ARRAY(u8) columns;
	ARRAY(u8) payload;
};

u32 chunk_crc(const void *data, size_t size);

/* Each leaves its result in @coder->payload. */
void chunk_encode_batch(struct chunk_coder *coder, const struct batch *batch);
void chunk_encode_bytes(struct chunk_coder *coder, const void *bytes, size_t size);
/* Adds a stream that is never compressed, so that the payload ends in @number. */
void chunk_add_number(struct chunk_coder *coder, u64 number);

/* These take any bytes. They give false or NULL for bad ones, and report nothing. */
bool chunk_decode_batch(struct chunk_coder *coder, const u8 *payload, size_t size, bool ordered,
			struct batch *batch);
/* The caller frees them. A NUL follows their @length. */
void *chunk_decode_bytes(struct chunk_coder *coder, const u8 *payload, size_t size, size_t *length);

void chunk_coder_free(struct chunk_coder *coder);

#endif
