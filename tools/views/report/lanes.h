/* SPDX-License-Identifier: GPL-2.0-only */
/* An observer that fills the timeline's tracks: the path's, two for each CPU, and the threads'. */
#ifndef VIEWS_REPORT_LANES_H
#define VIEWS_REPORT_LANES_H

#include "analysis/path.h"
#include "output/output.h"
#include "views/report/shown_threads.h"

struct lanes {
	struct observer observer;
	const struct filter *filter;
	const struct shown_threads *shown;
	const struct detail *detail;
	ARRAY(struct track *) tracks;	/* all of them, in the order in which they are packed */
	struct track path;
	struct cpu_lane **cpus;		/* MAX_CPUS of them */
	struct map threads;		/* by utid */
	struct map label_numbers;
	ARRAY(char *) labels;		/* from number 1 */
};

/* The shortest cells with which the summed parts of all lanes stay within their bound. */
u64 lanes_cell_ns(const struct detail *detail, const struct shown_threads *shown,
		  const struct totals *totals);

/* For a second reading of the trace from which @shown and @detail were chosen. */
void lanes_attach(struct lanes *lanes, const struct filter *filter,
		  const struct shown_threads *shown, const struct detail *detail);
/* Once the model, which @path is of too, is finished. */
void lanes_add_path(struct lanes *lanes, const struct path *path);
void lanes_free(struct lanes *lanes);

/* All that the page needs besides the tracks' bytes, as a member of an open JSON object. */
void lanes_print(const struct lanes *lanes, struct output *out);

#endif
