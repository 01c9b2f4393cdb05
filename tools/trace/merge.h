/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Merges the events of many CPUs, each in order, into one order. At equal times, events of no CPU
 * come first, and then the lowest CPU's.
 */
#ifndef TRACE_MERGE_H
#define TRACE_MERGE_H

#include "trace/arena.h"
#include "trace/event.h"

struct merge;

struct merge *merge_new(void);
void merge_free(struct merge *merge);

/*
 * Returns room for @count more events of @cpu, or CPU_UNKNOWN. Fill some of it, and say how much to
 * merge_commit(). Their details go in merge_arena(), and last until the read after theirs.
 */
struct event *merge_reserve(struct merge *merge, u16 cpu, size_t count);
struct arena *merge_arena(struct merge *merge, u16 cpu);
void merge_commit(struct merge *merge, u16 cpu, size_t count);

/* As a source's read(), of the events no later than @limit_ns. They last until any next call. */
int merge_read(struct merge *merge, u64 limit_ns, const struct event **events);

/* Events that have been committed and not read. */
size_t merge_pending(const struct merge *merge);

#endif
