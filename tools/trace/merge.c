// SPDX-License-Identifier: GPL-2.0-only
/*
 * A tournament tree. A lane's time and its rank share one word, so that each match is one minimum
 * and no branch: which CPU comes next is just what a branch predictor cannot learn.
 */
#include "base/array.h"
#include "trace/merge.h"

#define BATCH_EVENTS	2048
#define LONG_ROW	256
#define RANK_BITS	14
#define MAX_SPAN_NS	((U64_MAX >> RANK_BITS) - 1)
#define KEY_NONE	U64_MAX

_Static_assert(MAX_CPUS + 1 <= 1 << RANK_BITS, "each lane needs a rank");

/* Those of the events of one commit. */
struct details {
	struct details *next;
	struct arena arena;
	u64 until;			/* the lane's @nr_committed after it */
};

struct lane {
	ARRAY(struct event) events;
	size_t nr_read;
	u64 nr_committed;		/* ever */
	struct arena filling;
	struct details *oldest, *newest;
};

/* A lane that takes part in one merge_read(). */
struct player {
	const struct event *next, *end;
	struct lane *lane;
};

struct merge {
	ARRAY(struct lane) lanes;	/* for no CPU, and then for each CPU */
	ARRAY(struct player) players;
	ARRAY(u64) tree;
	struct details *spent;		/* needed only by the last batch */
	size_t pending;
	struct event batch[BATCH_EVENTS];
};

struct merge *merge_new(void)
{
	return xzalloc(sizeof(struct merge));
}

static void free_details(struct details **list)
{
	while (*list) {
		struct details *details = *list;

		*list = details->next;
		arena_free(&details->arena);
		free(details);
	}
}

void merge_free(struct merge *merge)
{
	if (!merge)
		return;
	free_details(&merge->spent);
	array_for_each(lane, &merge->lanes) {
		free_details(&lane->oldest);
		arena_free(&lane->filling);
		array_free(&lane->events);
	}
	array_free(&merge->lanes);
	array_free(&merge->players);
	array_free(&merge->tree);
	free(merge);
}

static struct lane *lane_of(struct merge *merge, u16 cpu)
{
	size_t index = cpu == CPU_UNKNOWN ? 0 : cpu + 1;

	while (merge->lanes.nr <= index)
		array_add(&merge->lanes);
	return &merge->lanes.items[index];
}

struct event *merge_reserve(struct merge *merge, u16 cpu, size_t count)
{
	struct lane *lane = lane_of(merge, cpu);
	size_t unread = lane->events.nr - lane->nr_read;

	if (lane->nr_read && lane->nr_read >= unread) {
		memmove(lane->events.items, lane->events.items + lane->nr_read,
			unread * sizeof(struct event));
		lane->events.nr = unread;
		lane->nr_read = 0;
	}
	array_reserve(&lane->events, lane->events.nr + max(count, (size_t)1));
	return lane->events.items + lane->events.nr;
}

struct arena *merge_arena(struct merge *merge, u16 cpu)
{
	return &lane_of(merge, cpu)->filling;
}

void merge_commit(struct merge *merge, u16 cpu, size_t count)
{
	struct lane *lane = lane_of(merge, cpu);
	struct details *details;

	lane->events.nr += count;
	lane->nr_committed += count;
	merge->pending += count;
	if (!lane->filling.last)
		return;
	details = xmalloc(sizeof(*details));
	*details = (struct details){ NULL, lane->filling, lane->nr_committed };
	*(lane->oldest ? &lane->newest->next : &lane->oldest) = details;
	lane->newest = details;
	lane->filling = (struct arena){};
}

size_t merge_pending(const struct merge *merge)
{
	return merge->pending;
}

/* Lists the lanes that have an event by @limit_ns, and returns the earliest time. */
static u64 pick_players(struct merge *merge, u64 limit_ns)
{
	u64 earliest_ns = U64_MAX;

	merge->players.nr = 0;
	array_for_each(lane, &merge->lanes) {
		const struct event *next;

		if (lane->nr_read == lane->events.nr)
			continue;
		next = lane->events.items + lane->nr_read;
		if (next->time_ns > limit_ns)
			continue;
		array_push(&merge->players, { next, lane->events.items + lane->events.nr, lane });
		earliest_ns = min(earliest_ns, next->time_ns);
	}
	return earliest_ns;
}

static inline u64 key_of(const struct player *player, size_t rank, u64 base_ns, u64 span_ns)
{
	u64 offset_ns;

	if (unlikely(player->next == player->end))
		return KEY_NONE;
	offset_ns = player->next->time_ns - base_ns;
	return likely(offset_ns <= span_ns) ? offset_ns << RANK_BITS | rank : KEY_NONE;
}

/* Node n has the children 2n and 2n + 1. Each holds the least key below it. */
static void build_tree(struct merge *merge, u64 base_ns, u64 span_ns)
{
	size_t leaves = merge->players.nr;
	u64 *tree;

	array_reserve(&merge->tree, 2 * leaves);
	tree = merge->tree.items;
	for (size_t rank = 0; rank < leaves; rank++)
		tree[leaves + rank] = key_of(&merge->players.items[rank], rank, base_ns, span_ns);
	for (size_t node = leaves - 1; node; node--)
		tree[node] = min(tree[2 * node], tree[2 * node + 1]);
}

static int play(struct merge *merge, u64 base_ns, u64 span_ns)
{
	struct player *players = merge->players.items;
	size_t leaves = merge->players.nr;
	u64 *tree = merge->tree.items, key = tree[1];
	int count = 0;

	while (count < BATCH_EVENTS && key != KEY_NONE) {
		size_t rank = key & ((1 << RANK_BITS) - 1);
		const struct event *event = players[rank].next++;

		/* With many lanes, the hardware loses track of them. */
		__builtin_prefetch(event + 4);
		merge->batch[count++] = *event;
		key = key_of(&players[rank], rank, base_ns, span_ns);
		for (size_t node = leaves + rank; node > 1; node /= 2) {
			tree[node] = key;
			key = min(key, tree[node ^ 1]);
		}
	}
	return count;
}

/* A long row of one lane's events, with no other's among them, needs no copy. Otherwise 0. */
static int play_alone(struct merge *merge, u64 base_ns, u64 limit_ns, const struct event **events)
{
	struct player *first = NULL;
	const struct event *row;
	size_t nr;

	array_for_each(player, &merge->players) {
		if (player->next->time_ns > base_ns)
			limit_ns = min(limit_ns, player->next->time_ns - 1);
		else if (!first)
			first = player;
		else
			return 0;
	}
	row = first->next;
	nr = count_while(i, min(first->end - row, BATCH_EVENTS), row[i].time_ns <= limit_ns);
	if (nr < LONG_ROW)
		return 0;
	first->next += nr;
	*events = row;
	return nr;
}

static void advance_lane(struct merge *merge, const struct player *player)
{
	struct lane *lane = player->lane;
	u64 nr_taken = lane->nr_committed - (player->end - player->next);

	lane->nr_read = player->next - lane->events.items;
	while (lane->oldest && lane->oldest->until <= nr_taken) {
		struct details *details = lane->oldest;

		lane->oldest = details->next;
		details->next = merge->spent;
		merge->spent = details;
	}
}

int merge_read(struct merge *merge, u64 limit_ns, const struct event **events)
{
	u64 base_ns = pick_players(merge, limit_ns);
	u64 span_ns = min(limit_ns - base_ns, MAX_SPAN_NS);
	int count;

	free_details(&merge->spent);
	if (!merge->players.nr)
		return 0;
	count = play_alone(merge, base_ns, limit_ns, events);
	if (!count) {
		build_tree(merge, base_ns, span_ns);
		count = play(merge, base_ns, span_ns);
		*events = merge->batch;
	}

	array_for_each(player, &merge->players)
		advance_lane(merge, player);
	merge->pending -= count;
	return count;
}
