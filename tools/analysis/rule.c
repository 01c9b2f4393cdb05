// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/delay.h"
#include "analysis/rule.h"
#include "base/error.h"
#include "base/parse.h"
#include "base/strbuf.h"

#define BLANKS	" \t"

const char *metric_name(enum metric metric)
{
	static const char *const names[METRIC_REASON] = {
		"wait", "wait_p50", "wait_p99", "wait_max", "run", "switches", "delay",
	};

	return metric < METRIC_REASON ? names[metric] : reason_info[metric - METRIC_REASON].key;
}

struct metrics metrics_of(const struct task_totals *totals)
{
	const struct histogram *waits = &totals->waits;
	struct metrics metrics = {};

	metric_set(&metrics, METRIC_WAIT, waits->sum);
	metric_set(&metrics, METRIC_RUN, totals->run_ns);
	metric_set(&metrics, METRIC_SWITCHES, task_switches(totals));
	if (waits->count) {
		metric_set(&metrics, METRIC_WAIT_P50, histogram_percentile(waits, 50));
		metric_set(&metrics, METRIC_WAIT_P99, histogram_percentile(waits, 99));
		metric_set(&metrics, METRIC_WAIT_MAX, waits->max);
	}
	return metrics;
}

struct metrics all_metrics_of(const struct task_totals *totals)
{
	struct metrics metrics = metrics_of(totals);

	metric_set(&metrics, METRIC_DELAY, task_delay_ns(totals));
	for_each_reason(reason)
		metric_set(&metrics, METRIC_REASON + reason, totals->time.ns[reason]);
	return metrics;
}

static char *trim(char *text)
{
	size_t length = strlen(text);

	while (length && strchr(BLANKS, text[length - 1]))
		text[--length] = '\0';
	return text + strspn(text, BLANKS);
}

static int parse_metric(const char *what, const char *text)
{
	struct strbuf names = {};

	for (int metric = 0; metric < NR_ALL_METRICS; metric++) {
		if (!strcmp(text, metric_name(metric)))
			return metric;
	}
	for (int metric = 0; metric < NR_ALL_METRICS; metric++)
		strbuf_strings(&names,
			       !metric		       ? "" :
			       metric == METRIC_REASON ? ", or a reason: " :
							 ", ",
			       metric_name(metric));
	pr_err("%s: '%s' is not known (choose %s)", what, text, strbuf_text(&names));
	strbuf_free(&names);
	return -1;
}

static int parse_percent(struct rule *rule, const char *what, const char *text)
{
	char *end;

	rule->bound = strtold(text, &end);
	if (end == text || end != text + strspn(text, "0123456789.") || strcmp(end, "%"))
		return pr_err("%s: '%s' is not a percentage", what, text);
	if (rule->kind != BOUND_CHANGE)
		return pr_err("%s: a percentage is a change, and needs a sign: +%s or -%s", what,
			      text, text);
	rule->kind = BOUND_PERCENT;
	return 0;
}

static int parse_bound(struct rule *rule, const char *what, const char *text)
{
	bool negative = *text == '-';
	u64 amount = 0;
	int ret;

	if (negative || *text == '+') {
		rule->kind = BOUND_CHANGE;
		text++;
	}
	if (strchr(text, '%')) {
		ret = parse_percent(rule, what, text);
	} else {
		if (rule->metric == METRIC_SWITCHES)
			ret = parse_u64(what, text, 0, INT64_MAX, &amount);
		else
			ret = parse_duration(what, text, &amount);
		rule->bound = amount;
	}
	if (negative)
		rule->bound = -rule->bound;
	return ret;
}

/* A name may hold any character, so the rule is taken apart from its end. */
static int parse_rule(struct rule *rule, const char *what, char *text)
{
	char *colon = strrchr(text, ':'), *metric = colon ? colon + 1 : text;
	char *operator = strpbrk(metric, "<>");
	int index;

	if (!operator)
		return pr_err("%s: '%s' is not a rule like 'wait_p99 > +20%%' or 'wait_max > 5ms'",
			      what, text);
	rule->below = *operator == '<';
	rule->or_equal = operator[1] == '=';
	*operator = '\0';
	index = parse_metric(what, trim(metric));
	if (index < 0)
		return -1;
	rule->metric = index;
	if (parse_bound(rule, what, trim(operator + 1 + rule->or_equal)))
		return -1;
	if (colon) {
		*colon = '\0';
		rule->glob = xstrdup(trim(text));
	}
	return 0;
}

int rules_add(struct rules *rules, const char *what, const char *text)
{
	struct rule rule = { .text = text };
	char *copy = xstrdup(text);
	int ret = parse_rule(&rule, what, copy);

	if (!ret)
		array_push(&rules->list, rule);
	free(copy);
	return ret;
}

void rules_free(struct rules *rules)
{
	array_for_each(rule, &rules->list)
		free(rule->glob);
	array_free(&rules->list);
}

bool rule_applies(const struct rule *rule, const char *name, const struct metrics *old,
		  const struct metrics *new)
{
	return (!rule->glob || name_matches(rule->glob, name)) && metric_known(new, rule->metric) &&
	       (rule->kind == BOUND_VALUE || metric_known(old, rule->metric));
}

bool rule_broken(const struct rule *rule, const char *name, const struct metrics *old,
		 const struct metrics *new)
{
	long double was = old->values[rule->metric], value = new->values[rule->metric];
	long double bound = rule->bound;

	if (!rule_applies(rule, name, old, new))
		return false;
	if (rule->kind != BOUND_VALUE)
		value -= was;
	if (rule->kind == BOUND_PERCENT && value) {
		value *= 100;
		bound *= was;
	}
	return value == bound ? rule->or_equal : (value < bound) == rule->below;
}

char *rule_evidence(const struct rule *rule, const struct metrics *old, const struct metrics *new)
{
	typeof(&format_count) format = rule->metric == METRIC_SWITCHES ? format_count :
									 format_duration;
	u64 was = old->values[rule->metric], is = new->values[rule->metric];
	char was_text[UNIT_TEXT_SIZE], is_text[UNIT_TEXT_SIZE];
	const char *name = metric_name(rule->metric);

	format(was_text, was);
	format(is_text, is);
	if (rule->kind == BOUND_VALUE)
		return xasprintf("%s is %s", name, is_text);
	if (!was)
		return xasprintf("%s went from %s to %s", name, was_text, is_text);
	return xasprintf("%s went from %s to %s (%+.1f%%)", name, was_text, is_text,
			 100 * ((double)is - was) / was);
}
