/* SPDX-License-Identifier: GPL-2.0-only */
/* An observer that prints slices, wakeups and priority changes as they come. */
#ifndef VIEWS_TIMELINE_H
#define VIEWS_TIMELINE_H

#include "analysis/filter.h"
#include "base/strbuf.h"
#include "output/output.h"

struct timeline {
	struct observer observer;
	const struct filter *filter;
	struct output *out;
	struct table *table;
	bool with_idle;
	struct strbuf detail;		/* of the row in the making */
	struct {
		u8 policy;
		s16 prio;
		const char *text;
		char buffer[PRIORITY_TEXT_SIZE];
	} priority;
};

/* The filter's choice of tasks must be final from the first event. */
void timeline_attach(struct timeline *timeline, const struct filter *filter, struct output *out,
		     bool with_idle);

/* Ends the output. If reading @failed before the first row, nothing is printed. */
void timeline_close(struct timeline *timeline, bool failed);

#endif
