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
	MATCH_PROCESS,		/* by the name of the process */
	MATCH_CGROUP,		/* by path */
};

struct diff_figures {
	u32 nr_tasks;			/* 0 if the trace has none of that name */
	u32 nr_processes;		/* that they are known to be in */
	const struct cgroup *cgroup;	/* that they are all in, or NULL */
	struct task_totals totals;
};

struct diff_row {
	char *name;			/* or a pool's pattern, or a path; NULL if not known */
	bool pool;
	bool shares_name;		/* with a row of another cgroup */
	/* Only one trace has it, but it may be one of those that only the other has. */
	bool ambiguous;
	struct diff_figures sides[NR_SIDES];
};

struct diff {
	enum matching matching;
	ARRAY(struct diff_row) rows;	/* the greatest change in delay first */
	struct diff_row total;
};

/* Both models must have finished. Tasks of different cgroups in one trace never share a row. */
void diff_build(struct diff *diff, const struct totals sides[NR_SIDES], enum matching matching);
void diff_free(struct diff *diff);

/* The one in the new trace, or else in the old, or NULL. */
static inline const struct cgroup *diff_row_cgroup(const struct diff_row *row)
{
	return row->sides[SIDE_NEW].cgroup ?: row->sides[SIDE_OLD].cgroup;
}

#endif
