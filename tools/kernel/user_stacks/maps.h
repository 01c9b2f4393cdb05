/* SPDX-License-Identifier: GPL-2.0-only */
/* The executable mappings of every process, as they change, so that they outlast the process. */
#ifndef KERNEL_USER_STACKS_MAPS_H
#define KERNEL_USER_STACKS_MAPS_H

#include "base/array.h"
#include "base/map.h"

struct mapping {
	u64 start, end, offset;
	char *path;
	bool of_file;
	u8 build_id_size, build_id[20];	/* of that file, if it is known */
};

struct process_maps {
	u32 pid;
	u64 generation;			/* changes with any mapping; unique to a process */
	u64 exited_ns;			/* when its first thread did; or 0 */
	ARRAY(struct mapping) mappings;
};

/* All zeroes can be freed. */
struct maps {
	struct map processes;		/* by pid, in this process's namespace */
	ARRAY(struct perf_ring) rings;
	ARRAY(struct map_change) changes;	/* not yet applied, in order of time */
	size_t nr_applied;
	u64 last_generation;
	bool lost;			/* changes are missing, so /proc must be read again */
};

int maps_start(struct maps *maps);
/* Fetches the changes so far, and forgets processes that were gone well before @now_ns. */
void maps_fetch(struct maps *maps, u64 now_ns);
/* Applies the changes up to @time_ns, on the monotonic clock. */
void maps_advance(struct maps *maps, u64 time_ns);
void maps_free(struct maps *maps);

/* Opens a regular file as @process sees it or, once that is gone, as this one does. Or gives -1. */
int maps_open(const struct process_maps *process, const char *path);

#endif
