/* SPDX-License-Identifier: GPL-2.0-only */
/* The options that many commands share, and what the user has chosen with them. */
#ifndef CLI_COMMON_CHOSEN_H
#define CLI_COMMON_CHOSEN_H

#include "analysis/filter.h"
#include "base/date.h"
#include "cli/common/options.h"
#include "output/output.h"

/* For a command's table of options. They set the variables below. */
#define OPT_FILTER	OPT_GROUP("Filter", filter_options)
#define OPT_TASK_FILTER	OPT_GROUP("Filter", task_filter_options)	/* no CPUs or times */
#define OPT_LIVE_FILTER	OPT_GROUP("Filter", live_filter_options)	/* no times */
#define OPT_JSON	OPT_CALLBACK(0, "json", NULL, "print JSON", option_format, NULL)
#define OPT_CSV		OPT_CALLBACK(0, "csv", NULL, "print CSV", option_format, NULL)

extern const struct cli_option filter_options[], task_filter_options[], live_filter_options[];
int option_format(const struct cli_option *option, const char *what, const char *text);

extern struct filter_spec chosen_filter;
extern enum output_format chosen_format;
/* --from and --to, where they have a text. Each reading puts them in its own copy of the filter. */
extern struct date chosen_dates[2];
/* All of FILE..., up to a NULL, if there are several. The command sees only the first. */
extern const char *const *chosen_pieces;

#endif
