/* SPDX-License-Identifier: GPL-2.0-only */
/* Puts a --from or --to that is a date on the clock of one trace. */
#ifndef CLI_COMMON_DATES_H
#define CLI_COMMON_DATES_H

#include "analysis/filter.h"

/* Once the first event is known. Fails if a date was chosen and the trace has no wall clock. */
int dates_resolve(struct filter_spec *spec, const struct trace_info *info, u64 start_ns);
/* Once all have been read. Fails if a date is outside the trace. */
int dates_check(const struct model *model);

#endif
