/* SPDX-License-Identifier: GPL-2.0-only */
/* The report. The two readings of why find what matters, and a third draws it. */
#ifndef VIEWS_REPORT_REPORT_H
#define VIEWS_REPORT_REPORT_H

#include "analysis/stacks.h"
#include "analysis/why.h"
#include "views/report/lanes.h"
#include "views/report/trends.h"

/* Set the first two, and leave the rest zeroes. */
struct report {
	const struct why *why;
	u64 max_slices;

	struct totals totals;
	struct density density;
	struct shown_threads shown;
	struct detail detail;

	struct lanes lanes;
	struct trends trends;
	struct stacks stacks;
	struct path path;
};

/* Each observes the filter's model: that which why explains, and then that of a later reading. */
void report_survey(struct report *report, const struct filter *filter);
void report_draw(struct report *report, const struct filter *filter);

/* Once that is finished. @trace_path is NULL for the default. */
void report_write(struct report *report, FILE *file, const char *trace_path);

/* The first comes before the models are freed, and the second after. */
void report_release(struct report *report);
void report_free(struct report *report);

#endif
