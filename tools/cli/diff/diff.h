/* SPDX-License-Identifier: GPL-2.0-only */
/* Two traces that have been read and judged, and how they are printed. */
#ifndef CLI_DIFF_H
#define CLI_DIFF_H

#include "analysis/diff.h"
#include "analysis/rule.h"
#include "cli/common/reading.h"

struct breach {
	const struct rule *rule;
	const struct diff_row *row;
	char *evidence;
};

struct comparison {
	struct reading readings[NR_SIDES];
	struct totals sides[NR_SIDES];
	char *doubts[NR_SIDES];		/* from trace_doubts() */
	struct diff diff;
	ARRAY(struct breach) breaches;
};

static inline const char *name_of(const struct diff_row *row)
{
	return row->named ? row->name : NULL;
}

static inline struct metrics metrics_on(const struct diff_row *row, enum side side)
{
	return row->sides[side].nr_tasks ? metrics_of(&row->sides[side].totals) :
	       (struct metrics){};
}

/* In the chosen format. Text has at most @top rows, unless that is 0. */
void print_comparison(struct comparison *comparison, u64 top);

#endif
