// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/rule.h"
#include "kselftest_harness.h"
#include "lib/capture.h"

#define NONE	U64_MAX

static struct metrics all_at(u64 value)
{
	struct metrics metrics = {};

	for (int metric = 0; value != NONE && metric < NR_ALL_METRICS; metric++)
		metric_set(&metrics, metric, value);
	return metrics;
}

TEST(rules_judge_values_changes_and_shares)
{
	static const struct {
		const char *text;
		u64 old, new;
		bool broken;
	} cases[] = {
		{ "wait_max > 5ms", 0, 5000000, false },
		{ "wait_max > 5ms", 0, 5000001, true },
		{ "wait_max>=5ms", 0, 5000000, true },
		{ "wait_max > 5ms", NONE, 6000000, true },
		{ "wait_max > 5ms", 6000000, NONE, false },
		{ " run < 1us ", 0, 999, true },
		{ "wait > +2us", 5000, 7000, false },
		{ "wait > +2us", 5000, 7001, true },
		{ "wait > +2us", NONE, 7001, false },
		{ "switches < -3", 10, 7, false },
		{ "switches <= -3", 10, 7, true },
		{ "wait_p99 > +20%", 100, 120, false },
		{ "wait_p99 > +20%", 100, 121, true },
		{ "wait_p50 < -2.5%", 1000, 975, false },
		{ "wait_p50 < -2.5%", 1000, 974, true },
		{ "wait > +20%", 0, 1, true },
		{ "wait >= +20%", 0, 0, false },
		{ "a:b<*: wait > 0", 0, 1, true },
		{ "other: wait > 0", 0, 1, false },
		{ "interrupted > +1us", 0, 1001, true },
		{ "unknown > 1us", 0, 1000, false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct metrics old = all_at(cases[i].old), new = all_at(cases[i].new);
		struct rules rules = {};

		ASSERT_EQ(0, rules_add(&rules, "--fail-if", cases[i].text));
		EXPECT_EQ(cases[i].broken, rule_broken(rules.list.items, "a:b<c", &old, &new))
			TH_LOG("case %zu: %s", i, cases[i].text);
		rules_free(&rules);
	}
}

TEST(what_is_not_a_rule_is_refused)
{
	static const char *const texts[] = {
		"", "wait", "wait >", "wait > 5", "wait = 5ms", "latency > 5ms", "wait > 20%",
		"wait > +%", "wait > +1e3%", "wait > +-2%", "wait > +2%x", "switches > 5ms",
		"wait > 1ms > 2ms",
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		struct rules rules = {};
		const char *message = stderr_of(rules_add(&rules, "--fail-if", texts[i]));

		EXPECT_NE(NULL, strstr(message, "--fail-if")) TH_LOG("'%s' passed", texts[i]);
		EXPECT_EQ(0, rules.list.nr);
		rules_free(&rules);
	}
}

TEST_HARNESS_MAIN
