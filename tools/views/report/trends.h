/* SPDX-License-Identifier: GPL-2.0-only */
/* An observer for a report's charts: waits, queues and the cost of measuring, by time. */
#ifndef VIEWS_REPORT_TRENDS_H
#define VIEWS_REPORT_TRENDS_H

#include "analysis/queues.h"
#include "output/output.h"
#include "views/report/detail.h"

#define TREND_COLUMNS	200

struct cost_step {
	u64 start_ns, end_ns;
	struct event_cost cost;		/* between the two */
};

struct trends {
	struct observer observer;
	const struct filter *filter;
	const struct detail *detail;
	struct heat_cell *heat;
	struct queues queues;
	ARRAY(struct cost_step) costs;
	u64 sampled_ns;			/* when the cost was @sampled; 0 before the first */
	struct event_cost sampled;
};

/* For a second reading of the trace from which @detail was chosen. */
void trends_attach(struct trends *trends, const struct filter *filter, const struct detail *detail);
void trends_free(struct trends *trends);

/* As members of an open JSON object, with times since the start of the report. */
void trends_print(const struct trends *trends, struct output *out);

#endif
