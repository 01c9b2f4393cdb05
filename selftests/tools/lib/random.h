/* SPDX-License-Identifier: GPL-2.0-only */
/* Seeded random numbers, the same on every machine: SplitMix64. Any state is a good seed. */
#ifndef LIB_RANDOM_H
#define LIB_RANDOM_H

#include "base/types.h"

static inline u64 random_u64(u64 *state)
{
	u64 value = *state += 0x9e3779b97f4a7c15ULL;

	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9ULL;
	value = (value ^ value >> 27) * 0x94d049bb133111ebULL;
	return value ^ value >> 31;
}

static inline u64 random_below(u64 *state, u64 limit)
{
	return random_u64(state) % limit;
}

#endif
