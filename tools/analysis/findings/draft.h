/* SPDX-License-Identifier: GPL-2.0-only */
/* What those who choose advice share. */
#ifndef ANALYSIS_FINDINGS_DRAFT_H
#define ANALYSIS_FINDINGS_DRAFT_H

#include "analysis/findings/remedies.h"

/* A task that runs for less than this part of the time is not worth a warning. */
#define BYSTANDER_PARTS	100

/* One piece of advice in the making. */
struct draft {
	struct why *why;
	const struct finding *finding;
	const struct rivalry *rivalry;
	struct threads waiters, rivals;
	struct advice advice;
	char *caveats;			/* sentences, or NULL */
};

static inline bool matters(const struct why *why, const struct task *task)
{
	return !role_of(why, task)->kernel_thread && !is_recorder(why_model(why)->info, task) &&
	       final_totals(why, task)->run_ns >= filter_length_ns(why->filter) / BYSTANDER_PARTS;
}

#define add_caveat(draft, ...)	add_sentence(&(draft)->caveats, __VA_ARGS__)

static inline void look(struct draft *draft, char *text)
{
	draft->advice.action = "inspect";
	draft->advice.text = text;
}

/* rivals.c */
void advise_on_rival(struct draft *draft);
void look_at_long_runner(struct draft *draft);
/* Whether another finding says better what the contention behind this one is. */
bool is_explained(const struct why *why, const struct finding *finding);
/*
 * Fills in the CPUs that ordinary work may use, which are those of process 1, less those of
 * @but_for if that is not NULL. Returns whether there are any.
 */
bool ordinary_cpus(const struct why *why, const struct task *but_for, struct cpulist *cpus);

#endif
