// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"
#include "base/parse.h"
#include "replay/changes.h"

/* The kernel's bounds for cpu.max. */
#define MIN_QUOTA_US	1000ULL
#define MAX_QUOTA_US	((1ULL << 44) - 1)
#define MAX_PERIOD_US	1000000ULL

static int parse_task_change(struct task_change *change, const char *what, char *text)
{
	static const char *const kinds[] = { "fifo", "rr", "nice", "cpus", NULL };
	char *key = strrchr(text, ':'), *value = key ? strchr(key, '=') : NULL;
	int kind;

	if (!value)
		return pr_err("%s: '%s' is not GLOB:fifo=N, :rr=N, :nice=N or :cpus=LIST",
			      what, text);
	*key++ = '\0';
	*value++ = '\0';
	kind = parse_choice(what, key, kinds);
	if (kind < 0)
		return -1;
	change->kind = kind;
	if (kind == CHANGE_CPUS)
		return parse_cpulist(what, value, &change->cpus);
	if (kind == CHANGE_NICE)
		return parse_s64(what, value, -20, 19, &change->value);
	return parse_s64(what, value, 1, 99, &change->value);
}

int changes_add_task(struct changes *changes, const char *what, const char *text)
{
	struct task_change *change = array_add(&changes->tasks);

	change->glob = xstrdup(text);
	return parse_task_change(change, what, change->glob);
}

/* A bare number is microseconds, as in cpu.max. */
static int parse_microseconds(const char *what, const char *text, u64 highest, u64 *us)
{
	u64 ns;

	if (!text[strspn(text, "0123456789")])
		return parse_u64(what, text, MIN_QUOTA_US, highest, us);
	if (parse_duration(what, text, &ns))
		return -1;
	*us = ns / NSEC_PER_USEC;
	if (*us < MIN_QUOTA_US || *us > highest)
		return pr_err("%s: '%s' is out of range (from 1ms, and a period up to 1s)",
			      what, text);
	return 0;
}

int changes_add_quota(struct changes *changes, const char *what, const char *text)
{
	struct quota_change *change = array_add(&changes->quotas);
	char *quota, *period;

	change->path = xasprintf("%s%s", *text == '/' ? "" : "/", text);
	quota = strrchr(change->path, '=');
	period = quota ? strchr(quota, '/') : NULL;
	if (!quota || *text == '=' || (!period && strcmp(quota, "=max")))
		return pr_err("%s: '%s' is not CGROUP=QUOTA/PERIOD or CGROUP=max", what, text);
	if (quota > change->path + 1 && quota[-1] == '/')
		quota[-1] = '\0';
	*quota++ = '\0';
	if (!period)
		return 0;
	*period++ = '\0';
	return parse_microseconds(what, quota, MAX_QUOTA_US, &change->quota_us) ?:
	       parse_microseconds(what, period, MAX_PERIOD_US, &change->period_us);
}

void changes_free(struct changes *changes)
{
	array_for_each(change, &changes->tasks)
		free(change->glob);
	array_for_each(change, &changes->quotas)
		free(change->path);
	array_free(&changes->without);
	array_free(&changes->tasks);
	array_free(&changes->quotas);
}
