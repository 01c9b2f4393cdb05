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

/* For when no rule is broken. Fails if what would break one may have been hidden. */
int comparison_check_doubts(const struct comparison *comparison, const struct rules *rules);

/* Whether that trace can show the metric at all. */
bool metric_is_shown(const struct comparison *comparison, enum side side, enum metric metric);

/* Whether both can, and mean the same by it. */
bool metric_is_comparable(const struct comparison *comparison, enum metric metric);

/* For a message: "nginx", or "nginx in backup.service". Not escaped. Free the result. */
char *describe_row(const struct comparison *comparison, const struct diff_row *row);

static inline const struct model *model_on(const struct comparison *comparison, enum side side)
{
	return comparison->sides[side].observer.model;
}

static inline struct metrics metrics_on(const struct diff_row *row, enum side side)
{
	return row->sides[side].nr_tasks ? all_metrics_of(&row->sides[side].totals) :
	       (struct metrics){};
}

#endif
