// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "base/alloc.h"
#include "trace/arena.h"

/* malloc() would map a larger block anew each time, and each of its pages would fault. */
#define MOST_WORDS	((size_t)4096)

struct arena_block {
	struct arena_block *before;
	size_t used, size;	/* in words */
	u64 words[];
};

void *arena_alloc(struct arena *arena, size_t size)
{
	struct arena_block *block = arena->last;
	size_t nr_words = DIV_ROUND_UP(size, sizeof(u64));

	if (!block || block->used + nr_words > block->size) {
		size_t room = max(nr_words, block ? min(2 * block->size, MOST_WORDS) : 0);

		block = xzalloc(sizeof(*block) + room * sizeof(u64));
		block->before = arena->last;
		block->size = room;
		arena->last = block;
	}
	block->used += nr_words;
	return block->words + block->used - nr_words;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	return memcpy(arena_alloc(arena, size), data, size);
}

void arena_free(struct arena *arena)
{
	while (arena->last) {
		struct arena_block *block = arena->last;

		arena->last = block->before;
		free(block);
	}
}
