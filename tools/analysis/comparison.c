// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/comparison.h"
#include "analysis/delay.h"
#include "analysis/doubts.h"
#include "base/error.h"
#include "model/cgroup_name.h"

bool metric_is_shown(const struct comparison *comparison, enum side side, enum metric metric)
{
	enum reason reason = metric == METRIC_DELAY ? REASON_INTERRUPTED : metric - METRIC_REASON;

	return metric < METRIC_DELAY ||
	       reason_is_shown(reason, model_on(comparison, side)->info->has,
			       comparison->diff.total.sides[side].totals.time.ns[reason]);
}

bool metric_is_comparable(const struct comparison *comparison, enum metric metric)
{
	enum reason plain = metric == METRIC_DELAY ? REASON_RUNNING : metric - METRIC_REASON;

	if (!metric_is_shown(comparison, SIDE_OLD, metric) ||
	    !metric_is_shown(comparison, SIDE_NEW, metric))
		return false;
	if (metric < METRIC_DELAY || !reason_is_plain(plain))
		return true;
	/* In one trace it would include time that the other gives to a reason of its own. */
	for_each_reason(reason) {
		if (reason_info[reason].status == reason_info[plain].status &&
		    metric_is_shown(comparison, SIDE_OLD, METRIC_REASON + reason) !=
		    metric_is_shown(comparison, SIDE_NEW, METRIC_REASON + reason))
			return false;
	}
	return true;
}

char *describe_row(const struct comparison *comparison, const struct diff_row *row)
{
	const struct cgroup *cgroup = diff_row_cgroup(row);
	const char *name = row->name ?: "a thread with no name";

	if (comparison->diff.matching == MATCH_CGROUP)
		return xstrdup(cgroup ? cgroup_text(cgroup) : "an unknown cgroup");
	return row->shares_name && cgroup ? xasprintf("%s in %s", name, cgroup_text(cgroup)) :
					    xstrdup(name);
}

static enum side first_side_read(const struct rule *rule)
{
	return rule->kind == BOUND_VALUE ? SIDE_NEW : SIDE_OLD;
}

static bool is_about(const struct rule *rule, const struct diff *diff, const struct diff_row *row)
{
	return !rule->glob ||
	       (diff->matching == MATCH_CGROUP ? cgroup_is(rule->glob, row->name) :
						 name_matches(rule->glob, row->name));
}

static int check_metric(const struct comparison *comparison, const struct rule *rule)
{
	for (int side = first_side_read(rule); side < NR_SIDES; side++) {
		if (!metric_is_shown(comparison, side, rule->metric))
			return pr_err("cannot tell whether '%s' holds: %s does not record '%s'",
				      rule->text, model_on(comparison, side)->info->name,
				      metric_name(rule->metric));
	}
	if (rule->kind == BOUND_VALUE || metric_is_comparable(comparison, rule->metric))
		return 0;
	return pr_err("cannot tell whether '%s' holds: the traces record different reasons, so "
		      "'%s' is not the same in both", rule->text, metric_name(rule->metric));
}

/* A rule that can judge nothing is an error: a gate must not pass for that reason. */
static int judge(struct comparison *comparison, const struct rule *rule)
{
	struct rule for_any = *rule;
	bool applied = false;

	for_any.glob = NULL;
	if (check_metric(comparison, rule))
		return -1;
	array_for_each(row, &comparison->diff.rows) {
		struct metrics old = metrics_on(row, SIDE_OLD), new = metrics_on(row, SIDE_NEW);

		if (!is_about(rule, &comparison->diff, row))
			continue;
		applied |= rule_applies(&for_any, NULL, &old, &new) ||
			   (row->ambiguous && rule->kind != BOUND_VALUE);
		if (rule_broken(&for_any, NULL, &old, &new))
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
	bool of_waits = rule->metric != METRIC_RUN && rule->metric != METRIC_SWITCHES;

	for (int side = first_side_read(rule); side < NR_SIDES; side++) {
		const struct model *model = model_on(comparison, side);

		/* Run time and switches need no wakeups. */
		if (comparison->doubts[side] &&
		    (of_waits || model->gaps || model->mismatched_switches ||
		     model->out_of_order || model->info->incomplete))
			return pr_err("cannot tell whether '%s' holds, since %s is in doubt. %s",
				      rule->text, model->info->name, comparison->doubts[side]);
	}
	array_for_each(row, &comparison->diff.rows) {
		if (row->ambiguous && rule->kind != BOUND_VALUE &&
		    is_about(rule, &comparison->diff, row))
			return pr_err("cannot tell whether '%s' holds: '%s' is in several cgroups, "
				      "which differ between the traces (choose with --cgroup or "
				      "--comm)",
				      rule->text, row->name ?: "");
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
	for (int side = 0; side < NR_SIDES; side++) {
		const struct model *model = model_on(comparison, side);

		if (matching == MATCH_CGROUP && !model->cgroups.nr)
			return pr_err("--by cgroup: %s does not record cgroups", model->info->name);
		comparison->doubts[side] = trace_doubts(model);
	}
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
