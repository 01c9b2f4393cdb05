/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The source that all importers share. It reads the whole file before it gives an event, so that it
 * can sort by time, move each loss back to where it began, and learn the kernel's dialect.
 */
#ifndef IMPORT_IMPORT_H
#define IMPORT_IMPORT_H

#include "import/sorter.h"
#include "import/translate.h"
#include "trace/source.h"

/* Of a tracer: its main one, which is number 0, and its instances. */
#define IMPORT_MAX_BUFFERS	64

/* Starts as all zeroes, at the head of an allocation that closing the source frees. */
struct import {
	struct source source;
	/* Adds a few tracepoints. Returns 1, 0 at the end, or -1 after reporting. */
	int (*fetch)(struct import *import);
	/* Frees what the importer holds, its input included. */
	void (*release)(struct import *import);
	bool any_order;			/* even the events of one CPU may come in any order */
	bool has_scheduling;		/* some tracepoint was of a kind that is read */
	u64 nr_points, start_ns, end_ns;	/* without those that were out of order */

	/* The rest is private. */
	struct buffer_tally *buffers[IMPORT_MAX_BUFFERS];
	u32 nr_buffers, nr_cpus;
	bool fetched;
	u64 nr_sorted;
	struct sorter sorter;
	struct tracepoint *next, *end;	/* sorted, and not yet translated */
	struct translator translator;
};

void import_init(struct import *import, const char *name, const char *format);

/* In the file's order. Its CPU and its buffer must be within the limits. */
void import_add(struct import *import, const struct tracepoint *point);
/*
 * @cpu lost @events, or an unknown number if that is 0, after the last that was added for it.
 * Returns the time of that.
 */
u64 import_add_loss(struct import *import, u8 buffer, u16 cpu, u64 events);
/* The same, after @time_ns; if that is 0, before its first event. */
void import_add_loss_at(struct import *import, u16 cpu, u64 events, u64 time_ns);
/* On which the task that last left the CPU of @at did so. @user may be NULL. */
void import_add_stack(struct import *import, const struct tracepoint *at,
		      const struct frames *kernel, const struct frames *user);
/* The trace covers @time_ns, though nothing happened then. */
void import_add_tick(struct import *import, u64 time_ns);

#endif
