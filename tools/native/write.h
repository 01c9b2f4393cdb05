/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes a trace file. Each chunk goes out whole, so the file opens whenever the writer stops. */
#ifndef NATIVE_WRITE_H
#define NATIVE_WRITE_H

#include "native/chunk.h"
#include "native/notes.h"

/* A batch is best written once it has about this many records, or tails. */
#define CHUNK_GOOD_RECORDS	(32 << 10)

struct native_writer {
	int fd;			/* the caller's */
	const char *name;	/* for messages */
	u64 bytes;
	struct tally tally;
	u64 watermark_ns;
	u64 index_offset;	/* the caller's, for the end to point to; or 0 */
	u32 nr_chunks;
	struct chunk_coder coder;
};

/* With no @settings it is not a recording, and each of its batches must have an order. */
int native_write_start(struct native_writer *writer, int fd, const char *name,
		       const struct trace_info *info, const struct trace_settings *settings);
int native_write_batch(struct native_writer *writer, const struct batch *batch);
int native_write_bytes(struct native_writer *writer, enum chunk_type type, const void *bytes,
		       size_t size);
/* Takes the costs from @info. */
int native_write_end(struct native_writer *writer, const struct trace_info *info);
void native_writer_free(struct native_writer *writer);

#endif
