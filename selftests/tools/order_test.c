// SPDX-License-Identifier: GPL-2.0-only
/* The two things that put events in order: the clock map and the merge. */
#include "kselftest_harness.h"
#include "lib/random.h"
#include "trace/clockmap.h"
#include "trace/merge.h"

#define NR_PAIRS	50

static u64 error_midway_ns(const struct clockmap *map, const struct schedmon_clock *a,
			   const struct schedmon_clock *b)
{
	u64 mapped_ns = clockmap_ns(map, a->epoch, (a->ticks + b->ticks) / 2);

	return llabs((s64)(mapped_ns - (a->ns + b->ns) / 2));
}

TEST(the_map_passes_through_its_pairs_and_never_goes_back)
{
	for (u64 seed = 0; seed < 200; seed++) {
		u64 random = seed;
		u64 khz = seed % 2 ? 25000 : 2000000 + random_below(&random, 2000000);
		struct schedmon_clock pair = { 1 << 30, 50 * NSEC_PER_SEC, 1, khz };
		struct schedmon_clock pairs[NR_PAIRS];
		struct clockmap map = {};
		u64 last_ns = 0;

		/* NTP slews the clock by up to 500 ppm. */
		for (int i = 0; i < NR_PAIRS; i++) {
			u64 ticks = 1000 + random_below(&random, 1ULL << 32);

			pair.ticks += ticks;
			pair.ns += ticks * (999500 + random_below(&random, 1000)) / khz;
			pairs[i] = pair;
		}
		for (int i = 0; i < NR_PAIRS; i++)
			clockmap_add(&map, &pairs[i * 7 % NR_PAIRS], 0);

		for (int i = 0; i < NR_PAIRS; i++) {
			ASSERT_EQ(pairs[i].ns, clockmap_ns(&map, 1, pairs[i].ticks));
			for (u64 ticks = pairs[i].ticks - 3; ticks < pairs[i].ticks + 3; ticks++) {
				ASSERT_GE(clockmap_ns(&map, 1, ticks), last_ns);
				last_ns = clockmap_ns(&map, 1, ticks);
			}
			if (i)
				ASSERT_LE(error_midway_ns(&map, &pairs[i - 1], &pairs[i]),
					  2 + NSEC_PER_MSEC / khz);
		}
		clockmap_free(&map);
	}
}

TEST(each_epoch_has_its_own_ticks_and_the_nominal_rate_at_its_ends)
{
	struct clockmap map = {};

	clockmap_add(&map, &(struct schedmon_clock){ 9000, 100000, 1, 2000000 }, 0);
	clockmap_add(&map, &(struct schedmon_clock){ 500, 900000, 2, 1000000 }, 0);
	ASSERT_EQ(99500, clockmap_ns(&map, 1, 8000));
	ASSERT_EQ(100500, clockmap_ns(&map, 1, 10000));
	ASSERT_EQ(899600, clockmap_ns(&map, 2, 100));
	ASSERT_FALSE(clockmap_has_epoch(&map, 3));

	/* A pair that would make time run backwards is left out. */
	clockmap_add(&map, &(struct schedmon_clock){ 9500, 90000, 1, 2000000 }, 0);
	ASSERT_EQ(100500, clockmap_ns(&map, 1, 10000));
	clockmap_free(&map);
}

/* Events of no CPU come first, and a lane keeps its own order, which @tid holds. */
static int compare_events(const void *left, const void *right)
{
	const struct event *a = left, *b = right;

	return compare_numbers(a->time_ns, b->time_ns) ?:
	       compare_numbers((u16)(a->cpu + 1), (u16)(b->cpu + 1)) ?:
	       compare_numbers(a->tid, b->tid);
}

TEST(the_merge_gives_what_a_stable_sort_gives)
{
	static const u32 lane_counts[] = { 1, 2, 3, 7, 64, 1000, MAX_CPUS + 1 };

	for (u64 seed = 0; seed < 28; seed++) {
		u32 nr_lanes = lane_counts[seed % ARRAY_SIZE(lane_counts)];
		u64 random = seed, *clocks = xcalloc(nr_lanes, sizeof(u64)), floor_ns = 0;
		/* Steps of many ties, and steps longer than a key can hold. */
		u64 step_ns = seed / ARRAY_SIZE(lane_counts) == 3 ? 1ULL << 49 : 4;
		ARRAY(struct event) all = {}, merged = {};
		struct merge *merge = merge_new();
		const struct event *events;
		int count;

		for (int round = 0; round < 8; round++) {
			for (int i = 0; i < 1000; i++) {
				u32 lane = random_below(&random, nr_lanes);
				struct event event = { .cpu = lane - 1, .tid = all.nr };

				clocks[lane] = max(clocks[lane], floor_ns) +
					       random_below(&random, step_ns);
				event.time_ns = clocks[lane];
				array_push(&all, event);
				if (i % 10 == 0)
					event.detail = arena_copy(merge_arena(merge, event.cpu),
								  &event.tid, sizeof(u32));
				*merge_reserve(merge, event.cpu, 1) = event;
				merge_commit(merge, event.cpu, 1);
			}
			floor_ns += step_ns;
			while ((count = merge_read(merge, round == 7 ? U64_MAX : floor_ns - 1,
						   &events)))
				for (int i = 0; i < count; i++) {
					const u32 *detail = events[i].detail;

					ASSERT_TRUE(!detail || *detail == events[i].tid);
					array_push(&merged, events[i]);
				}
			ASSERT_EQ(all.nr - merged.nr, merge_pending(merge));
		}

		array_sort(&all, compare_events);
		ASSERT_EQ(all.nr, merged.nr);
		for (size_t i = 0; i < all.nr; i++)
			ASSERT_EQ(all.items[i].tid, merged.items[i].tid) TH_LOG("seed %llu", seed);
		array_free(&all);
		array_free(&merged);
		merge_free(merge);
		free(clocks);
	}
}

TEST_HARNESS_MAIN
