/* SPDX-License-Identifier: GPL-2.0-only */
/* Sentences that fit in TEXT_COLUMNS. */
#ifndef OUTPUT_FOLD_H
#define OUTPUT_FOLD_H

#include "output/output.h"

/* How many bytes of printable @text go on a line of @width. No word is split. */
size_t fold_length(const char *text, size_t width);
/* Escapes @text, and folds it. It starts after @lead, and later lines at @indent. */
void print_folded(FILE *file, const char *lead, int indent, const char *text);
__printf(2, 3) void print_paragraph(FILE *file, const char *format, ...);

#endif
