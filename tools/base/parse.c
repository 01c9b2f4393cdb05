// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/parse.h"

#define DIGITS	"0123456789"

struct unit {
	const char *name;
	u64 scale;
};

static const struct unit duration_units[] = {
	{ "ns", 1 }, { "us", NSEC_PER_USEC }, { "µs", NSEC_PER_USEC }, { "ms", NSEC_PER_MSEC },
	{ "s", NSEC_PER_SEC }, { "m", 60 * NSEC_PER_SEC }, { "min", 60 * NSEC_PER_SEC },
	{ "h", 3600 * NSEC_PER_SEC }, {}
};

static bool is_digits(const char *text)
{
	return *text && !text[strspn(text, DIGITS)];
}

int parse_u64(const char *what, const char *text, u64 lowest, u64 highest, u64 *value)
{
	u64 number;

	if (!is_digits(text + (*text == '-')))
		return pr_err("%s: '%s' is not a whole number", what, text);
	errno = 0;
	number = strtoull(text, NULL, 10);
	if (errno || *text == '-' || number < lowest || number > highest)
		return pr_err("%s: %s is out of range (%llu to %llu)", what, text, lowest, highest);
	*value = number;
	return 0;
}

int parse_s64(const char *what, const char *text, s64 lowest, s64 highest, s64 *value)
{
	s64 number;

	if (!is_digits(text + (*text == '-' || *text == '+')))
		return pr_err("%s: '%s' is not a whole number", what, text);
	errno = 0;
	number = strtoll(text, NULL, 10);
	if (errno || number < lowest || number > highest)
		return pr_err("%s: %s is out of range (%lld to %lld)", what, text, lowest, highest);
	*value = number;
	return 0;
}

/* What follows the decimal number that starts @text, and one space; NULL if none starts it. */
static const char *find_unit(const char *text)
{
	const char *end = text + strspn(text, DIGITS);

	if (end[0] == '.' && isdigit((u8)end[1]))
		end += 1 + strspn(end + 1, DIGITS);
	return end == text ? NULL : end + (end[0] == ' ' && end[1]);
}

/* In integers, since a double cannot hold a timestamp to the nanosecond. Rounds down. */
static int scale_decimal(const char *what, const char *text, u64 scale, u64 *value)
{
	size_t nr_whole = strspn(text, DIGITS);
	u64 whole, part = 0;

	if (text[nr_whole] == '.') {
		const char *fraction = text + nr_whole + 1;

		for (size_t i = strspn(fraction, DIGITS); i--;)
			part = (part + (fraction[i] - '0') * scale) / 10;
	}
	whole = strtoull(text, NULL, 10);
	if (whole > (INT64_MAX - part) / scale)
		return pr_err("%s: %s is too large", what, text);
	*value = whole * scale + part;
	return 0;
}

int parse_duration(const char *what, const char *text, u64 *ns)
{
	const char *name = find_unit(text);

	if (name && !*name) {
		if (text[strspn(text, "0.")])
			return pr_err("%s: %s needs a unit: ns, us, ms, s, m or h", what, text);
		*ns = 0;
		return 0;
	}
	for (const struct unit *unit = duration_units; name && unit->name; unit++) {
		if (!strcmp(name, unit->name))
			return scale_decimal(what, text, unit->scale, ns);
	}
	return pr_err("%s: '%s' is not a duration, such as 500us, 5ms or 1.5s", what, text);
}

int parse_size(const char *what, const char *text, u64 *bytes)
{
	static const char prefixes[] = "KMGT";
	const char *name = find_unit(text), *prefix;

	if (name && (!*name || !strcmp(name, "B")))
		return scale_decimal(what, text, 1, bytes);
	prefix = name ? strchr(prefixes, toupper((u8)*name)) : NULL;
	if (prefix && (!name[1] || !strcasecmp(name + 1, "B") || !strcasecmp(name + 1, "iB")))
		return scale_decimal(what, text, 1024ULL << 10 * (prefix - prefixes), bytes);
	return pr_err("%s: '%s' is not a size, such as 512K, 100M or 2G", what, text);
}

int parse_choice(const char *what, const char *text, const char *const *choices)
{
	char list[256] = "";

	for (int i = 0; choices[i]; i++) {
		size_t used = strlen(list);

		if (!strcmp(text, choices[i]))
			return i;
		snprintf(list + used, sizeof(list) - used, "%s%s",
			 !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
	}
	return pr_err("%s: '%s' is not known (choose %s)", what, text, list);
}
