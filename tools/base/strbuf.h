/* SPDX-License-Identifier: GPL-2.0-only */
/* Text that grows, for output too plentiful for printf(). All zeroes is empty. */
#ifndef BASE_STRBUF_H
#define BASE_STRBUF_H

#include <stdio.h>

#include "base/array.h"
#include "base/units.h"

/* It has no NUL at its end until strbuf_text() is called. */
struct strbuf {
	ARRAY(char) bytes;
};

/* Makes it longer by @size bytes, for the caller to fill. */
static inline char *strbuf_extend(struct strbuf *to, size_t size)
{
	array_reserve(&to->bytes, to->bytes.nr + size + 1);
	to->bytes.nr += size;
	return to->bytes.items + to->bytes.nr - size;
}

/* For the quickest writing: the place for up to @size more bytes, and then where they ended. */
static inline char *strbuf_room(struct strbuf *to, size_t size)
{
	array_reserve(&to->bytes, to->bytes.nr + size + 1);
	return to->bytes.items + to->bytes.nr;
}

static inline void strbuf_end_at(struct strbuf *to, const char *end)
{
	to->bytes.nr = end - to->bytes.items;
}

static inline void strbuf_add(struct strbuf *to, const void *bytes, size_t size)
{
	memcpy(strbuf_extend(to, size), bytes, size);
}

static inline void strbuf_char(struct strbuf *to, char c)
{
	*strbuf_extend(to, 1) = c;
}

static inline void strbuf_string(struct strbuf *to, const char *text)
{
	strbuf_add(to, text, strlen(text));
}

/* Adds each of its other arguments. Unrolling lets the compiler measure the constants. */
#define strbuf_strings(to, ...) do {							\
	const char *const strings[] = { __VA_ARGS__ };					\
											\
	_Pragma("GCC unroll 16")							\
	for (size_t string_i = 0; string_i < ARRAY_SIZE(strings); string_i++)		\
		strbuf_string(to, strings[string_i]);					\
} while (0)

/* Adds as many of @fill as bring something of @length up to @width. */
static inline void strbuf_pad(struct strbuf *to, char fill, size_t length, size_t width)
{
	if (length < width)
		memset(strbuf_extend(to, width - length), fill, width - length);
}

/* With @fill before it, to make up @width. */
static inline void strbuf_aligned_u64(struct strbuf *to, u64 value, char fill, size_t width)
{
	size_t length = count_digits(value);

	strbuf_pad(to, fill, length, width);
	write_digits(strbuf_extend(to, length), value, length);
}

static inline void strbuf_u64(struct strbuf *to, u64 value)
{
	strbuf_aligned_u64(to, value, ' ', 0);
}

static inline void strbuf_s64(struct strbuf *to, s64 value)
{
	if (value < 0)
		strbuf_char(to, '-');
	strbuf_u64(to, value < 0 ? -(u64)value : (u64)value);
}

/* Valid until it next changes. */
static inline char *strbuf_text(struct strbuf *from)
{
	*strbuf_extend(from, 0) = '\0';
	return from->bytes.items;
}

static inline void strbuf_clear(struct strbuf *text)
{
	text->bytes.nr = 0;
}

/* Leaves it empty. */
static inline void strbuf_write(struct strbuf *from, FILE *file)
{
	fwrite_unlocked(strbuf_text(from), 1, from->bytes.nr, file);
	strbuf_clear(from);
}

static inline void strbuf_free(struct strbuf *text)
{
	array_free(&text->bytes);
}

#endif
