// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched.h>

#include "analysis/undue.h"
#include "analysis/why/urgency.h"
#include "model/history.h"

#define BACKGROUND_NICE		10
/* Above cpu.weight 1, which is 10 in cpu.shares and so not exactly 1 again. */
#define BACKGROUND_WEIGHT	1.5

struct asked {
	const struct wait *wait;
	u64 ns;
};

bool in_background_cgroup(const struct task *task)
{
	for (const struct cgroup *group = cpu_group(task->cgroup); group;
	     group = cpu_group(group->parent)) {
		if (cgroup_weight(group) < BACKGROUND_WEIGHT)
			return true;
	}
	return false;
}

bool is_background_task(const struct task *task)
{
	if (is_realtime(task->prio))
		return false;
	return task->policy == SCHED_IDLE || in_background_cgroup(task) ||
	       (task->prio != PRIO_UNKNOWN && task->prio >= PRIO_NICE_0 + BACKGROUND_NICE);
}

static void add_if_asked(void *context, const struct slice *part)
{
	struct asked *asked = context;
	struct rivalry rivalry;

	if (part->task->interrupt)
		return;
	rivalry_then(&rivalry, asked->wait, &(struct raised){}, part);
	if (rivalry.urgency == RIVAL_URGENT && rivalry.ours.weight < DEFAULT_WEIGHT)
		asked->ns += part->end_ns - part->start_ns;
}

u64 wait_asked_ns(const struct model *model, const struct wait *wait)
{
	struct asked asked = { wait };

	if (is_background_task(wait->task))
		return wait->end_ns - wait->start_ns - wait->throttled_ns;
	wait_sample(model, wait, false, add_if_asked, &asked);
	return asked.ns;
}
