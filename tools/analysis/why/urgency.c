// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched.h>
#include <math.h>

#include "analysis/shares.h"
#include "analysis/why/urgency.h"

/* Weights that are closer than this count as equal. */
#define WEIGHT_MARGIN	1.2

static double nice_weight(int nice)
{
	return nice ? DEFAULT_WEIGHT * pow(NICE_STEP, -nice) : DEFAULT_WEIGHT;
}

static int depth_of(const struct cgroup *group)
{
	int depth = 0;

	for (; group; group = cpu_group(group->parent))
		depth++;
	return depth;
}

static inline void take_task(struct setting *setting, u8 policy, s16 prio)
{
	s8 nice = prio >= PRIO_FIRST_NORMAL ? min(prio - PRIO_NICE_0, 19) : 0;

	*setting = (struct setting){
		SETTING_TASK, policy, prio, policy == SCHED_IDLE, nice,
		.weight = policy == SCHED_IDLE ? IDLE_WEIGHT : nice_weight(nice),
	};
}

/* Makes @setting what that of @group was at @time_ns, and returns the group above it. */
static inline const struct cgroup *ascend(struct setting *setting, const struct cgroup *group,
					  u64 time_ns)
{
	setting->kind = SETTING_CGROUP;
	setting->cgroup = group;
	setting->weight = time_ns < group->reweighted_ns ? group->earlier_weight :
							   cgroup_weight(group);
	setting->idle = setting->weight == IDLE_WEIGHT;
	return cpu_group(group->parent);
}

static void take_autogroup(struct setting *setting, const struct task *task)
{
	if (setting->kind != SETTING_TASK || !task->autogroup)
		return;
	setting->kind = SETTING_AUTOGROUP;
	setting->autogroup = task->autogroup;
	setting->nice = task->autogroup_nice;
	setting->idle = false;
	setting->weight = nice_weight(setting->nice);
}

static void find_settings(struct rivalry *rivalry, u64 time_ns)
{
	const struct task *waiter = rivalry->waiter, *rival = rivalry->rival;
	const struct cgroup *ours = cpu_group(waiter->cgroup), *theirs = cpu_group(rival->cgroup);
	int lead = ours == theirs ? 0 : depth_of(ours) - depth_of(theirs);

	if (!waiter->cgroup || !rival->cgroup)
		return;
	for (; lead > 0; lead--)
		ours = ascend(&rivalry->ours, ours, time_ns);
	for (; lead < 0; lead++)
		theirs = ascend(&rivalry->theirs, theirs, time_ns);
	while (ours != theirs) {
		ours = ascend(&rivalry->ours, ours, time_ns);
		theirs = ascend(&rivalry->theirs, theirs, time_ns);
	}
	if (!ours && waiter->autogroup != rival->autogroup) {
		take_autogroup(&rivalry->ours, waiter);
		take_autogroup(&rivalry->theirs, rival);
	}
}

bool weights_differ(const struct rivalry *rivalry)
{
	double ours = rivalry->ours.weight, theirs = rivalry->theirs.weight;

	return max(ours, theirs) > min(ours, theirs) * WEIGHT_MARGIN;
}

static void judge(struct rivalry *rivalry, u64 time_ns)
{
	s16 ours = rivalry->ours.prio, theirs = rivalry->theirs.prio;

	rivalry->urgency = RIVAL_PEER;
	if (!is_realtime(ours) && !is_realtime(theirs)) {
		find_settings(rivalry, time_ns);
		if (rivalry->theirs.weight > rivalry->ours.weight && weights_differ(rivalry))
			rivalry->urgency = RIVAL_URGENT;
	} else if (ours != theirs && ours != PRIO_UNKNOWN && theirs != PRIO_UNKNOWN) {
		rivalry->urgency = theirs < ours ? RIVAL_URGENT : RIVAL_OUTRANKED;
	}
}

struct rivalry rivalry_now(const struct task *waiter, const struct task *rival)
{
	struct rivalry rivalry = { waiter, rival };

	take_task(&rivalry.ours, waiter->policy, waiter->prio);
	take_task(&rivalry.theirs, rival->policy, rival->prio);
	judge(&rivalry, U64_MAX);
	return rivalry;
}

void note_raise(struct raised *raised, const struct model *model, const struct task *task,
		const struct task *before)
{
	if (task->status == TASK_WAITING && task->prio < before->prio)
		*raised = (struct raised){ model->now_ns, before->prio, before->policy };
}

void rivalry_then(struct rivalry *rivalry, const struct wait *wait, const struct raised *raised,
		  const struct slice *part)
{
	const struct task *waiter = wait->task, *rival = part->task;

	rivalry->waiter = waiter;
	rivalry->rival = rival;
	if (raised->time_ns > part->start_ns)
		take_task(&rivalry->ours, raised->policy, raised->prio);
	else
		take_task(&rivalry->ours, waiter->policy, waiter->prio);
	/* A task that raises its own priority is seen to have done so only after its slice. */
	if (rival->prio < part->prio || part->prio == PRIO_UNKNOWN)
		take_task(&rivalry->theirs, rival->policy, rival->prio);
	else
		take_task(&rivalry->theirs, part->policy, part->prio);
	judge(rivalry, (part->start_ns + part->end_ns) / 2);
}

bool setting_covers(const struct setting *setting, const struct task *task)
{
	const struct cgroup *cgroup = task->cgroup;

	if (setting->kind != SETTING_CGROUP)
		return setting->kind == SETTING_AUTOGROUP && task->autogroup == setting->autogroup;
	while (cgroup && cgroup != setting->cgroup)
		cgroup = cgroup->parent;
	return cgroup;
}

char *describe_setting(const struct setting *setting)
{
	const struct cgroup *cgroup = setting->cgroup;

	if (setting->kind == SETTING_TASK && setting->idle)
		return xstrdup("SCHED_IDLE");
	if (setting->kind == SETTING_TASK)
		return xstrdup(priority_text(setting->policy, setting->prio) ?:
									       "no known priority");
	if (setting->kind == SETTING_AUTOGROUP)
		return xasprintf("nice %d of its autogroup", setting->nice);
	if (setting->idle)
		return xasprintf("cpu.idle of %s", cgroup_text(cgroup));
	if (cgroup->v1)
		return xasprintf("cpu.shares %u of %s", weight_to_shares(setting->weight),
				 cgroup_text(cgroup));
	return xasprintf("cpu.weight %.0f of %s", setting->weight, cgroup_text(cgroup));
}
