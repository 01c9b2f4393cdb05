/* SPDX-License-Identifier: GPL-2.0-only */
/* Sorts any number of rows in bounded memory, with a temporary file if there are many. */
#ifndef IO_SPOOL_H
#define IO_SPOOL_H

#include "base/array.h"

/* Each row starts with this, and is sorted by it. Rows with equal keys keep their order. */
struct spool_key {
	u64 first;			/* most often a time */
	u64 second;
};

/* Starts as all zeroes, but for @row_size. */
struct spool {
	size_t row_size;
	bool failed;			/* that has been reported, and no more rows come out */

	char *window;			/* the rows that were added last */
	size_t nr;
	struct spool_sort *sort;	/* the window before, which a thread is writing */
	u64 file_size;
	ARRAY(struct spool_run) runs;	/* each is a window, sorted */
	ARRAY(struct spool_run *) heap;	/* those with rows left, while they are merged */
};

#define SPOOL_WINDOW	65536

void spool_make_room(struct spool *spool);

/* Returns the place for a row, which the caller must fill. */
static inline void *spool_add(struct spool *spool)
{
	if (unlikely(spool->nr % SPOOL_WINDOW == 0))
		spool_make_room(spool);
	return spool->window + spool->nr++ * spool->row_size;
}

/* Once all have been added. Returns 0 if all were kept, or else -1, having reported that. */
int spool_check(struct spool *spool);

/* If so, the rest of the trace is not worth reading. */
bool some_spool_failed(void);

/* Once all have been added: each in turn, valid until the next call, and then NULL. */
const void *spool_next(struct spool *spool);

/* Declares @row. Look at @failed afterwards. The last row leaves the spool empty. */
#define spool_for_each(type, row, spool) for (const typeof(type) *row; (row = spool_next(spool));)

/* Leaves it empty, with @failed as it was. */
void spool_free(struct spool *spool);

#endif
