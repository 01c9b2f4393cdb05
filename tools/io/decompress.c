// SPDX-License-Identifier: GPL-2.0-only
#include <archive.h>
#include <string.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/error.h"
#include "io/layer.h"

#define GZIP_MAGIC	"\x1f\x8b\x08"
#define GZIP_OR_ZLIB	(32 + MAX_WBITS)
/* More than libarchive needs to tell a compression. */
#define PROBE_SIZE	64

struct inflater {
	struct layer layer;
	z_stream stream;
	bool is_gzip, in_member, ended;
};

static ssize_t inflater_read(struct layer *layer, u8 *to, size_t room)
{
	struct inflater *inflater = container_of(layer, struct inflater, layer);
	z_stream *stream = &inflater->stream;

	stream->next_out = to;
	stream->avail_out = min(room, (size_t)INT32_MAX);
	while (stream->next_out == to && !inflater->ended) {
		const u8 *from;
		ssize_t size = input_peek(layer->under, 1, &from);
		int ret;

		if (size < 0 || (!size && !inflater->in_member))
			return size;
		/* Members may follow one another, and zeroes may pad the last. */
		if (!inflater->in_member && !*from) {
			input_skip(layer->under, 1);
			continue;
		}
		if (!inflater->in_member)
			inflateReset(stream);
		stream->next_in = (u8 *)from;
		stream->avail_in = min(size, (ssize_t)INT32_MAX);
		ret = inflate(stream, Z_NO_FLUSH);
		if (ret == Z_BUF_ERROR)
			return layer_cut_short(layer, "compressed data");
		if (ret != Z_OK && ret != Z_STREAM_END)
			return pr_err("%s: its %s data is damaged: %s", input_name(layer->under),
				      inflater->is_gzip ? "gzip" : "zlib",
				      stream->msg ?: zError(ret));
		input_skip(layer->under, stream->next_in - from);
		inflater->in_member = ret != Z_STREAM_END;
		inflater->ended = !inflater->in_member && !inflater->is_gzip;
	}
	return stream->next_out - to;
}

static void inflater_release(struct layer *layer)
{
	inflateEnd(&container_of(layer, struct inflater, layer)->stream);
}

static bool is_gzip(struct input *input)
{
	const u8 *start;

	return input_peek(input, strlen(GZIP_MAGIC), &start) >= (ssize_t)strlen(GZIP_MAGIC) &&
	       !memcmp(start, GZIP_MAGIC, strlen(GZIP_MAGIC));
}

void input_inflate(struct input *input)
{
	struct inflater *inflater = xzalloc(sizeof(*inflater));

	if (inflateInit2(&inflater->stream, GZIP_OR_ZLIB) != Z_OK)
		out_of_memory();
	inflater->layer = (struct layer){ inflater_read, inflater_release };
	inflater->is_gzip = is_gzip(input);
	input_push(input, &inflater->layer);
}

struct decompressor {
	struct layer layer;
	struct archive *archive;
	size_t offered;		/* to libarchive, and not yet taken from the input */
	bool drained, failed;
	const void *block;
	size_t block_size;
};

/* Bytes are taken only once more are wanted, so a look at a plain file leaves it whole. */
static la_ssize_t offer(struct archive *archive, void *context, const void **bytes)
{
	struct decompressor *decompressor = context;
	struct input *under = decompressor->layer.under;
	size_t old = decompressor->offered;
	const u8 *start;
	ssize_t size = input_peek(under, old + 1, &start);

	decompressor->failed = size < 0;
	decompressor->drained = size == (ssize_t)old;
	if (size <= (ssize_t)old)
		return size < 0 ? -1 : 0;
	input_skip(under, old);
	*bytes = start + old;
	decompressor->offered = size - old;
	return size - old;
}

static int report(const struct decompressor *decompressor)
{
	if (decompressor->failed)
		return -1;
	return pr_err("%s: its compressed data is %s: %s", input_name(decompressor->layer.under),
		      decompressor->drained ? "cut short" : "damaged",
		      archive_error_string(decompressor->archive) ?: "it cannot be decoded");
}

static ssize_t decompressor_read(struct layer *layer, u8 *to, size_t room)
{
	struct decompressor *decompressor = container_of(layer, struct decompressor, layer);
	la_int64_t offset;

	while (!decompressor->block_size) {
		int ret = archive_read_data_block(decompressor->archive, &decompressor->block,
						  &decompressor->block_size, &offset);

		if (ret == ARCHIVE_EOF)
			return 0;
		if (ret != ARCHIVE_OK)
			return decompressor->drained ? layer_cut_short(layer, "compressed data") :
						       report(decompressor);
	}
	room = min(room, decompressor->block_size);
	memcpy(to, decompressor->block, room);
	decompressor->block += room;
	decompressor->block_size -= room;
	return room;
}

static void decompressor_release(struct layer *layer)
{
	archive_read_free(container_of(layer, struct decompressor, layer)->archive);
}

int input_decompress(struct input *input)
{
	struct decompressor *decompressor;
	struct archive_entry *entry;
	struct archive *archive;
	const u8 *start;

	if (input_peek(input, PROBE_SIZE, &start) < 0)
		return -1;
	/* libarchive does not check gzip's checksum, and would pass damaged events on as sound. */
	if (is_gzip(input)) {
		input_inflate(input);
		return 1;
	}
	archive = xcheck(archive_read_new());
	archive_read_support_filter_bzip2(archive);
	archive_read_support_filter_lz4(archive);
	archive_read_support_filter_xz(archive);
	archive_read_support_filter_zstd(archive);
	archive_read_support_format_raw(archive);
	archive_read_support_format_empty(archive);

	decompressor = xzalloc(sizeof(*decompressor));
	decompressor->layer = (struct layer){ decompressor_read, decompressor_release };
	decompressor->archive = archive;
	input_push(input, &decompressor->layer);
	if (archive_read_open(archive, decompressor, NULL, offer, NULL))
		return report(decompressor);
	if (archive_filter_code(archive, 0) == ARCHIVE_FILTER_NONE) {
		input_pop(input);
		return 0;
	}
	switch (archive_read_next_header(archive, &entry)) {
	case ARCHIVE_OK:
		return 1;
	case ARCHIVE_EOF:
		return pr_err("%s is empty", input_name(input));
	default:
		return report(decompressor);
	}
}
