/* SPDX-License-Identifier: GPL-2.0-only */
/* A buffered stream of bytes from a file or standard input. See layer.h for its wrappers. */
#ifndef IO_INPUT_H
#define IO_INPUT_H

#include <sys/types.h>

#include "base/types.h"

/*
 * Against decompression bombs: once past INPUT_FREE_BYTES, a stream may not have grown more than
 * INPUT_MAX_RATIO times. Real traces grow 5 to 40 times.
 */
#define INPUT_FREE_BYTES	(64 << 20)
#define INPUT_MAX_RATIO		250

struct input;

/* "-" is standard input. */
struct input *input_open(const char *path);
/* Reads a pipe, and closes it in the end. */
struct input *input_open_fd(const char *name, int fd);
/* Reads @size bytes at @data, which must outlive the input. */
struct input *input_open_memory(const char *name, const void *data, size_t size);
void input_close(struct input *input);

/* For messages: the path, or "standard input". */
const char *input_name(const struct input *input);

/*
 * Points @data at the next bytes without taking them, and returns how many there are: at least
 * @wanted unless the stream ends first, and usually more. They stay valid until the next peek or
 * read. The buffer grows to @wanted, so check a size from a file first. Returns -1 after reporting.
 */
ssize_t input_peek(struct input *input, size_t wanted, const u8 **data);
/* Takes @size of the bytes that the last peek offered. */
void input_skip(struct input *input, size_t size);
/* Returns @size, less at the end of the stream, or -1 after reporting. */
ssize_t input_read(struct input *input, void *buffer, size_t size);

/* How many bytes have been taken. */
u64 input_offset(const struct input *input);
/* -1 unless it is a plain file that can seek, or memory, with no wrapper. */
s64 input_size(const struct input *input);
/* Only if it has a size. The next byte is then the one at @offset, as input_offset() counts. */
int input_seek(struct input *input, u64 offset);
/* How much of the file under all wrappers has been fetched, from 0 to 1; or -1 for a pipe. */
double input_progress(const struct input *input);
/* Whether a wrapper ended in the middle. That ends the stream, with a warning. */
bool input_cut_short(const struct input *input);
/* Then it cannot be read, and input_as_file() gives the folder. */
bool input_is_folder(const struct input *input);
/* Fails if @size bytes are more than may be made of this file. Layers are checked by themselves. */
int input_check_growth(const struct input *input, u64 size);

/*
 * For a library or a program that must seek: returns a new descriptor, at offset 0, of a regular
 * file with the whole stream, which is a temporary copy if need be. Nothing may have been taken.
 */
int input_as_file(struct input *input);

/*
 * For reading twice: returns an input that will yield the same bytes as @input, once that has been
 * read. Call it before the first peek. What comes from a pipe is kept in a temporary file.
 */
struct input *input_twin(struct input *input);

#endif
