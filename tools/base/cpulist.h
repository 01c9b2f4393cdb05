/* SPDX-License-Identifier: GPL-2.0-only */
/* Sets of CPUs, and the kernel's way of writing them: "0-3,8". */
#ifndef BASE_CPULIST_H
#define BASE_CPULIST_H

#include "base/types.h"

#define CPULIST_BITS	8192

struct cpulist {
	u64 words[CPULIST_BITS / 64];
};

static inline bool cpulist_has(const struct cpulist *list, u32 cpu)
{
	return cpu < CPULIST_BITS && list->words[cpu / 64] >> cpu % 64 & 1;
}

static inline void cpulist_add(struct cpulist *list, u32 cpu)
{
	list->words[cpu / 64] |= 1ULL << cpu % 64;
}

/* Adds the CPUs in @text to @list. Fails as the functions of base/parse.h do. */
int parse_cpulist(const char *what, const char *text, struct cpulist *list);

/* The caller frees the result. */
char *format_cpulist(const u64 *words, size_t nr_words);

#endif
