// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/alloc.h"
#include "base/error.h"
#include "io/input.h"
#include "io/outfile.h"

#define BUFFER_SIZE	(128 << 10)
#define MAGIC_SIZE	4
#define GZIP_WINDOW	(16 + MAX_WBITS)

struct buffer {
	u8 *bytes;
	size_t start, end, size;
};

enum compression { UNDECIDED, PLAIN, GZIP, ZSTD };

struct input {
	char *name;
	int fd;				/* or -1, for @memory */
	const u8 *memory;
	bool seekable;			/* then only the bytes from @first to @limit are read */
	u64 first, limit;
	int twin_fd;			/* gets a copy of all that is read; or -1 */
	u64 bytes_in, bytes_out, taken;

	enum compression compression;
	z_stream gzip;
	ZSTD_DCtx *zstd;
	bool in_frame;
	struct buffer packed, plain;
	bool ended, cut_short, failed;
};

struct input *input_open_fd(const char *name, int fd)
{
	struct input *input = xzalloc(sizeof(*input));

	input->name = xstrdup(name);
	input->fd = fd;
	input->twin_fd = -1;
	return input;
}

struct input *input_open(const char *path)
{
	bool is_stdin = !strcmp(path, "-");
	const char *name = is_stdin ? "standard input" : path;
	int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
			    open(path, O_RDONLY | O_CLOEXEC);
	struct input *input;
	struct stat status;

	if (fd < 0) {
		pr_errno("cannot open %s", name);
		return NULL;
	}
	input = input_open_fd(name, fd);
	/* The files of tracefs claim to be regular and empty: they are read as pipes are. */
	if (!fstat(fd, &status) && S_ISREG(status.st_mode) && status.st_size) {
		input->seekable = true;
		input->limit = status.st_size;
		input->first = min((u64)lseek(fd, 0, SEEK_CUR), input->limit);
	}
	return input;
}

struct input *input_open_memory(const char *name, const void *data, size_t size)
{
	struct input *input = input_open_fd(name, -1);

	input->memory = data;
	input->seekable = true;
	input->limit = size;
	return input;
}

struct input *input_twin(struct input *input)
{
	int fd = input->fd;
	struct input *twin;

	if (!input->seekable) {
		input->twin_fd = open_scratch_file();
		if (input->twin_fd < 0)
			return NULL;
		fd = input->twin_fd;
	}
	if (fd >= 0) {
		fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
		if (fd < 0) {
			pr_errno("cannot open %s again", input->name);
			return NULL;
		}
	}
	twin = input_open_fd(input->name, fd);
	twin->memory = input->memory;
	twin->seekable = true;
	twin->first = input->first;
	twin->limit = input->seekable ? input->limit : INT64_MAX;
	return twin;
}

void input_close(struct input *input)
{
	if (!input)
		return;
	if (input->fd >= 0)
		close(input->fd);
	if (input->twin_fd >= 0)
		close(input->twin_fd);
	if (input->compression == GZIP)
		inflateEnd(&input->gzip);
	ZSTD_freeDCtx(input->zstd);
	free(input->packed.bytes);
	free(input->plain.bytes);
	free(input->name);
	free(input);
}

static size_t buffered(const struct buffer *buffer)
{
	return buffer->end - buffer->start;
}

/* Leaves room for at least @wanted bytes in all, and for one more than it holds. */
static void make_room(struct buffer *buffer, size_t wanted)
{
	if (buffer->start) {
		memmove(buffer->bytes, buffer->bytes + buffer->start, buffered(buffer));
		buffer->end -= buffer->start;
		buffer->start = 0;
	}
	if (buffer->size < wanted + BUFFER_SIZE / 2) {
		buffer->size = wanted + BUFFER_SIZE;
		buffer->bytes = xreallocarray(buffer->bytes, buffer->size, 1);
	}
}

static int write_copy(const struct input *input, int fd, const u8 *bytes, size_t size)
{
	if (write_all(fd, bytes, size))
		return pr_err("cannot keep a temporary copy of %s: %s (set TMPDIR)", input->name,
			      errno_text(errno));
	return 0;
}

/* Adds to @buffer what the file itself holds. Returns how much, 0 at its end, or -1. */
static ssize_t fetch(struct input *input, struct buffer *buffer)
{
	u64 position = input->first + input->bytes_in;
	size_t room = buffer->size - buffer->end;
	u8 *to = buffer->bytes + buffer->end;
	ssize_t size;

	if (input->seekable)
		room = min((u64)room, input->limit - position);
	if (!room)
		return 0;
	if (input->fd < 0) {
		memcpy(to, input->memory + position, room);
		size = room;
	} else if (input->seekable) {
		size = TEMP_FAILURE_RETRY(pread(input->fd, to, room, position));
	} else {
		size = TEMP_FAILURE_RETRY(read(input->fd, to, room));
	}
	if (size < 0)
		return pr_errno("cannot read %s", input->name);
	if (input->twin_fd >= 0 && write_copy(input, input->twin_fd, to, size))
		return -1;
	input->bytes_in += size;
	buffer->end += size;
	return size;
}

/* pzstd, for one, starts with a skippable frame. */
static bool is_zstd(const u8 *magic)
{
	return !memcmp(magic, "\x28\xb5\x2f\xfd", 4) ||
	       ((magic[0] & 0xf0) == 0x50 && !memcmp(magic + 1, "\x2a\x4d\x18", 3));
}

static int detect_compression(struct input *input)
{
	struct buffer *start = &input->plain;
	ssize_t size;

	make_room(start, MAGIC_SIZE);
	do {
		size = fetch(input, start);
	} while (size > 0 && start->end < MAGIC_SIZE);
	if (size < 0)
		return -1;

	input->ended = !size;
	if (size && !memcmp(start->bytes, "\x1f\x8b\x08", 3)) {
		if (inflateInit2(&input->gzip, GZIP_WINDOW) != Z_OK)
			out_of_memory();
		input->compression = GZIP;
	} else if (size && is_zstd(start->bytes)) {
		input->zstd = xcheck(ZSTD_createDCtx());
		ZSTD_DCtx_setParameter(input->zstd, ZSTD_d_windowLogMax, INPUT_MAX_WINDOW_LOG);
		input->compression = ZSTD;
	} else {
		input->compression = PLAIN;
		return 0;
	}
	input->packed = *start;
	*start = (struct buffer){};
	return 0;
}

static int step_gzip(struct input *input)
{
	struct buffer *from = &input->packed, *to = &input->plain;
	z_stream *stream = &input->gzip;
	int ret;

	/* Members may follow one another, and zeroes may pad the last. */
	if (!input->in_frame) {
		while (buffered(from) && !from->bytes[from->start])
			from->start++;
		if (!buffered(from))
			return 0;
		inflateReset(stream);
	}
	stream->next_in = from->bytes + from->start;
	stream->avail_in = buffered(from);
	stream->next_out = to->bytes + to->end;
	stream->avail_out = min(to->size - to->end, (size_t)INT32_MAX);
	ret = inflate(stream, Z_NO_FLUSH);
	if (ret != Z_OK && ret != Z_STREAM_END && ret != Z_BUF_ERROR)
		return pr_err("%s: its gzip data is damaged: %s", input->name,
			      stream->msg ?: zError(ret));
	from->start = stream->next_in - from->bytes;
	to->end = stream->next_out - to->bytes;
	input->in_frame = ret != Z_STREAM_END;
	return 0;
}

static int step_zstd(struct input *input)
{
	ZSTD_inBuffer from = { input->packed.bytes, input->packed.end, input->packed.start };
	ZSTD_outBuffer to = { input->plain.bytes, input->plain.size, input->plain.end };
	size_t ret;

	if (!input->in_frame && !buffered(&input->packed))
		return 0;
	ret = ZSTD_decompressStream(input->zstd, &to, &from);
	if (ZSTD_getErrorCode(ret) == ZSTD_error_frameParameter_windowTooLarge)
		return pr_err("%s: its zstd window is over the limit of %d MiB "
			      "(decompress it first)",
			      input->name, 1 << (INPUT_MAX_WINDOW_LOG - 20));
	if (ZSTD_isError(ret))
		return pr_err("%s: its zstd data is damaged: %s", input->name,
			      ZSTD_getErrorName(ret));
	input->packed.start = from.pos;
	input->plain.end = to.pos;
	input->in_frame = ret;
	return 0;
}

/* Adds decompressed bytes to the buffer. Returns how many, 0 at the end, or -1. */
static ssize_t decompress(struct input *input)
{
	size_t before = input->plain.end;
	ssize_t size;

	for (;;) {
		if (input->compression == GZIP ? step_gzip(input) : step_zstd(input))
			return -1;
		if (input->plain.end > before)
			break;
		if (buffered(&input->packed))
			continue;
		make_room(&input->packed, 0);
		size = fetch(input, &input->packed);
		if (!size && input->in_frame) {
			pr_warn("%s: its compressed data is cut short", input->name);
			input->cut_short = true;
		}
		if (size <= 0)
			return size;
	}
	input->bytes_out += input->plain.end - before;
	if (input->bytes_out > INPUT_FREE_BYTES &&
	    input->bytes_out / INPUT_MAX_RATIO > input->bytes_in - buffered(&input->packed))
		return pr_err("%s expands beyond the limit of %d times its size "
			      "(if it really is a trace, decompress it first)",
			      input->name, INPUT_MAX_RATIO);
	return input->plain.end - before;
}

static int fill(struct input *input, size_t wanted)
{
	if (input->compression == UNDECIDED && detect_compression(input))
		return -1;
	make_room(&input->plain, wanted);
	while (buffered(&input->plain) < wanted && !input->ended) {
		ssize_t size = input->compression == PLAIN ? fetch(input, &input->plain) :
							     decompress(input);

		if (size < 0)
			return -1;
		input->ended = !size;
	}
	return 0;
}

ssize_t input_peek(struct input *input, size_t wanted, const u8 **data)
{
	wanted = wanted ?: 1;
	if (buffered(&input->plain) < wanted && !input->ended && !input->failed)
		input->failed = fill(input, wanted);
	if (input->failed)
		return -1;
	*data = input->plain.bytes + input->plain.start;
	return buffered(&input->plain);
}

void input_skip(struct input *input, size_t size)
{
	input->plain.start += size;
	input->taken += size;
}

ssize_t input_read(struct input *input, void *buffer, size_t size)
{
	size_t done = 0;
	const u8 *data;

	while (done < size) {
		ssize_t part = input_peek(input, 1, &data);

		if (part < 0)
			return -1;
		if (!part)
			break;
		part = min((size_t)part, size - done);
		memcpy((u8 *)buffer + done, data, part);
		input_skip(input, part);
		done += part;
	}
	return done;
}

int input_as_file(struct input *input)
{
	const u8 *data;
	ssize_t size;
	int fd;

	if (input_peek(input, 1, &data) < 0)
		return -1;
	if (input->compression == PLAIN && input->seekable && input->fd >= 0 && !input->first) {
		fd = fcntl(input->fd, F_DUPFD_CLOEXEC, 0);
		if (fd < 0)
			return pr_errno("cannot open %s again", input->name);
	} else {
		fd = open_scratch_file();
		if (fd < 0)
			return -1;
		while ((size = input_peek(input, 1, &data)) > 0 &&
		       !write_copy(input, fd, data, size))
			input_skip(input, size);
		if (size) {
			close(fd);
			return -1;
		}
	}
	lseek(fd, 0, SEEK_SET);
	return fd;
}

const char *input_name(const struct input *input)
{
	return input->name;
}

u64 input_offset(const struct input *input)
{
	return input->taken;
}

bool input_cut_short(const struct input *input)
{
	return input->cut_short;
}
