/* SPDX-License-Identifier: GPL-2.0-only */
/* What `schedmon replay` prints, as text, JSON or CSV. */
#ifndef VIEWS_REPLAY_REPLAY_H
#define VIEWS_REPLAY_REPLAY_H

#include "output/output.h"
#include "replay/judgement.h"

struct replay_report {
	const struct judgement *judgement;
	const struct overhead *overhead;
	const struct caveats *caveats;
	bool by_module;
	u64 top;			/* rows of text; 0 for all */
};

void print_score(struct output *out, const struct replay_report *report);

/* With @steps, every step; otherwise a row for each thread, of which text has the @top. */
void print_plan(struct output *out, const struct plan *plan, const struct caveats *caveats,
		bool steps, u64 top);

/* As a list of lines, or as "not_reproduced" and "doubts" in an open JSON object. */
void print_caveats(struct output *out, const struct caveats *caveats);
/* In text, they come first. */
void print_doubts(const struct caveats *caveats);

/* As JSON has it. */
extern const char *const work_keys[];

#endif
