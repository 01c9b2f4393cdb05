// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"
#include "model/cgroup_name.h"
#include "replay/grouping.h"

/* A glob does not take in the root, whose limit would hold every thread. */
static bool is_changed(const struct group_change *change, const char *path)
{
	if (path && !strcmp(path, "/"))
		return !strcmp(change->cgroup, "/");
	return cgroup_is(change->cgroup, path);
}

static bool sets_autogroup(const struct grouping *grouping, const struct task_change *change,
			   const struct task *task)
{
	return change->kind == CHANGE_AUTOGROUP && task->autogroup &&
	       name_matches(change->glob, task_name(task)) &&
	       is_replayed(grouping->activities, task);
}

static void change_cgroup(struct group_limits *limits, const struct group_change *change)
{
	switch (change->kind) {
	case CHANGE_QUOTA:
		limits->quota_us = change->value;
		limits->period_us = change->period_us;
		break;
	case CHANGE_BURST:
		limits->burst_us = change->value;
		break;
	case CHANGE_WEIGHT:
		limits->weight = change->value;
		limits->shares = 0;
		limits->idle = false;
		break;
	case CHANGE_IDLE:
		/* The kernel gives a cgroup that is no longer idle the default weight. */
		if (limits->idle && !change->value) {
			limits->weight = DEFAULT_WEIGHT;
			limits->shares = 0;
		}
		limits->idle = change->value;
		break;
	}
}

static struct group_limits with_changes(const struct grouping *grouping,
					const struct plan_group *group, struct group_limits limits)
{
	array_for_each(change, &grouping->changes->groups) {
		if (is_changed(change, group->path))
			change_cgroup(&limits, change);
	}
	array_for_each(change, &grouping->changes->tasks) {
		if (change->kind != CHANGE_AUTOGROUP || !group->autogroup)
			continue;
		model_for_each_task(task, grouping->activities->observer.model) {
			if (task->autogroup == group->autogroup &&
			    sets_autogroup(grouping, change, task))
				limits.nice = change->value;
		}
	}
	/* The kernel allows no more. */
	limits.burst_us = min(limits.burst_us, limits.quota_us);
	return limits;
}

/* @history may be NULL. */
static u32 add_group(struct grouping *grouping, struct plan_group group,
		     const struct group_history *history)
{
	struct plan *plan = grouping->plan;
	struct group_limits last = with_changes(grouping, &group, (struct group_limits){});

	group.limits = last;
	for (size_t i = 0; history && i < history->list.nr; i++) {
		const struct dated_limits *entry = &history->list.items[i];
		struct group_limits limits = with_changes(grouping, &group, entry->limits);
		u64 time_ns = i ? sub_floor(entry->time_ns, plan->start_ns) : 0;

		if (time_ns >= plan->wall_ns && time_ns)
			break;
		if (!time_ns) {
			group.limits = limits;
		} else if (!same_limits(&last, &limits)) {
			array_push(&plan->group_steps, { time_ns, plan->groups.nr, last, limits });
			plan->needs_groups |= !!limits.quota_us;
		}
		last = limits;
	}
	if (group.limits.quota_us && history && history->nr_refills > grouping->most_refills) {
		grouping->most_refills = history->nr_refills;
		plan->throttled_group = plan->groups.nr;
		plan->refill_ns = history->refill_ns;
	}
	plan->needs_groups |= !!group.limits.quota_us;
	array_push(&plan->groups, group);
	return plan->groups.nr - 1;
}

void grouping_start(struct grouping *grouping, struct plan *plan,
		    const struct activities *activities, const struct changes *changes)
{
	*grouping = (struct grouping){ plan, activities, changes };
	add_group(grouping, (struct plan_group){ .path = "/" }, NULL);
	if (changes->groups.nr)
		plan->demands_groups = changes->groups.items[0].option;
	array_for_each(change, &changes->tasks) {
		if (change->kind == CHANGE_AUTOGROUP)
			plan->demands_groups = "--set";
	}
}

static bool schedules(const struct grouping *grouping, const struct cgroup *cgroup,
		      const struct group_history *history)
{
	array_for_each(change, &grouping->changes->groups) {
		if (is_changed(change, cgroup->path))
			return true;
	}
	for (size_t i = 0; history && i < history->list.nr; i++) {
		const struct group_limits *limits = &history->list.items[i].limits;

		if (limits->weight || limits->shares || limits->idle || limits->quota_us)
			return true;
	}
	return false;
}

/* A cgroup without the CPU controller is, to the scheduler, the nearest above it that has it. */
static u32 cgroup_index(struct grouping *grouping, const struct cgroup *cgroup)
{
	const struct group_history *history;
	uintptr_t known;
	u32 index;

	if (!cgroup || (cgroup->path && !strcmp(cgroup->path, "/")))
		return 0;
	known = (uintptr_t)map_get(&grouping->cgroups, cgroup->id);
	if (known)
		return known - 1;
	history = map_get(&grouping->activities->groups.cgroups, cgroup->id);
	index = cgroup_index(grouping, cgroup->parent);
	if (schedules(grouping, cgroup, history))
		index = add_group(grouping, (struct plan_group){ cgroup->path, index }, history);
	map_put(&grouping->cgroups, cgroup->id, (void *)(uintptr_t)(index + 1));
	return index;
}

/* To the scheduler, an autogroup is a cgroup just below the root. */
static u32 autogroup_index(struct grouping *grouping, u32 id)
{
	uintptr_t known = (uintptr_t)map_get(&grouping->autogroups, id);

	if (!known) {
		known = 1 + add_group(grouping, (struct plan_group){ .autogroup = id },
				      map_get(&grouping->activities->groups.autogroups, id));
		map_put(&grouping->autogroups, id, (void *)known);
	}
	return known - 1;
}

u32 grouping_index(struct grouping *grouping, const struct attributes *attributes)
{
	u32 index = cgroup_index(grouping, attributes->cgroup);

	if (!index && attributes->autogroup)
		index = autogroup_index(grouping, attributes->autogroup);
	grouping->first_group = grouping->first_group ?: index + 1;
	grouping->plan->needs_groups |= grouping->first_group != index + 1;
	return index;
}

static int check_cgroup(const struct plan *plan, const struct group_change *change)
{
	array_for_each(group, &plan->groups) {
		if (is_changed(change, group->path))
			return 0;
	}
	return pr_err("%s: no replayed task is in the cgroup %s (%s)", change->option,
		      change->cgroup, "see 'schedmon summary --by cgroup'");
}

static int check_autogroup(const struct grouping *grouping, const struct task_change *change)
{
	model_for_each_task(task, grouping->activities->observer.model) {
		if (sets_autogroup(grouping, change, task))
			return 0;
	}
	return pr_err("--set: no replayed task named '%s' is in an autogroup", change->glob);
}

static int compare_group_steps(const void *left, const void *right)
{
	const struct group_step *a = left, *b = right;

	return compare_numbers(a->time_ns, b->time_ns) ?: compare_numbers(a->group, b->group);
}

int grouping_finish(struct grouping *grouping)
{
	int ret = 0;

	array_sort(&grouping->plan->group_steps, compare_group_steps);
	array_for_each(change, &grouping->changes->groups)
		ret = ret ?: check_cgroup(grouping->plan, change);
	array_for_each(change, &grouping->changes->tasks) {
		if (change->kind == CHANGE_AUTOGROUP)
			ret = ret ?: check_autogroup(grouping, change);
	}
	map_free(&grouping->cgroups);
	map_free(&grouping->autogroups);
	return ret;
}
