/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of why's text share. */
#ifndef VIEWS_WHY_TEXT_H
#define VIEWS_WHY_TEXT_H

#include "views/why/why.h"

/* Of a list that has no limit of its own. */
#define MAX_ROWS	5

struct page {
	struct output out;
	FILE *file;
	const struct why *why;
	const struct model *model;
};

/* Folds @text after a time as --from takes it, and @figures. */
void page_print_row(const struct page *page, u64 time_ns, const char *figures, const char *text);

void page_print_wakers(struct page *page);

#endif
