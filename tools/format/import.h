/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The source that all importers share. It reads ahead by a window of tracepoints, in which it
 * merges the CPUs by time, moves each loss back to where it began, and learns the kernel's dialect.
 */
#ifndef FORMAT_IMPORT_H
#define FORMAT_IMPORT_H

#include "base/array.h"
#include "format/translate.h"
#include "trace/source.h"

#define IMPORT_WINDOW	65536

/* Starts as all zeroes, at the head of an allocation that closing the source frees. */
struct import {
	struct source source;
	/* Adds any number of tracepoints. Returns 1, 0 at the end, or -1 after reporting. */
	int (*fetch)(struct import *import);
	/* Frees what the importer holds, its input included. */
	void (*release)(struct import *import);
	bool has_scheduling;		/* some tracepoint was of a kind that is read */

	/* The rest is private. */
	ARRAY(struct tracepoint) window;
	size_t next, ready;		/* these of the window are sorted, and can be translated */
	bool unsorted, ended, warned_of_shift;
	u64 now_ns;			/* of the last that was translated */
	u64 last_ns[MAX_CPUS];		/* of the last that was added */
	struct translator translator;
};

void import_init(struct import *import, const char *name, const char *format);

/* In the file's order. Its CPU must be below MAX_CPUS. */
void import_add(struct import *import, const struct tracepoint *point);
/* @cpu lost @events, or an unknown number if that is 0, after the last that was added for it. */
void import_add_loss(struct import *import, u16 cpu, u64 events);

#endif
