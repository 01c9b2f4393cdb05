/* SPDX-License-Identifier: GPL-2.0-only */
/* What is wrong with a trace, or missing from it, in an amount that could change a verdict. */
#ifndef ANALYSIS_DOUBTS_H
#define ANALYSIS_DOUBTS_H

#include "model/model.h"

/* Appends to @text, which may be NULL. */
__printf(2, 3) void add_sentence(char **text, const char *format, ...);

/*
 * For a finished model: sentences such as "CPU 0 falls silent after 10 ms.", which the caller
 * frees, or NULL if the trace is sound.
 */
char *trace_doubts(const struct model *model);

/* For output that has no place for them. */
void warn_of_doubts(const struct model *model);

/* Whether it is right to say "nothing lost": no sign of a missing event, however small. */
bool trace_is_whole(const struct model *model);

#endif
