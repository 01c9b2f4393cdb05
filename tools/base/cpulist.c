// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/cpulist.h"
#include "base/error.h"

static bool take_cpu(const char **cursor, unsigned long *cpu)
{
	char *end;

	if (!isdigit((u8)(*cursor)[0]))
		return false;
	*cpu = strtoul(*cursor, &end, 10);
	*cursor = end;
	return true;
}

int parse_cpulist(const char *what, const char *text, struct cpulist *list)
{
	const char *cursor = text;
	unsigned long first, last;

	while (take_cpu(&cursor, &first)) {
		last = first;
		if (*cursor == '-') {
			cursor++;
			if (!take_cpu(&cursor, &last) || last < first)
				break;
		}
		if (last >= CPULIST_BITS)
			return pr_err("%s: '%s' goes beyond the highest CPU, %d", what, text,
				      CPULIST_BITS - 1);
		while (first <= last)
			cpulist_add(list, first++);
		if (!*cursor)
			return 0;
		if (*cursor++ != ',')
			break;
	}
	return pr_err("%s: '%s' is not a list of CPUs, such as 0-3,8", what, text);
}

char *format_cpulist(const u64 *words, size_t nr_words)
{
	size_t size, first = 0;
	bool in_range = false;
	char *text;
	FILE *file = xcheck(open_memstream(&text, &size));

	for (size_t cpu = 0; cpu <= 64 * nr_words; cpu++) {
		bool set = cpu < 64 * nr_words && words[cpu / 64] >> cpu % 64 & 1;

		if (set && !in_range) {
			fprintf(file, "%s%zu", ftell(file) ? "," : "", cpu);
			first = cpu;
		} else if (!set && in_range && cpu - 1 > first) {
			fprintf(file, "-%zu", cpu - 1);
		}
		in_range = set;
	}
	if (fclose(file))
		out_of_memory();
	return text;
}
