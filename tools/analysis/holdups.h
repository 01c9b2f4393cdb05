/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What threads were really waiting for while they slept: the totals of their sleeps' critical
 * paths. They are estimated from evenly spread moments, so memory does not grow with the trace.
 */
#ifndef ANALYSIS_HOLDUPS_H
#define ANALYSIS_HOLDUPS_H

#include "analysis/graph.h"
#include "analysis/shares.h"

struct holdup {
	struct pool who;		/* that the path was in */
	u8 reason;			/* what those were doing */
	bool followed;			/* if not, @who are the sleepers, and no task ended this */
	const struct site *site;	/* the commonest of theirs, or NULL */
	const struct task *waker;	/* if @followed: of the pool that mostly woke them */
	double share;			/* of the sleeps' time */
	u64 nr_moments;			/* that it rests on: a few dozen are needed to trust it */
};

struct holdups {
	ARRAY(struct holdup) rows;	/* the largest first; array_free() them */
};

#define ALL_REASONS	U32_MAX

/* Keeps in @graph, which is zeroes, moments of @window. An earlier reading gives @nr_tasks. */
void holdups_attach(struct graph *graph, struct model *model, struct window window,
		    size_t nr_tasks);

/*
 * Once the model has reported everything, as in an end callback: for the sleeps of @sleepers->tasks
 * whose BIT(reason) is in @reasons. It may be asked any number of times.
 */
struct holdups holdups_find(const struct graph *graph, const struct shares *sleepers, u32 reasons);

#endif
