// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "base/units.h"

static char *three_figures(char *text, double value, const char *unit)
{
	snprintf(text, UNIT_TEXT_SIZE, "%.*f %s", value < 9.995 ? 2 : value < 99.95, value, unit);
	return text;
}

char *format_duration(char text[UNIT_TEXT_SIZE], u64 ns)
{
	if (ns < 1000)
		snprintf(text, UNIT_TEXT_SIZE, "%llu%s", ns, ns ? " ns" : "");
	else if (ns < 999500)
		three_figures(text, ns / 1e3, "us");
	else if (ns < 999500000)
		three_figures(text, ns / 1e6, "ms");
	else
		snprintf(text, UNIT_TEXT_SIZE, "%.*f s", ns < 1000 * NSEC_PER_SEC ? 2 : 0,
			 ns / 1e9);
	return text;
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
	static const char *const units[] = { "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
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

char *format_count(char text[UNIT_TEXT_SIZE], u64 count)
{
	char digits[UNIT_TEXT_SIZE], *out = text;
	int length = snprintf(digits, sizeof(digits), "%llu", count);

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
	int length = snprintf(text, UNIT_TEXT_SIZE, "%llu.%09llu", ns / NSEC_PER_SEC,
			      ns % NSEC_PER_SEC);

	text[length - 9 + decimals] = '\0';
	return text;
}
