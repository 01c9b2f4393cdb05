/* SPDX-License-Identifier: GPL-2.0-only */
/* Text that is not NUL-terminated. What takes from a span leaves it alone if it fails. */
#ifndef IMPORT_TEXT_SPAN_H
#define IMPORT_TEXT_SPAN_H

#include <string.h>

#include "base/types.h"

#define SPAN_MAX_DIGITS	19	/* so that a number fits a u64 */
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"

struct span {
	const char *start, *end;
};

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static inline size_t span_size(struct span span)
{
	return span.end - span.start;
}

static inline bool span_starts(struct span span, const char *text)
{
	return span_size(span) >= strlen(text) && !memcmp(span.start, text, strlen(text));
}

static inline bool span_equals(struct span span, const char *text)
{
	return span_size(span) == strlen(text) && span_starts(span, text);
}

static inline bool span_ends(struct span span, const char *text)
{
	return span_size(span) >= strlen(text) &&
	       !memcmp(span.end - strlen(text), text, strlen(text));
}

static inline const char *span_find(struct span span, const char *text)
{
	return memmem(span.start, span_size(span), text, strlen(text));
}

static inline bool span_take(struct span *span, const char *text)
{
	bool found = span_starts(*span, text);

	span->start += found ? strlen(text) : 0;
	return found;
}

static inline bool span_take_last(struct span *span, const char *text)
{
	bool found = span_ends(*span, text);

	span->end -= found ? strlen(text) : 0;
	return found;
}

static inline void span_trim_start(struct span *span)
{
	const char *p = span->start;

	while (p < span->end && is_blank(*p))
		p++;
	span->start = p;
}

static inline void span_trim_end(struct span *span)
{
	const char *p = span->end;

	while (p > span->start && is_blank(p[-1]))
		p--;
	span->end = p;
}

static inline bool span_take_number(struct span *span, u64 *number)
{
	const char *p = span->start;
	u64 value = 0;

	while (p < span->end && is_digit(*p))
		value = value * 10 + (*p++ - '0');
	if (p == span->start || p - span->start > SPAN_MAX_DIGITS)
		return false;
	span->start = p;
	*number = value;
	return true;
}

static inline bool span_take_last_number(struct span *span, u64 *number)
{
	const char *p = span->end;
	u64 value = 0;

	for (u64 unit = 1; p > span->start && is_digit(p[-1]); unit *= 10)
		value += unit * (*--p - '0');
	if (p == span->end || span->end - p > SPAN_MAX_DIGITS)
		return false;
	span->end = p;
	*number = value;
	return true;
}

/* Takes all up to the next blank. */
static inline struct span span_take_word(struct span *span)
{
	struct span word = { span->start, span->start };

	while (word.end < span->end && !is_blank(*word.end))
		word.end++;
	span->start = word.end;
	return word;
}

#endif
