/* SPDX-License-Identifier: GPL-2.0-only */
/* What a trace.dat says of its buffers in its options, which libtracecmd keeps to itself. */
#ifndef IMPORT_TRACEDAT_OPTIONS_H
#define IMPORT_TRACEDAT_OPTIONS_H

#include <stdio.h>

#include "base/array.h"

struct dropped_events {
	u32 cpu;
	u64 count;
};

struct tracedat_buffer {
	char *name;		/* empty for the main one */
	char clock[32];		/* empty if not known */
	/* What a full ring turned away, as it does if it may not overwrite. No record marks it. */
	ARRAY(struct dropped_events) dropped;
};

struct tracedat_options {
	ARRAY(struct tracedat_buffer) buffers;
	bool converts_tsc;	/* the library turns the counter into nanoseconds */
};

/* Reads as far as the file makes sense. Nothing is freed: this is for a child process. */
void tracedat_read_options(FILE *file, struct tracedat_options *options);
/* Adds the buffer if need be, which moves the others. */
struct tracedat_buffer *tracedat_buffer(struct tracedat_options *options, const char *name);

#endif
