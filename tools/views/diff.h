/* SPDX-License-Identifier: GPL-2.0-only */
/* What changed between two traces. */
#ifndef VIEWS_DIFF_H
#define VIEWS_DIFF_H

#include "analysis/comparison.h"
#include "output/output.h"

/* Text has at most @top rows, unless that is 0. Warns if the traces are hard to compare. */
void print_comparison(struct output *out, const struct comparison *comparison, u64 top);

#endif
