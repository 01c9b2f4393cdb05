// SPDX-License-Identifier: GPL-2.0-only
/* schedmon diff: what changed between two traces, and whether that breaks a rule. */
#include "base/error.h"
#include "cli/command.h"
#include "cli/common/reading.h"
#include "views/diff.h"

static const char *const matching_names[] = {
	"auto", "name", "thread", "pool", "process", "cgroup", NULL
};

static const enum matching matchings[] = {
	MATCH_AUTO, MATCH_NAME, MATCH_NAME, MATCH_POOL, MATCH_PROCESS, MATCH_CGROUP
};

static struct rules rules;
static int by;
static u64 top = 10;

static int compare(struct comparison *comparison, struct reading *readings, char **paths)
{
	for (int side = 0; side < NR_SIDES; side++) {
		if (reading_open(&readings[side], paths[side], 0))
			return -1;
	}
	for (int side = 0; side < NR_SIDES; side++) {
		totals_attach(&comparison->sides[side], readings[side].filter);
		if (reading_run(&readings[side]))
			return -1;
	}
	if (comparison_build(comparison, matchings[by], &rules))
		return -1;
	print_comparison(&readings[SIDE_NEW].output, comparison, top);
	fflush(stdout);
	array_for_each(breach, &comparison->breaches) {
		char *who = describe_row(comparison, breach->row);

		pr_info("%s breaks '%s': %s", who, breach->rule->text, breach->evidence);
		free(who);
	}
	return comparison->breaches.nr ? STATUS_RULE_BROKEN :
					 comparison_check_doubts(comparison, &rules);
}

static int run_diff(int argc, char **argv)
{
	struct comparison comparison = {};
	struct reading readings[NR_SIDES] = {};
	int ret;

	if (!strcmp(argv[SIDE_OLD], "-") && !strcmp(argv[SIDE_NEW], "-")) {
		pr_err("only one of the traces can be standard input");
		return STATUS_USAGE;
	}
	ret = compare(&comparison, readings, argv);
	for (int side = 0; side < NR_SIDES; side++)
		reading_close(&readings[side]);
	comparison_free(&comparison);
	rules_free(&rules);
	return ret;
}

static int option_rule(const struct cli_option *option, const char *what, const char *text)
{
	return rules_add(&rules, what, text);
}

static const struct cli_option options[] = {
	OPT_CALLBACK(0, "fail-if", "RULE", "exit with 3 if any name breaks this; may be repeated",
		     option_rule, NULL),
	OPT_CHOICE(0, "by", "what a row stands for (default: auto)", &by, matching_names),
	OPT_NUMBER('n', "top", "N", "rows of text to show (default: 10; 0 for all)", &top, 0,
		   U32_MAX),
	OPT_JSON,
	OPT_CSV,
	OPT_FILTER,
	OPT_END
};

const struct command diff_command = {
	.name = "diff",
	.summary = "compare two traces, and fail if a rule is broken",
	.operands = "OLD NEW",
	.description =
		"Show what changed in waits, in time by reason, in switches and in run time.\n"
		"Threads are matched by name, or as a pool if names that differ only by a number\n"
		"have changed. Those of different cgroups are kept apart.\n"
		"\n"
		"A rule is [GLOB:]METRIC > BOUND, or with <, >= or <=. The metrics are wait,\n"
		"wait_p50, wait_p99, wait_max, delay, run, switches, and any reason, such as disk\n"
		"or interrupted. A signed bound is a change.\n",
	.examples =
		"schedmon diff before.data after.data\n"
		"schedmon diff --comm 'redis*' --fail-if 'wait_p99 > +20%' old.data new.data\n"
		"schedmon diff --fail-if 'audio: wait_max > 5ms' old.data new.data\n",
	.options = options,
	.min_operands = 2,
	.max_operands = 2,
	.run = run_diff,
};
