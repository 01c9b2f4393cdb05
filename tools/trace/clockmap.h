/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One monotonic, piecewise-linear map from the module's ticks to CLOCK_MONOTONIC, for all CPUs. A
 * scale of its own for each block or CPU would reorder events.
 */
#ifndef TRACE_CLOCKMAP_H
#define TRACE_CLOCKMAP_H

#include "base/array.h"
#include "uapi/ring.h"

struct clockmap {
	ARRAY(struct schedmon_clock) pairs;	/* in order, of both clocks */
};

/* The map is one straight line for the ticks from @first to @last of an epoch. */
struct clock_line {
	u64 first, last;
	u64 first_ns;
	u64 tick_ns_q32;	/* nanoseconds in a tick, times 2^32 */
};

/* Leaves @pair out if it contradicts its neighbours, or is within @spacing_ns of one. */
void clockmap_add(struct clockmap *map, const struct schedmon_clock *pair, u64 spacing_ns);
bool clockmap_has_epoch(const struct clockmap *map, u32 epoch);
/* Keeps the newest pair at or before @ns, and all later ones. */
void clockmap_forget(struct clockmap *map, u64 ns);
/* @epoch must have a pair. Beyond its first and last, the line has the nominal rate. */
struct clock_line clockmap_line(const struct clockmap *map, u32 epoch, u64 ticks);
void clockmap_free(struct clockmap *map);

static inline u64 clock_line_ns(const struct clock_line *line, u64 ticks)
{
	return line->first_ns + (u64)((__uint128_t)(ticks - line->first) * line->tick_ns_q32 >> 32);
}

static inline u64 clockmap_ns(const struct clockmap *map, u32 epoch, u64 ticks)
{
	struct clock_line line = clockmap_line(map, epoch, ticks);

	return clock_line_ns(&line, ticks);
}

/* Orders two moments by the module's clock alone. */
static inline int clock_compare(const struct schedmon_clock *a, const struct schedmon_clock *b)
{
	return compare_numbers(a->epoch, b->epoch) ?: compare_numbers(a->ticks, b->ticks);
}

#endif
