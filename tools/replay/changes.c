// SPDX-License-Identifier: GPL-2.0-only
#include <sched.h>

#include "base/error.h"
#include "base/parse.h"
#include "replay/changes.h"

/* The kernel's bounds for cpu.max, cpu.weight and a deadline task's runtime. */
#define MIN_QUOTA_US	1000ULL
#define MAX_QUOTA_US	((1ULL << 44) - 1)
#define MAX_PERIOD_US	1000000ULL
#define MAX_WEIGHT	10000
#define MIN_RUNTIME_NS	1024

static int parse_policy(const char *what, const char *text, s64 *policy)
{
	static const char *const names[] = { "other", "batch", "idle", NULL };
	static const u8 policies[] = { SCHED_OTHER, SCHED_BATCH, SCHED_IDLE };
	int index = parse_choice(what, text, names);

	if (index < 0)
		return -1;
	*policy = policies[index];
	return 0;
}

static int parse_nanoseconds(const char *what, const char *text, s64 *value)
{
	u64 ns;

	if (parse_duration(what, text, &ns))
		return -1;
	*value = ns;
	return ns < MIN_RUNTIME_NS ? pr_err("%s: '%s' is too short", what, text) : 0;
}

static int parse_task_value(struct task_change *change, const char *what, const char *text)
{
	static const char *const works[] = { "fixed", "growing", NULL };

	switch (change->kind) {
	case CHANGE_CPUS:
		return parse_cpulist(what, text, &change->cpus);
	case CHANGE_NICE:
	case CHANGE_AUTOGROUP:
		return parse_s64(what, text, -20, 19, &change->value);
	case CHANGE_POLICY:
		return parse_policy(what, text, &change->value);
	case CHANGE_RUNTIME:
	case CHANGE_PERIOD:
		return parse_nanoseconds(what, text, &change->value);
	case CHANGE_WORK:
		change->value = parse_choice(what, text, works);
		return change->value < 0 ? -1 : 0;
	default:
		return parse_s64(what, text, 1, 99, &change->value);
	}
}

static int parse_task_change(struct task_change *change, const char *what, char *text)
{
	static const char *const kinds[] = {
		"fifo", "rr", "nice", "cpus", "policy", "autogroup", "runtime", "work", "period",
		NULL,
	};
	char *key = strrchr(text, ':'), *value = key ? strchr(key, '=') : NULL;
	int kind;

	if (!value)
		return pr_err("%s: '%s' is not GLOB:SETTING=VALUE, as in 'audio:fifo=50'",
			      what, text);
	*key++ = '\0';
	*value++ = '\0';
	kind = parse_choice(what, key, kinds);
	if (kind < 0)
		return -1;
	change->kind = kind;
	return parse_task_value(change, what, value);
}

int changes_add_task(struct changes *changes, const char *what, const char *text)
{
	struct task_change change = { xstrdup(text) };
	int ret = parse_task_change(&change, what, change.glob);

	if (change.kind >= CHANGE_WORK)
		array_push(&changes->work, change);
	else
		array_push(&changes->tasks, change);
	return ret;
}

/* A bare number is microseconds, as in cpu.max. */
static int parse_microseconds(const char *what, const char *text, u64 lowest, u64 highest, u64 *us)
{
	u64 ns;

	if (!text[strspn(text, "0123456789")])
		return parse_u64(what, text, lowest, highest, us);
	if (parse_duration(what, text, &ns))
		return -1;
	*us = ns / NSEC_PER_USEC;
	if (*us < lowest || *us > highest)
		return pr_err("%s: '%s' is out of range (from 1ms, and a period up to 1s)",
			      what, text);
	return 0;
}

static int parse_group_value(struct group_change *change, char *text)
{
	const char *what = change->option;
	char *period = strchr(text, '/');

	if (change->kind == CHANGE_BURST)
		return parse_microseconds(what, text, 0, MAX_QUOTA_US, &change->value);
	if (change->kind == CHANGE_WEIGHT)
		return parse_u64(what, text, 1, MAX_WEIGHT, &change->value);
	if (change->kind == CHANGE_IDLE)
		return parse_u64(what, text, 0, 1, &change->value);
	if (!period)
		return strcmp(text, "max") ?
		       pr_err("%s: '%s' is not QUOTA/PERIOD or max", what, text) : 0;
	*period++ = '\0';
	return parse_microseconds(what, text, MIN_QUOTA_US, MAX_QUOTA_US, &change->value) ?:
	       parse_microseconds(what, period, MIN_QUOTA_US, MAX_PERIOD_US, &change->period_us);
}

int changes_add_group(struct changes *changes, enum group_change_kind kind, const char *text)
{
	static const char *const options[] = {
		"--cpu-max", "--cpu-burst", "--cpu-weight", "--cpu-idle",
	};
	struct group_change *change = array_add(&changes->groups);
	char *value;

	*change = (struct group_change){ options[kind], xstrdup(text), kind };
	value = strrchr(change->cgroup, '=');
	if (!value || value == change->cgroup)
		return pr_err("%s: '%s' is not CGROUP=VALUE", change->option, text);
	if (value > change->cgroup + 1 && value[-1] == '/')
		value[-1] = '\0';
	*value++ = '\0';
	return parse_group_value(change, value);
}

void changes_free(struct changes *changes)
{
	array_for_each(change, &changes->tasks)
		free(change->glob);
	array_for_each(change, &changes->work)
		free(change->glob);
	array_for_each(change, &changes->groups)
		free(change->cgroup);
	array_free(&changes->without);
	array_free(&changes->tasks);
	array_free(&changes->work);
	array_free(&changes->groups);
}
