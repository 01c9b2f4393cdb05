/* SPDX-License-Identifier: GPL-2.0-only */
/* Matches the tasks of two traces by their last names, since tids differ from run to run. */
#ifndef ANALYSIS_DIFF_H
#define ANALYSIS_DIFF_H

#include "analysis/totals.h"

enum side { SIDE_OLD, SIDE_NEW, NR_SIDES };

enum matching {
	MATCH_AUTO,		/* by name, but as a pool where the traces differ in its names */
	MATCH_NAME,
	MATCH_POOL,
};

struct diff_figures {
	u32 nr_tasks;			/* 0 if the trace has none of that name */
	struct task_totals totals;
};

struct diff_row {
	char name[TASK_NAME_SIZE];	/* or a pool's pattern */
	bool named, pool;
	struct diff_figures sides[NR_SIDES];
};

struct diff {
	ARRAY(struct diff_row) rows;	/* the greatest change in waiting first */
	struct diff_row total;
};

/* Both models must have finished. */
void diff_build(struct diff *diff, const struct totals sides[NR_SIDES], enum matching matching);
void diff_free(struct diff *diff);

#endif
