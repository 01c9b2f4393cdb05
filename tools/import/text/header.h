/* SPDX-License-Identifier: GPL-2.0-only */
/* What tracefs, trace-cmd and perf script print before an event's fields. */
#ifndef IMPORT_TEXT_HEADER_H
#define IMPORT_TEXT_HEADER_H

#include "import/text/span.h"
#include "import/tracepoint.h"

/* Tools pad a task's name to this width. */
#define NAME_COLUMNS	16
#define MAX_HEADER_SIZE	256

struct text_header {
	struct span comm;	/* with its padding */
	struct span event;	/* without its system: "sched_switch", "PERF_RECORD_LOST" */
	struct span fields;
	bool in_ticks;		/* the time is a bare count, of no known unit */
};

/* Returns whether @line starts with a header. If so, sets what it holds in @point too. */
bool text_parse_header(struct span line, struct text_header *header, struct tracepoint *point);
/* Its parts: the flags; a time, from the end of @text, which is not empty; and what follows. */
void text_set_flags(struct tracepoint *point, struct span flags);
bool text_take_time(struct span *text, struct text_header *header, u64 *time_ns);
void text_take_event(struct span text, struct text_header *header);

#endif
