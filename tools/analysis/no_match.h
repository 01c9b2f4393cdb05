/* SPDX-License-Identifier: GPL-2.0-only */
/* A filter that matches nothing is an error, which names what the user may have meant. */
#ifndef ANALYSIS_NO_MATCH_H
#define ANALYSIS_NO_MATCH_H

#include "analysis/filter.h"

/* Once the filter's model has seen the whole trace. Returns 0, or -1 after reporting. */
int check_filter_matches(const struct filter *filter);

#endif
