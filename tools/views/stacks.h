/* SPDX-License-Identifier: GPL-2.0-only */
/* What schedmon stacks prints. */
#ifndef VIEWS_STACKS_H
#define VIEWS_STACKS_H

#include "analysis/stacks.h"
#include "output/output.h"

/* The @top largest, or all for 0. In JSON they are an array, which @key names in an open object. */
void stacks_print(struct output *out, const char *key, const struct stacks *stacks, size_t top);
void stacks_print_folded(FILE *file, const struct stacks *stacks, size_t top);

#endif
