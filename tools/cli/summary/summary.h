/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of summary. Each prints text, or the members of an open JSON object. */
#ifndef CLI_SUMMARY_H
#define CLI_SUMMARY_H

#include "analysis/groups.h"
#include "cli/common/reading.h"

/* Where the trace is from, its length, and all that is missing from it or wrong with it. */
void print_trace_facts(struct output *out, const struct totals *totals);

/* Over the whole trace. The filter only chooses which CPUs are listed. */
void print_trace_cost(struct output *out, const struct filter *filter);

/* All of summary's JSON, with the first @nr_threads as its tasks. */
void print_summary_members(struct reading *reading, const struct totals *totals,
			   const struct groups *threads, size_t nr_threads);

#endif
