/* SPDX-License-Identifier: GPL-2.0-only */
/* Who waited, what the CPUs did, what was lost, and what measuring cost. */
#ifndef VIEWS_SUMMARY_SUMMARY_H
#define VIEWS_SUMMARY_SUMMARY_H

#include "analysis/groups.h"
#include "output/output.h"

/* Text has at most @top rows in each table of tasks, unless that is 0. */
void print_summary(struct output *out, const struct totals *totals, enum grouping by, u64 top);

/* The rest are its parts, each of which prints text, or the members of an open JSON object. */

/* Where the trace is from, its length, and all that is missing from it or wrong with it. */
void print_trace_facts(struct output *out, const struct totals *totals);

/* Over the whole trace. The filter only chooses which CPUs are listed. */
void print_trace_cost(struct output *out, const struct filter *filter);

/* All of summary's JSON, with the first @nr_threads as its tasks. */
void print_summary_members(struct output *out, const struct totals *totals, enum grouping by,
			   const struct groups *threads, size_t nr_threads);

#endif
