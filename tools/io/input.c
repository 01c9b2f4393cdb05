// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/error.h"
#include "io/layer.h"
#include "io/outfile.h"

#define BUFFER_SIZE	(2 * LAYER_MIN_ROOM)

struct buffer {
	u8 *bytes;
	size_t start, end, size;
};

struct input {
	char *name;
	struct layer *layer;		/* makes the bytes; or NULL, and they are from: */
	int fd;				/* or -1, for @memory */
	const u8 *memory;
	bool seekable;			/* then only the bytes from @first to @limit are read */
	bool is_folder;
	u64 first, limit;
	int twin_fd;			/* gets a copy of all that is read; or -1 */

	struct buffer buffer;
	u64 fetched, taken;
	bool ended, failed;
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
	if (fstat(fd, &status))
		return input;
	input->is_folder = S_ISDIR(status.st_mode);
	/* The files of tracefs claim to be regular and empty: they are read as pipes are. */
	if (S_ISREG(status.st_mode) && status.st_size) {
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

	if (!input->seekable && !input->is_folder) {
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
	twin->is_folder = input->is_folder;
	twin->first = input->first;
	twin->limit = input->seekable ? input->limit : INT64_MAX;
	return twin;
}

static void free_layer(struct layer *layer)
{
	if (layer->release)
		layer->release(layer);
	free(layer);
}

void input_close(struct input *input)
{
	while (input) {
		struct input *under = input->layer ? input->layer->under : NULL;

		if (input->layer)
			free_layer(input->layer);
		else
			free(input->name);
		if (input->fd >= 0)
			close(input->fd);
		if (input->twin_fd >= 0)
			close(input->twin_fd);
		free(input->buffer.bytes);
		free(input);
		input = under;
	}
}

void input_push(struct input *input, struct layer *layer)
{
	layer->under = xmemdup(input, sizeof(*input));
	*input = (struct input){ layer->under->name, layer, .fd = -1, .twin_fd = -1 };
}

void input_pop(struct input *input)
{
	struct input *under = input->layer->under;

	free_layer(input->layer);
	*input = *under;
	free(under);
}

int layer_cut_short(struct layer *layer, const char *wrapper)
{
	if (!input_cut_short(layer->under))
		pr_warn("%s: its %s is cut short", input_name(layer->under), wrapper);
	layer->cut_short = true;
	return 0;
}

static size_t buffered(const struct buffer *buffer)
{
	return buffer->end - buffer->start;
}

/* Leaves room for at least @wanted bytes in all, and then for what a layer may ask. */
static void make_room(struct buffer *buffer, size_t wanted)
{
	if (buffer->start) {
		memmove(buffer->bytes, buffer->bytes + buffer->start, buffered(buffer));
		buffer->end -= buffer->start;
		buffer->start = 0;
	}
	if (buffer->size < wanted + LAYER_MIN_ROOM) {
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

static ssize_t read_file(struct input *input, u8 *to, size_t room)
{
	u64 position = input->first + input->fetched;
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
	return size;
}

/* Of the file under all layers; of a pipe, so far. */
static u64 stored_size(const struct input *input)
{
	struct stat status;

	while (input->layer)
		input = input->layer->under;
	if (input->fd < 0)
		return input->limit;
	return input->seekable && !fstat(input->fd, &status) ? (u64)status.st_size : input->fetched;
}

int input_check_growth(const struct input *input, u64 size)
{
	if (size > INPUT_FREE_BYTES && size / INPUT_MAX_RATIO > stored_size(input))
		return pr_err("%s expands beyond the limit of %d times its size "
			      "(if it really is a trace, decompress it first)",
			      input->name, INPUT_MAX_RATIO);
	return 0;
}

static int fill(struct input *input, size_t wanted)
{
	struct buffer *buffer = &input->buffer;
	struct layer *layer = input->layer;

	make_room(buffer, wanted);
	while (buffered(buffer) < wanted && !input->ended) {
		size_t room = buffer->size - buffer->end;
		u8 *to = buffer->bytes + buffer->end;
		ssize_t size = layer ? layer->read(layer, to, room) : read_file(input, to, room);

		if (size < 0 || (layer && input_check_growth(input, input->fetched + size)))
			return -1;
		buffer->end += size;
		input->fetched += size;
		input->ended = !size;
	}
	return 0;
}

ssize_t input_peek(struct input *input, size_t wanted, const u8 **data)
{
	wanted = wanted ?: 1;
	if (buffered(&input->buffer) < wanted && !input->ended && !input->failed)
		input->failed = fill(input, wanted);
	if (input->failed)
		return -1;
	*data = input->buffer.bytes + input->buffer.start;
	return buffered(&input->buffer);
}

void input_skip(struct input *input, size_t size)
{
	input->buffer.start += size;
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

	if (input->is_folder || (input->seekable && input->fd >= 0 && !input->first)) {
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

s64 input_size(const struct input *input)
{
	u64 end = min(input->limit, stored_size(input));

	return input->seekable ? (s64)(end - min(input->first, end)) : -1;
}

int input_seek(struct input *input, u64 offset)
{
	if (input_size(input) < 0 || offset > (u64)input_size(input))
		return pr_err("cannot go to byte %llu of %s", offset, input->name);
	input->buffer.start = 0;
	input->buffer.end = 0;
	input->fetched = offset;
	input->taken = offset;
	input->ended = false;
	return 0;
}

double input_progress(const struct input *input)
{
	s64 size;

	while (input->layer)
		input = input->layer->under;
	size = input_size(input);
	return size > 0 ? (double)input->fetched / size : -1;
}

bool input_cut_short(const struct input *input)
{
	for (; input->layer; input = input->layer->under) {
		if (input->layer->cut_short)
			return true;
	}
	return false;
}

bool input_is_folder(const struct input *input)
{
	return input->is_folder;
}
