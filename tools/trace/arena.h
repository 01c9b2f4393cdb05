/* SPDX-License-Identifier: GPL-2.0-only */
/* Memory that is freed all at once: the details of one batch of events. */
#ifndef TRACE_ARENA_H
#define TRACE_ARENA_H

#include "base/types.h"

/* All zeroes is an empty one. */
struct arena {
	struct arena_block *last;
};

/* Zeroed, and aligned to 8 bytes. It does not move. */
void *arena_alloc(struct arena *arena, size_t size);
void *arena_copy(struct arena *arena, const void *data, size_t size);
/* Leaves it empty. */
void arena_free(struct arena *arena);

#endif
