/* SPDX-License-Identifier: GPL-2.0-only */
/* Dates and times of day, as logs write them. A moment is in nanoseconds since the epoch. */
#ifndef BASE_DATE_H
#define BASE_DATE_H

#include <time.h>

#include "base/types.h"

#define DATE_TEXT_SIZE	48

/* What was written, which may leave out the year, the day or the zone. */
struct date {
	const char *text;
	struct tm fields;
	u64 fraction_ns;
	u64 precision_ns;		/* of its last digit */
	bool has_year, has_day, has_zone;
	long zone_s;			/* east of UTC */
};

/* Whether @text is meant as a date, and not as a duration. */
bool looks_like_date(const char *text);

/* As those of base/parse.h. @text must outlive @date. */
int parse_date(const char *what, const char *text, struct date *date);

/*
 * Of the moments that @date can mean, the first from @earliest_ns on, or else the last before that.
 * One with no zone is in the local zone.
 */
s64 date_resolve(const struct date *date, s64 earliest_ns);

/* In the local zone: "2025-03-30T14:02:11.250000+02:00". It lasts to the end of its block. */
#define date_text(ns)	format_date((char [DATE_TEXT_SIZE]) {}, ns)
char *format_date(char text[DATE_TEXT_SIZE], s64 ns);

/* What to add to a time on CLOCK_MONOTONIC, for now, to get a moment. */
s64 wall_clock_offset_ns(void);

#endif
