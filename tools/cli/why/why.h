/* SPDX-License-Identifier: GPL-2.0-only */
/* What other commands can use of schedmon why. */
#ifndef CLI_WHY_H
#define CLI_WHY_H

#include "analysis/why.h"
#include "cli/common/reading.h"

/*
 * Opens @path, which is NULL for the default, surveys it, and attaches @why to a second reading.
 * The caller may add observers of its own, and then calls reading_run(). Even if this fails, it
 * ends with reading_close() and then why_free().
 */
int why_open(struct why *why, struct reading *reading, const char *path,
	     const struct filter_spec *spec);

/* Of a finished answer, for the trace at @path. */
void why_print_text(FILE *file, const struct why *why, const char *path);
void why_print_json(struct output *out, const struct why *why, const char *path);

/* Only the member "advice", of an object that is open. */
void why_print_advice(struct output *out, const struct why *why, const char *path);

/* Two labelled and indented lines: the verdict, and what the worst wait was made of. */
void why_print_brief(FILE *file, const struct why *why);

/* A table with the key "blame", or a whole CSV document. */
void why_print_blame(struct output *out, const struct shares *blame);

/* The command line, quoted for a shell, which the caller frees; or NULL if there is no check. */
char *why_check_command(const struct advice *advice, const char *path);

#endif
