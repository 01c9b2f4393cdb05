// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "model/reason.h"

const struct reason_info reason_info[NR_REASONS] = {
#define DESCRIBE_REASON(name, ...) { __VA_ARGS__ },
	REASONS(DESCRIBE_REASON)
};

const struct cause_info cause_info[NR_CAUSES] = {
	[CAUSE_THROTTLED] = { "throttled_ns", "throttled" },
	[CAUSE_CONTENDED] = { "contended_ns", "contended" },
	[CAUSE_IDLE_CPU] = { "idle_cpu_ns", "idle CPU" },
	[CAUSE_UNKNOWN] = { "unknown_ns", "unknown" },
};

enum reason find_reason(const char *key)
{
	for_each_reason(reason) {
		if (!strcmp(key, reason_info[reason].key))
			return reason;
	}
	return NR_REASONS;
}

void times_add(struct times *into, const struct times *from)
{
	for_each_reason(reason)
		into->ns[reason] += from->ns[reason];
}

u64 times_sum(const struct times *times)
{
	u64 ns = 0;

	for_each_reason(reason)
		ns += times->ns[reason];
	return ns;
}

u64 times_in(const struct times *times, enum task_status status)
{
	u64 ns = 0;

	for_each_reason(reason)
		ns += reason_info[reason].status == status ? times->ns[reason] : 0;
	return ns;
}

struct causes times_causes(const struct times *times, u64 wait_ns)
{
	struct causes causes = {};

	for_each_reason(reason) {
		if (reason_info[reason].status == TASK_WAITING)
			causes.ns[reason_info[reason].cause] += times->ns[reason];
	}
	causes.ns[CAUSE_UNKNOWN] = wait_ns - min(causes_sum(&causes), wait_ns);
	return causes;
}
