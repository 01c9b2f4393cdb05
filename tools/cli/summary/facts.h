/* SPDX-License-Identifier: GPL-2.0-only */
/* What there is to say of a finished trace as a whole: as text, or into an open JSON object. */
#ifndef CLI_SUMMARY_FACTS_H
#define CLI_SUMMARY_FACTS_H

#include "analysis/totals.h"
#include "output/output.h"

/* Where it is from, its length, and all that is missing from it or wrong with it. */
void print_trace_facts(struct output *out, const struct totals *totals);

/* What measuring cost over the whole trace. The filter only chooses which CPUs are listed. */
void print_trace_cost(struct output *out, const struct filter *filter);

#endif
