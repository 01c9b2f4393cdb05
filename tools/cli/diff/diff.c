// SPDX-License-Identifier: GPL-2.0-only
/* schedmon diff: what changed between two traces, and whether that breaks a rule. */
#include "analysis/doubts.h"
#include "base/error.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/diff/diff.h"

/* Totals are not scaled, so the user is told of traces whose lengths differ by more than this. */
#define LENGTH_TOLERANCE	0.1

static const char *const matching_names[] = { "auto", "name", "pool", NULL };
static struct rules rules;
static int matching = MATCH_AUTO;
static u64 top = 10;

/* A rule that can judge nothing is an error: a gate must not pass for that reason. */
static int judge(struct comparison *comparison, const struct rule *rule)
{
	bool applied = false;

	array_for_each(row, &comparison->diff.rows) {
		struct metrics old = metrics_on(row, SIDE_OLD), new = metrics_on(row, SIDE_NEW);

		applied |= rule_applies(rule, name_of(row), &old, &new);
		if (rule_broken(rule, name_of(row), &old, &new))
			array_push(&comparison->breaches,
				   { rule, row, rule_evidence(rule, &old, &new) });
	}
	if (applied)
		return 0;
	return pr_err("'%s' applies to nothing: no %sname has that figure in %s", rule->text,
		      rule->glob ? "such " : "",
		      rule->kind == BOUND_VALUE ? "the new trace" : "both traces");
}

/* Nor may a gate pass because the trace has hidden what would break it. */
static int check_rule_is_decided(const struct comparison *comparison, const struct rule *rule)
{
	bool of_waits = rule->metric < METRIC_RUN;

	for (int side = rule->kind == BOUND_VALUE ? SIDE_NEW : SIDE_OLD; side < NR_SIDES; side++) {
		const struct model *model = comparison->readings[side].model;

		/* Run time and switches need no wakeups. */
		if (comparison->doubts[side] &&
		    (of_waits || model->gaps || model->mismatched_switches ||
		     model->out_of_order || model->info->incomplete))
			return pr_err("cannot tell whether '%s' holds, since %s is in doubt. %s",
				      rule->text, model->info->name, comparison->doubts[side]);
	}
	return 0;
}

static void warn_of_unlike_traces(const struct comparison *comparison)
{
	const struct reading *readings = comparison->readings;
	u64 old_ns = filter_length_ns(readings[SIDE_OLD].filter);
	u64 new_ns = filter_length_ns(readings[SIDE_NEW].filter);

	for (int side = 0; side < NR_SIDES; side++) {
		if (readings[side].model->gaps)
			pr_warn("%s has lost events, so its totals are too low",
				readings[side].info->name);
		/* CSV has no place for them. */
		if (comparison->doubts[side] && chosen_format == OUTPUT_CSV)
			pr_warn("%s is in doubt. %s", readings[side].info->name,
				comparison->doubts[side]);
	}
	/* A recorded command takes as long as it takes. */
	if (!(readings[SIDE_OLD].info->command && readings[SIDE_NEW].info->command) &&
	    min(old_ns, new_ns) < (1 - LENGTH_TOLERANCE) * max(old_ns, new_ns))
		pr_warn("the traces last %s and %s, and totals are not scaled (--to cuts both)",
			duration_text(old_ns), duration_text(new_ns));
}

static int compare(struct comparison *comparison, char **paths)
{
	for (int side = 0; side < NR_SIDES; side++) {
		if (reading_open(&comparison->readings[side], paths[side], 0))
			return -1;
	}
	for (int side = 0; side < NR_SIDES; side++) {
		totals_attach(&comparison->sides[side], comparison->readings[side].filter);
		if (reading_run(&comparison->readings[side]))
			return -1;
		comparison->doubts[side] = trace_doubts(comparison->readings[side].model);
	}
	diff_build(&comparison->diff, comparison->sides, matching);
	array_for_each(rule, &rules.list) {
		if (judge(comparison, rule))
			return -1;
	}

	warn_of_unlike_traces(comparison);
	print_comparison(comparison, top);
	fflush(stdout);
	array_for_each(breach, &comparison->breaches)
		pr_info("%s breaks '%s': %s", name_of(breach->row) ?: "a thread with no name",
			breach->rule->text, breach->evidence);
	if (comparison->breaches.nr)
		return STATUS_RULE_BROKEN;
	array_for_each(rule, &rules.list) {
		if (check_rule_is_decided(comparison, rule))
			return -1;
	}
	return STATUS_DONE;
}

static int run_diff(int argc, char **argv)
{
	struct comparison comparison = {};
	int ret;

	if (!strcmp(argv[SIDE_OLD], "-") && !strcmp(argv[SIDE_NEW], "-")) {
		pr_err("only one of the traces can be standard input");
		return STATUS_USAGE;
	}
	ret = compare(&comparison, argv);

	array_for_each(breach, &comparison.breaches)
		free(breach->evidence);
	array_free(&comparison.breaches);
	diff_free(&comparison.diff);
	for (int side = 0; side < NR_SIDES; side++) {
		free(comparison.doubts[side]);
		reading_close(&comparison.readings[side]);
		totals_free(&comparison.sides[side]);
	}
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
	OPT_CHOICE(0, "by", "how to match threads (default: auto)", &matching, matching_names),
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
		"Show what changed in waits, their causes, switches and run time. Threads are\n"
		"matched by name, or as a pool if names that differ only by a number have\n"
		"changed.\n"
		"\n"
		"A rule is [GLOB:]METRIC > BOUND, or with <, >= or <=. The metrics are wait,\n"
		"wait_p50, wait_p99, wait_max, run and switches. A signed bound is a change.\n",
	.examples =
		"schedmon diff before.data after.data\n"
		"schedmon diff --comm 'redis*' --fail-if 'wait_p99 > +20%' old.data new.data\n"
		"schedmon diff --fail-if 'audio: wait_max > 5ms' old.data new.data\n",
	.options = options,
	.min_operands = 2,
	.max_operands = 2,
	.run = run_diff,
};
