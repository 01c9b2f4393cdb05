// SPDX-License-Identifier: GPL-2.0-only
/* The small parsers: of what options take, and of /proc/schedstat. */
#include "analysis/rule.h"
#include "base/cpulist.h"
#include "base/parse.h"
#include "kernel/machine.h"
#include "replay/changes.h"

#include "fuzz.h"

static void try_numbers(const char *text)
{
	u64 number;
	s64 signed_number;

	if (!parse_u64("number", text, 1, U32_MAX, &number))
		require(number == strtoull(text, NULL, 10) && number && number <= U32_MAX);
	if (!parse_s64("number", text, INT64_MIN, INT64_MAX, &signed_number))
		require(signed_number == strtoll(text, NULL, 10));
	if (!parse_duration("duration", text, &number))
		require(number <= INT64_MAX);
	parse_size("size", text, &number);
}

static void try_cpulist(const char *text)
{
	struct cpulist list = {}, again = {};
	char *printed;

	if (parse_cpulist("CPUs", text, &list))
		return;
	printed = format_cpulist(list.words, ARRAY_SIZE(list.words));
	require(!parse_cpulist("CPUs", printed, &again) && !memcmp(&list, &again, sizeof(list)));
	free(printed);
}

static void try_rule(const char *text)
{
	static const u64 figures[] = { 0, NSEC_PER_MSEC, U64_MAX };
	struct rules rules = {};
	struct metrics old = {}, new = {};
	const struct rule *rule = rules_add(&rules, "rule", text) ? NULL : rules.list.items;

	for (size_t i = 0; rule && i < ARRAY_SIZE(figures) * ARRAY_SIZE(figures); i++) {
		metric_set(&old, rule->metric, figures[i / ARRAY_SIZE(figures)]);
		metric_set(&new, rule->metric, figures[i % ARRAY_SIZE(figures)]);
		if (rule_broken(rule, "redis", &old, &new))
			free(rule_evidence(rule, &old, &new));
	}
	rules_free(&rules);
}

static void try_changes(const char *text)
{
	struct changes changes = {};

	if (!changes_add_task(&changes, "--set", text)) {
		const struct task_change *change = changes.tasks.items ?: changes.work.items;

		require(!strncmp(text, change->glob, strlen(change->glob)));
		require(change->kind == CHANGE_RUNTIME || change->kind == CHANGE_PERIOD ||
			(change->value >= -20 && change->value <= 99));
	}
	if (!changes_add_group(&changes, CHANGE_QUOTA, text)) {
		const struct group_change *change = changes.groups.items;

		require(*change->cgroup && !change->value == !change->period_us);
	}
	for (enum group_change_kind kind = CHANGE_BURST; kind <= CHANGE_IDLE; kind++)
		changes_add_group(&changes, kind, text);
	changes_free(&changes);
}

static void try_schedstat(const u8 *data, size_t size)
{
	FILE *file = xcheck(fmemopen((void *)data, size, "r"));
	struct batch batch = {};

	machine_parse_balance(file, &batch, 1);
	batch_free(&batch);
	fclose(file);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = memcpy(xzalloc(size + 1), data, size);

	try_numbers(text);
	try_cpulist(text);
	try_rule(text);
	try_changes(text);
	if (size)
		try_schedstat(data, size);
	free(text);
	return 0;
}
