/* SPDX-License-Identifier: GPL-2.0-only */
/* The answer of why, which is a finished struct why, as text and as JSON. */
#ifndef VIEWS_WHY_WHY_H
#define VIEWS_WHY_WHY_H

#include "analysis/why.h"
#include "output/output.h"

/* Of a finished answer, for the trace at @path, which is NULL for the default. */
void why_print_text(FILE *file, const struct why *why, const char *path);
void why_print_json(struct output *out, const struct why *why, const char *path);

/* Only the member "advice", of an object that is open. */
void why_print_wakers(struct output *out, const struct why *why);
void why_print_advice(struct output *out, const struct why *why, const char *path);

/* Two labelled and indented lines: the verdict, and what the worst wait was made of. */
void why_print_brief(FILE *file, const struct why *why);

/* A table with the key "blame", or a whole CSV document. */
void why_print_blame(struct output *out, const struct shares *blame);

/* The command line, quoted for a shell, which the caller frees; or NULL if there is no check. */
char *why_check_command(const struct advice *advice, const char *path);

#endif
