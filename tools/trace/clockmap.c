// SPDX-License-Identifier: GPL-2.0-only
#include "trace/clockmap.h"

/* How many pairs are no later than @moment. */
static size_t pairs_up_to(const struct clockmap *map, const struct schedmon_clock *moment)
{
	size_t low = 0, high = map->pairs.nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (clock_compare(&map->pairs.items[middle], moment) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static const struct schedmon_clock *pair_of(const struct clockmap *map, size_t index, u32 epoch)
{
	return index < map->pairs.nr && map->pairs.items[index].epoch == epoch ?
	       &map->pairs.items[index] : NULL;
}

void clockmap_add(struct clockmap *map, const struct schedmon_clock *pair, u64 spacing_ns)
{
	size_t at = pairs_up_to(map, pair);
	const struct schedmon_clock *before = pair_of(map, at - 1, pair->epoch);
	const struct schedmon_clock *after = pair_of(map, at, pair->epoch);

	if (before && (before->ticks == pair->ticks || before->ns + spacing_ns > pair->ns))
		return;
	if (after && pair->ns + spacing_ns > after->ns)
		return;
	array_add(&map->pairs);
	memmove(map->pairs.items + at + 1, map->pairs.items + at,
		(map->pairs.nr - 1 - at) * sizeof(*pair));
	map->pairs.items[at] = *pair;
}

bool clockmap_has_epoch(const struct clockmap *map, u32 epoch)
{
	struct schedmon_clock end = { .epoch = epoch, .ticks = U64_MAX };

	return pair_of(map, pairs_up_to(map, &end) - 1, epoch);
}

void clockmap_forget(struct clockmap *map, u64 ns)
{
	size_t old = 0;

	while (old + 1 < map->pairs.nr && map->pairs.items[old + 1].ns <= ns)
		old++;
	if (!old)
		return;
	map->pairs.nr -= old;
	memmove(map->pairs.items, map->pairs.items + old,
		map->pairs.nr * sizeof(*map->pairs.items));
}

/* Rounded down, so that a line never overtakes the next one. */
static u64 rate_q32(u64 ns, u64 ticks)
{
	return ((__uint128_t)ns << 32) / max(ticks, 1ULL);
}

/* The line that ends at an epoch's first pair. It starts where one of the clocks was 0. */
static struct clock_line line_before(const struct schedmon_clock *pair, u64 ticks)
{
	struct clock_line line = { .tick_ns_q32 = rate_q32(NSEC_PER_MSEC, pair->khz) };
	__uint128_t span = ((__uint128_t)pair->ns << 32) / line.tick_ns_q32;

	line.first = pair->ticks - (u64)min(span, (__uint128_t)pair->ticks);
	if (ticks < line.first)
		return (struct clock_line){ .last = line.first - 1 };
	line.last = pair->ticks - 1;
	line.first_ns = pair->ns - clock_line_ns(&line, pair->ticks);
	return line;
}

struct clock_line clockmap_line(const struct clockmap *map, u32 epoch, u64 ticks)
{
	struct schedmon_clock moment = { .epoch = epoch, .ticks = ticks };
	size_t at = pairs_up_to(map, &moment);
	const struct schedmon_clock *before = pair_of(map, at - 1, epoch);
	const struct schedmon_clock *after = pair_of(map, at, epoch);

	if (!before)
		return line_before(after, ticks);
	return (struct clock_line){
		.first = before->ticks,
		.last = after ? after->ticks - 1 : U64_MAX,
		.first_ns = before->ns,
		.tick_ns_q32 = after ? rate_q32(after->ns - before->ns,
						after->ticks - before->ticks) :
				       rate_q32(NSEC_PER_MSEC, before->khz),
	};
}

void clockmap_free(struct clockmap *map)
{
	array_free(&map->pairs);
}
