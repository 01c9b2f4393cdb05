// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/comparison.h"
#include "analysis/doubts.h"
#include "base/error.h"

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
		const struct model *model = model_on(comparison, side);

		/* Run time and switches need no wakeups. */
		if (comparison->doubts[side] &&
		    (of_waits || model->gaps || model->mismatched_switches ||
		     model->out_of_order || model->info->incomplete))
			return pr_err("cannot tell whether '%s' holds, since %s is in doubt. %s",
				      rule->text, model->info->name, comparison->doubts[side]);
	}
	return 0;
}

int comparison_check_doubts(const struct comparison *comparison, const struct rules *rules)
{
	array_for_each(rule, &rules->list) {
		if (check_rule_is_decided(comparison, rule))
			return -1;
	}
	return 0;
}

int comparison_build(struct comparison *comparison, enum matching matching,
		     const struct rules *rules)
{
	for (int side = 0; side < NR_SIDES; side++)
		comparison->doubts[side] = trace_doubts(model_on(comparison, side));
	diff_build(&comparison->diff, comparison->sides, matching);
	array_for_each(rule, &rules->list) {
		if (judge(comparison, rule))
			return -1;
	}
	return 0;
}

void comparison_free(struct comparison *comparison)
{
	array_for_each(breach, &comparison->breaches)
		free(breach->evidence);
	array_free(&comparison->breaches);
	diff_free(&comparison->diff);
	for (int side = 0; side < NR_SIDES; side++) {
		free(comparison->doubts[side]);
		totals_free(&comparison->sides[side]);
	}
}
