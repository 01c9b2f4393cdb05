/* SPDX-License-Identifier: GPL-2.0-only */
/* Figures as people read them. The text of a *_text() macro lasts to the end of its block. */
#ifndef BASE_UNITS_H
#define BASE_UNITS_H

#include <string.h>

#include "base/types.h"

#define UNIT_TEXT_SIZE	32

/* Three figures, and seconds to the hundredth: "0", "870 ns", "4.02 ms", "71.9 ms", "13.38 s". */
#define duration_text(ns)	format_duration((char [UNIT_TEXT_SIZE]) {}, ns)
/* Of a setting rather than a measurement, so with no trailing zeros: "10 ms", "1.5 s". */
#define round_text(ns)		format_round((char [UNIT_TEXT_SIZE]) {}, ns)
/* "512 B", "1.50 MiB" */
#define size_text(bytes)	format_size((char [UNIT_TEXT_SIZE]) {}, bytes)
/* "1234567" */
#define number_text(number)	format_number((char [UNIT_TEXT_SIZE]) {}, number)
/* "1,234,567" */
#define count_text(count)	format_count((char [UNIT_TEXT_SIZE]) {}, count)
/* Of a fraction, which never looks like none or all unless it is: "0%", "0.012%", "74.3%". */
#define share_text(fraction)	format_share((char [UNIT_TEXT_SIZE]) {}, fraction)
/* Seconds with 1 to 9 @decimals, cut and not rounded: "4.581". */
#define seconds_text(ns, decimals) format_seconds((char [UNIT_TEXT_SIZE]) {}, ns, decimals)

/* The ending of a plural. */
static inline const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

extern const u64 powers_of_ten[];
extern const char digit_pairs[];	/* from "00" to "99" */

static inline size_t count_digits(u64 value)
{
	/* A bit is 0.301 of a digit, so this is right or one short. */
	size_t length = (64 - __builtin_clzll(value | 1)) * 301 / 1000;

	return length + ((value | 1) >= powers_of_ten[length]);
}

/* Writes the last @length decimal digits of @value, and no NUL. Returns where they end. */
static inline char *write_digits(char *text, u64 value, size_t length)
{
	size_t left = length;

	for (; left >= 2; left -= 2, value /= 100)
		memcpy(text + left - 2, &digit_pairs[value % 100 * 2], 2);
	if (left)
		*text = '0' + value % 10;
	return text + length;
}

char *format_duration(char text[UNIT_TEXT_SIZE], u64 ns);
char *format_round(char text[UNIT_TEXT_SIZE], u64 ns);
char *format_size(char text[UNIT_TEXT_SIZE], u64 bytes);
char *format_number(char text[UNIT_TEXT_SIZE], u64 number);
char *format_count(char text[UNIT_TEXT_SIZE], u64 count);
char *format_share(char text[UNIT_TEXT_SIZE], double fraction);
char *format_seconds(char text[UNIT_TEXT_SIZE], u64 ns, int decimals);

#endif
