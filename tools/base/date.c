// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/date.h"
#include "base/error.h"

#define DIGITS		"0123456789"
#define SECOND		((s64)NSEC_PER_SEC)
/* Seconds since the epoch have had 9 digits since 1973, and will have 10 until 2286. */
#define LEAST_DIGITS	9
#define MOST_DIGITS	10
/* Nanoseconds since the epoch overflow in 2262. */
#define LAST_SECOND	9000000000LL

/* For strptime(). The first that fits is taken. */
static const struct layout {
	const char *format;
	bool has_year, has_day;
} layouts[] = {
	{ "%Y-%m-%dT%H:%M", true, true }, { "%Y-%m-%d %H:%M", true, true },
	{ "%Y/%m/%d %H:%M", true, true }, { "%Y%m%dT%H%M", true, true },
	{ "%d/%b/%Y:%H:%M", true, true }, { "%b %d %H:%M", false, true }, { "%H:%M" },
};

/* A number with no unit, of which date(1) has taught people to put an @ in front. */
static const char *epoch_digits(const char *text)
{
	text += *text == '@';
	if (strspn(text, DIGITS) < LEAST_DIGITS)
		return NULL;
	return text[strspn(text, DIGITS ".")] ? NULL : text;
}

bool looks_like_date(const char *text)
{
	return epoch_digits(text) || strchr(text, ':') ||
	       (isdigit((u8)*text) && strpbrk(text, "T-/"));
}

static const char *take_fraction(const char *text, struct date *date)
{
	for (; isdigit((u8)*text); text++) {
		date->fraction_ns += date->precision_ns / 10 * (*text - '0');
		date->precision_ns = date->precision_ns / 10 ?: 1;
	}
	return text;
}

/* Three, six or nine digits more than seconds have are milli-, micro- or nanoseconds. */
static bool parse_epoch(const char *text, struct date *date)
{
	size_t nr_digits = strspn(text, DIGITS);
	time_t seconds = 0;

	for (size_t i = 0; i < min(nr_digits, (size_t)MOST_DIGITS); i++)
		seconds = 10 * seconds + *text++ - '0';
	if (nr_digits > MOST_DIGITS && (nr_digits - MOST_DIGITS) % 3)
		return false;
	text = take_fraction(text, date);
	text = take_fraction(text + (*text == '.'), date);
	date->has_year = true;
	date->has_day = true;
	date->has_zone = true;
	return !*text && gmtime_r(&seconds, &date->fields);
}

static bool parse_zone(const char *text, struct date *date)
{
	struct tm zone = {};

	text += *text == ' ';
	tzset();
	date->has_zone = true;
	if (!strcmp(text, "UTC") || !strcmp(text, "GMT") || !strcmp(text, "z"))
		return true;
	if (!*text || !strcmp(text, tzname[0]) || !strcmp(text, tzname[1])) {
		date->has_zone = false;
		return true;
	}
	text = strptime(text, "%z", &zone);
	date->zone_s = zone.tm_gmtoff;
	return text && !*text;
}

static bool parse_layout(const char *text, const struct layout *layout, struct date *date)
{
	struct tm normal;

	/* A leap year, for a day that is written with none. */
	date->fields = (struct tm){ .tm_year = 100, .tm_mday = 1 };
	date->has_year = layout->has_year;
	date->has_day = layout->has_day;
	text = strptime(text, layout->format, &date->fields);
	if (text && (*text == ':' || isdigit((u8)*text))) {
		text = strptime(text + (*text == ':'), "%S", &date->fields);
		if (text && (*text == '.' || *text == ','))
			text = take_fraction(text + 1, date);
	} else if (text) {
		date->precision_ns = 60 * SECOND;
	}
	normal = date->fields;
	timegm(&normal);
	return text && normal.tm_mon == date->fields.tm_mon && parse_zone(text, date);
}

int parse_date(const char *what, const char *text, struct date *date)
{
	const struct date blank = { text, .precision_ns = SECOND };

	*date = blank;
	if (epoch_digits(text) && parse_epoch(epoch_digits(text), date))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		*date = blank;
		if (parse_layout(text, &layouts[i], date))
			return 0;
	}
	return pr_err("%s: '%s' is not a time, such as 14:02:11.25, 2025-03-30T14:02:11+02:00 or "
		      "1743336131.25", what, text);
}

/* @summer chooses between the two local times that are alike when the clocks go back. */
static bool to_moment(const struct date *date, struct tm fields, bool summer, s64 *ns)
{
	time_t seconds;

	fields.tm_isdst = summer;
	seconds = date->has_zone ? timegm(&fields) - date->zone_s : mktime(&fields);
	*ns = min(max((s64)seconds, 0LL), LAST_SECOND) * SECOND + date->fraction_ns;
	return date->has_zone || fields.tm_isdst == summer;
}

s64 date_resolve(const struct date *date, s64 earliest_ns)
{
	time_t earliest = earliest_ns / SECOND;
	s64 best_ns = 0, ns;
	struct tm near;

	gmtime_r(&earliest, &near);
	/* In order of time: what is left out, from just before @near's to just after. */
	for (int step = -1; step <= 2; step++) {
		struct tm fields = date->fields;

		if (!date->has_year)
			fields.tm_year = near.tm_year + (date->has_day ? step : 0);
		if (!date->has_day) {
			fields.tm_mon = near.tm_mon;
			fields.tm_mday = near.tm_mday + step;
		}
		for (int summer = 1; summer >= 0; summer--) {
			if (to_moment(date, fields, summer, &ns) && best_ns < earliest_ns)
				best_ns = ns;
		}
	}
	return best_ns;
}

char *format_date(char text[DATE_TEXT_SIZE], s64 ns)
{
	time_t seconds = max(ns, 0LL) / SECOND;
	struct tm fields;
	size_t length;
	int minutes;

	tzset();
	localtime_r(&seconds, &fields);
	minutes = fields.tm_gmtoff / 60;
	length = strftime(text, DATE_TEXT_SIZE, "%FT%T", &fields);
	snprintf(text + length, DATE_TEXT_SIZE - length, ".%06lld%c%02d:%02d",
		 max(ns, 0LL) % SECOND / 1000, minutes < 0 ? '-' : '+', abs(minutes) / 60,
		 abs(minutes) % 60);
	return text;
}

/* The narrowest of a few readings, since any one of them can be interrupted. */
s64 wall_clock_offset_ns(void)
{
	u64 narrowest_ns = U64_MAX;
	s64 offset_ns = 0;

	for (int i = 0; i < 3; i++) {
		u64 before_ns = clock_ns(CLOCK_MONOTONIC), wall_ns = clock_ns(CLOCK_REALTIME);
		u64 width_ns = clock_ns(CLOCK_MONOTONIC) - before_ns;

		if (width_ns < narrowest_ns)
			offset_ns = wall_ns - before_ns - width_ns / 2;
		narrowest_ns = min(narrowest_ns, width_ns);
	}
	return offset_ns;
}
