/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a command's data goes, and in what form. */
#ifndef OUTPUT_OUTPUT_H
#define OUTPUT_OUTPUT_H

#include <stdio.h>

#include "base/types.h"

enum output_format {
	OUTPUT_TEXT,
	OUTPUT_JSON,
	OUTPUT_CSV,
};

#define JSON_MAX_DEPTH	8
#define TEXT_COLUMNS	100	/* that a line of text should fit in */

/* Whoever owns @file checks it for errors, with flush_checked(). main() does so for stdout. */
struct output {
	FILE *file;
	enum output_format format;
	bool in_script;			/* JSON must be safe inside an HTML script element */

	/* The JSON containers that are open. */
	char closers[JSON_MAX_DEPTH];
	int depth;
	bool has_members;
};

#endif
