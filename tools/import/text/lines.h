/* SPDX-License-Identifier: GPL-2.0-only */
/* The lines of a trace, without what may be around them: a BOM, CRs, HTML, a JavaScript string. */
#ifndef IMPORT_TEXT_LINES_H
#define IMPORT_TEXT_LINES_H

#include "base/array.h"
#include "import/text/span.h"
#include "io/input.h"

#define TEXT_MAX_LINE		(1 << 20)
/* How much may come before the first event, of plain text and of a page with its viewer. */
#define TEXT_MAX_PREAMBLE	(16 << 20)
#define TEXT_MAX_MARKUP		(64 << 20)

/* Starts as all zeroes, but for @input. */
struct text_lines {
	struct input *input;
	u64 number;		/* of the last line, from 1 */
	/* The user sets this at an event. It is cleared where a page starts another section. */
	bool in_trace;
	bool in_page;

	/* The rest is private. */
	bool in_markup, in_string, mid_line;
	char newline;		/* CR, if the file starts with lines that end in that alone */
	u64 preamble_size, no_block_before;
	ARRAY(char) unescaped;
};

/* Returns 1, 0 at the end, or -1 after reporting. @line lasts until the next call. */
int text_next_line(struct text_lines *lines, struct span *line);
/*
 * Takes up to @size bytes of whole lines that need no more done to them than to lose a BOM and CRs,
 * hold no NUL, and have @slack more bytes after them. The caller counts them in @number. There may
 * be none, and text_next_line() then has the next. Returns 0, or -1 after reporting.
 */
int text_next_block(struct text_lines *lines, size_t size, size_t slack, struct span *block);
/* Says nothing if @nr is 0. */
void text_warn_of_skipped(const struct text_lines *lines, u64 nr, u64 first_number);
/* Call at the end. Returns whether it is certain that the text was cut short. */
bool text_warn_if_cut(const struct text_lines *lines);
void text_lines_free(struct text_lines *lines);

#endif
