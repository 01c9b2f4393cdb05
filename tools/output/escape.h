/* SPDX-License-Identifier: GPL-2.0-only */
/* Task and cgroup names are anyone's bytes. This is the one place that makes them text. */
#ifndef OUTPUT_ESCAPE_H
#define OUTPUT_ESCAPE_H

#include "base/strbuf.h"

/* Each style writes invalid UTF-8 as \xNN. */
enum escape_style {
	ESCAPE_UTF8,		/* and nothing else: for a library that quotes, such as SQLite */
	ESCAPE_TERMINAL,	/* control and text-reordering characters as \xNN too */
	ESCAPE_CSV,		/* that, as a whole field, which no spreadsheet will evaluate */
	ESCAPE_HTML,		/* that, for an element's text or a quoted attribute */
	ESCAPE_PROMETHEUS,	/* that, for between the quotes of a label's value */
	ESCAPE_SHELL,		/* a whole word that any POSIX shell turns back into them */
	ESCAPE_GLOB,		/* not for display: a pattern that matches only these bytes */
};

void escape_into(struct strbuf *to, enum escape_style style, const char *bytes);

#define ESCAPE_RESULTS	16

/* The result lasts for the thread's next ESCAPE_RESULTS - 1 calls. It is not to be freed. */
const char *escape(enum escape_style style, const char *bytes);

static inline const char *printable(const char *bytes)
{
	return escape(ESCAPE_TERMINAL, bytes);
}

/* How many cells of a terminal printable @text takes. */
size_t text_width(const char *text);

/* How many bytes of printable @text fit in @width cells. */
size_t text_fit(const char *text, size_t width);

#endif
