/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sorts any number of tracepoints by time, in bounded memory. Equal times keep their order. Those
 * beyond one window go to a temporary file in sorted runs, which are then merged.
 */
#ifndef IMPORT_SORTER_H
#define IMPORT_SORTER_H

#include "base/array.h"
#include "import/packed.h"
#include "trace/merge.h"

#define SORTER_WINDOW	65536
/* How many points of each run are in memory. */
#define SORTER_BLOCK	512

/* Points of the file, by their index. */
struct sorted_run {
	u64 next, end;
	u64 next_ns;		/* none from @next on is earlier */
};

/* Starts as all zeroes, but for @name. */
struct sorter {
	const char *name;	/* of the trace, for messages */
	struct packer packer;
	ARRAY(struct packed_point) window;
	bool unsorted;
	int fd;			/* valid if @nr_written */
	u64 nr_written, last_written_ns;
	ARRAY(struct sorted_run) runs;
	struct merge *merge;
	ARRAY(struct tracepoint) batch;
};

void sorter_add(struct sorter *sorter, const struct tracepoint *point);
/* Call after adding a few. Returns 0, or -1 after reporting. */
int sorter_make_room(struct sorter *sorter);
/* Once all have been added. As a source's read(), but the caller may change the points. */
int sorter_read(struct sorter *sorter, struct tracepoint **points);
void sorter_free(struct sorter *sorter);

#endif
