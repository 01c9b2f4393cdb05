// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/units.h"

const u64 powers_of_ten[] = {
	1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
	1e17, 1e18, 1e19,
};

#define TEN(d)	d "0" d "1" d "2" d "3" d "4" d "5" d "6" d "7" d "8" d "9"

const char digit_pairs[] = TEN("0") TEN("1") TEN("2") TEN("3") TEN("4")
			   TEN("5") TEN("6") TEN("7") TEN("8") TEN("9");

/* As "%.*f" and then @unit. A long double holds the product exactly, so both round alike. */
static char *format_fixed(char *text, double value, int decimals, const char *unit)
{
	u64 scale = powers_of_ten[decimals], scaled = llrintl((long double)value * scale);
	char *end = write_digits(text, scaled / scale, count_digits(scaled / scale));

	if (decimals) {
		*end++ = '.';
		end = write_digits(end, scaled, decimals);
	}
	strcpy(end, unit);
	return text;
}

static char *three_figures(char *text, double value, const char *unit)
{
	return format_fixed(text, value, value < 9.995 ? 2 : value < 99.95, unit);
}

char *format_duration(char text[UNIT_TEXT_SIZE], u64 ns)
{
	if (ns < 1000)
		return format_fixed(text, ns, 0, ns ? " ns" : "");
	if (ns < 999500)
		return three_figures(text, ns / 1e3, " us");
	if (ns < 999500000)
		return three_figures(text, ns / 1e6, " ms");
	return format_fixed(text, ns / 1e9, ns < 1000 * NSEC_PER_SEC ? 2 : 0, " s");
}

char *format_round(char text[UNIT_TEXT_SIZE], u64 ns)
{
	char *unit = strchr(format_duration(text, ns), ' '), *end = unit;

	if (!strchr(text, '.'))
		return text;
	while (end[-1] == '0')
		end--;
	memmove(end - (end[-1] == '.'), unit, strlen(unit) + 1);
	return text;
}

char *format_size(char text[UNIT_TEXT_SIZE], u64 bytes)
{
	static const char *const units[] = { " KiB", " MiB", " GiB", " TiB", " PiB", " EiB" };
	double value = bytes / 1024.0;
	int unit = 0;

	if (bytes < 1024) {
		snprintf(text, UNIT_TEXT_SIZE, "%llu B", bytes);
		return text;
	}
	for (; value >= 1023.5; value /= 1024)
		unit++;
	return three_figures(text, value, units[unit]);
}

char *format_number(char text[UNIT_TEXT_SIZE], u64 number)
{
	*write_digits(text, number, count_digits(number)) = '\0';
	return text;
}

char *format_count(char text[UNIT_TEXT_SIZE], u64 count)
{
	char digits[UNIT_TEXT_SIZE], *out = text;
	int length = strlen(format_number(digits, count));

	for (int i = 0; i <= length; i++) {
		if (i && i < length && (length - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	return text;
}

char *format_share(char text[UNIT_TEXT_SIZE], double fraction)
{
	double percent = 100 * fraction;

	if (percent == 0 || percent == 100)
		snprintf(text, UNIT_TEXT_SIZE, "%.0f%%", percent);
	else if (percent > 0 && percent < 0.001)
		snprintf(text, UNIT_TEXT_SIZE, "<0.001%%");
	else if (percent > 99.9 && percent < 100)
		snprintf(text, UNIT_TEXT_SIZE, "99.9%%");
	else
		snprintf(text, UNIT_TEXT_SIZE, "%.*f%%",
			 percent < 0 || percent >= 1 ? 1 : percent >= 0.1 ? 2 : 3, percent);
	return text;
}

char *format_seconds(char text[UNIT_TEXT_SIZE], u64 ns, int decimals)
{
	char *point = write_digits(text, ns / NSEC_PER_SEC, count_digits(ns / NSEC_PER_SEC));

	*point = '.';
	write_digits(point + 1, ns, 9);
	point[1 + decimals] = '\0';
	return text;
}
