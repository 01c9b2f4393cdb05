/* SPDX-License-Identifier: GPL-2.0-only */
/* All that one line says by itself. This depends on no other line, so any thread can do it. */
#ifndef IMPORT_TEXT_PARSE_H
#define IMPORT_TEXT_PARSE_H

#include "import/text/header.h"

/* How far beyond a line's end text_parse_quickly() may look. */
#define QUICK_SLACK	64

struct parsed_line {
	struct span line;
	bool has_header;		/* otherwise the rest is not set */
	bool has_fields;		/* of its @kind, which are then in @point */
	const struct tracepoint_kind *kind;
	struct text_header header;
	struct tracepoint point;
};

/* Each takes parsed->line. */
void text_parse_line(struct parsed_line *parsed);
/*
 * The same result, sooner if the line is just as tracefs prints it. It must hold no NUL, and be
 * followed by a CR or a newline and then QUICK_SLACK bytes.
 */
void text_parse_quickly(struct parsed_line *parsed);

/* From the name in its header, which is left to the caller if it is wider than NAME_COLUMNS. */
void text_name_waker(struct tracepoint *point, struct span comm);

#endif
