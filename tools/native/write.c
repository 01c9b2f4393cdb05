// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"
#include "io/outfile.h"
#include "native/write.h"

static int write_bytes(struct native_writer *writer, const void *data, size_t size)
{
	if (write_all(writer->fd, data, size))
		return pr_errno("cannot write %s", writer->name);
	writer->bytes += size;
	return 0;
}

static int write_chunk(struct native_writer *writer, enum chunk_type type)
{
	const u8 *payload = writer->coder.payload.items;
	struct chunk_header header = {
		.magic = CHUNK_MAGIC,
		.type = type,
		.number = writer->nr_chunks,
		.size = writer->coder.payload.nr,
		.watermark_ns = writer->watermark_ns,
		.payload_crc = chunk_crc(payload, writer->coder.payload.nr),
	};

	writer->nr_chunks += !chunk_is_optional(type);
	header.crc = chunk_crc(&header, offsetof(struct chunk_header, crc));
	return write_bytes(writer, &header, sizeof(header)) ?:
	       write_bytes(writer, payload, header.size);
}

int native_write_bytes(struct native_writer *writer, enum chunk_type type, const void *bytes,
		       size_t size)
{
	chunk_encode_bytes(&writer->coder, bytes, size);
	return write_chunk(writer, type);
}

int native_write_start(struct native_writer *writer, int fd, const char *name,
		       const struct trace_info *info, const struct trace_settings *settings)
{
	struct file_header header = { FILE_MAGIC, FILE_VERSION, settings ? 0 : FILE_EXPORTED };
	char *text = notes_format_start(info, settings ?: &(struct trace_settings){});
	int err;

	*writer = (struct native_writer){ .fd = fd, .name = name };
	header.crc = chunk_crc(&header, offsetof(struct file_header, crc));
	err = write_bytes(writer, &header, sizeof(header)) ?:
	      native_write_bytes(writer, CHUNK_START, text, strlen(text));
	free(text);
	return err;
}

int native_write_batch(struct native_writer *writer, const struct batch *batch)
{
	tally_add(&writer->tally, &batch->tally);
	writer->watermark_ns = batch->watermark_ns;
	chunk_encode_batch(&writer->coder, batch);
	return write_chunk(writer, batch->order.nr ? CHUNK_EVENTS : CHUNK_RECORDS);
}

int native_write_end(struct native_writer *writer, const struct trace_info *info)
{
	char *text = notes_format_end(info, writer->tally.events, writer->tally.lost);

	chunk_encode_bytes(&writer->coder, text, strlen(text));
	free(text);
	if (writer->index_offset)
		chunk_add_number(&writer->coder, writer->index_offset);
	return write_chunk(writer, CHUNK_END);
}

void native_writer_free(struct native_writer *writer)
{
	chunk_coder_free(&writer->coder);
	writer->coder = (struct chunk_coder){};
}
