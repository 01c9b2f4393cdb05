/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CLI_SUMMARY_H
#define CLI_SUMMARY_H

#include "analysis/groups.h"
#include "cli/common/reading.h"

/* The members of summary's JSON, into an open object, with the first @nr_threads as its tasks. */
void print_summary_members(struct reading *reading, const struct totals *totals,
			   const struct groups *threads, size_t nr_threads);

#endif
