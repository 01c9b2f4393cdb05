/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Comments in exported ftrace text, which hold what the kernel's lines cannot say. Other tools skip
 * them. Each is the mark, a word, and KEY=VALUE for each member that differs from the usual:
 *
 *	# schedmon: trace version=1 has=127 kernel=6.12.0	the first
 *	# schedmon: with state=2				more about the next line's event
 *	# schedmon: throttle time_ns=1500 cpu=1 id=42		an event that has no line
 *	# schedmon: probe name=sched_switch cpu=0 calls=9
 *	# schedmon: end probe_ns=810				the last
 *
 * A reader skips keys that it does not know.
 */
#ifndef IMPORT_TEXT_ANNOTATION_H
#define IMPORT_TEXT_ANNOTATION_H

#include <stdio.h>

#include "import/text/span.h"
#include "trace/arena.h"
#include "trace/source.h"

#define ANNOTATION_MARK		"# schedmon: "
#define ANNOTATION_FIRST	ANNOTATION_MARK "trace version=1"
#define ANNOTATION_WITH		ANNOTATION_MARK "with"
#define ANNOTATION_PROBE	ANNOTATION_MARK "probe"
#define ANNOTATION_LAST		ANNOTATION_MARK "end"

void annotate_start(FILE *file, const struct trace_info *info);
void annotate_end(FILE *file, const struct trace_info *info);
/* @line is what the next line says of @event, or NULL if there will be none. */
void annotate_event(FILE *file, const struct event *event, const struct event *line);

/*
 * Each takes what follows its word, or the mark for a whole event, and returns false if that is
 * wrong. Either way, the caller frees the strings that it has set. Details go in @arena.
 */
bool annotation_parse_info(struct span text, struct trace_info *info);
bool annotation_parse_probe(struct span text, struct probe_cost *cost);
bool annotation_parse_with(struct span text, struct event *event, struct arena *arena);
bool annotation_parse_event(struct span text, struct event *event, struct arena *arena);

#endif
