/* SPDX-License-Identifier: GPL-2.0-only */
/* Two traces, matched row by row and judged by rules. */
#ifndef ANALYSIS_COMPARISON_H
#define ANALYSIS_COMPARISON_H

#include "analysis/diff.h"
#include "analysis/rule.h"

struct breach {
	const struct rule *rule;
	const struct diff_row *row;
	char *evidence;
};

struct comparison {
	struct totals sides[NR_SIDES];	/* the caller attaches these */
	char *doubts[NR_SIDES];		/* from trace_doubts() */
	struct diff diff;
	ARRAY(struct breach) breaches;
};

/* Once both models have finished. Fails if a rule can judge nothing. */
int comparison_build(struct comparison *comparison, enum matching matching,
		     const struct rules *rules);
void comparison_free(struct comparison *comparison);

/* For when no rule is broken. Fails if a trace may have hidden what would break one. */
int comparison_check_doubts(const struct comparison *comparison, const struct rules *rules);

static inline const struct model *model_on(const struct comparison *comparison, enum side side)
{
	return comparison->sides[side].observer.model;
}

static inline const char *name_of(const struct diff_row *row)
{
	return row->named ? row->name : NULL;
}

static inline struct metrics metrics_on(const struct diff_row *row, enum side side)
{
	return row->sides[side].nr_tasks ? metrics_of(&row->sides[side].totals) :
	       (struct metrics){};
}

#endif
