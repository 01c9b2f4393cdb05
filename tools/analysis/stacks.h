/* SPDX-License-Identifier: GPL-2.0-only */
/* An observer that adds up the time off the CPU by thread name, reason and site. */
#ifndef ANALYSIS_STACKS_H
#define ANALYSIS_STACKS_H

#include "analysis/filter.h"

struct stack_total {
	const struct task *task;	/* one of those with its name */
	const struct site *site;	/* NULL for a wait, or a sleep that was not explained */
	u8 reason;
	u64 ns, count;
};

struct stacks {
	struct observer observer;
	const struct filter *filter;
	struct map places;		/* by task, site and reason: an index, plus one */
	/* Once the model is finished: of the chosen tasks, the largest first. */
	ARRAY(struct stack_total) totals;
	u64 ns;
};

/* Unless the filter chooses tasks, it leaves out kernel threads that have nothing to do. */
void stacks_attach(struct stacks *stacks, const struct filter *filter);
void stacks_free(struct stacks *stacks);

#endif
