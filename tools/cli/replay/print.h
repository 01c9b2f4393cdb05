/* SPDX-License-Identifier: GPL-2.0-only */
/* What `schedmon replay` prints, as text, JSON or CSV. */
#ifndef CLI_REPLAY_PRINT_H
#define CLI_REPLAY_PRINT_H

#include "output/output.h"
#include "replay/score.h"

struct replay_report {
	const struct activities *activities;
	const struct score *replayed;	/* with the changes, if there are any */
	const struct score *unchanged;	/* NULL if there are none */
	const struct overhead *overhead;
	const struct caveats *caveats;
	bool by_module;
	u64 top;			/* rows of text; 0 for all */
};

void print_score(struct output *out, const struct replay_report *report);

/* With @steps, every step; otherwise a row for each thread. */
void print_plan(struct output *out, const struct plan *plan, const struct caveats *caveats,
		bool steps);

/* As a list of lines, or as "not_reproduced" and "doubts" in an open JSON object. */
void print_caveats(struct output *out, const struct caveats *caveats);
/* In text, they come first. */
void print_doubts(const struct caveats *caveats);

struct metrics recorded_metrics(const struct activities *activities, const struct task *task);

#endif
