// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/groups.h"

const char *const grouping_names[] = { "thread", "process", "cgroup", "pool", NULL };

/* Tasks with equal @id and @likeness are one group. */
struct member {
	struct task *task;
	u64 id;
	struct likeness likeness;
};

static struct member classify(struct task *task, enum grouping by)
{
	struct member member = { task, 1ULL << 32 | task->utid };

	if (by == BY_PROCESS && task->process) {
		member.id = task->process->upid;
	} else if (by == BY_CGROUP) {
		member.id = task->cgroup ? task->cgroup->id : U64_MAX;
	} else if (by == BY_POOL && task->named) {
		member.id = task->process ? task->process->upid : 0;
		member.likeness = likeness_of(task);
	}
	return member;
}

static int compare_keys(const struct member *a, const struct member *b)
{
	return compare_numbers(a->id, b->id) ?: compare_likeness(&a->likeness, &b->likeness);
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return compare_keys(a, b) ?: compare_numbers(a->task->utid, b->task->utid);
}

static int compare_groups(const void *left, const void *right)
{
	const struct group *a = left, *b = right;

	return compare_numbers(b->totals->waits.sum, a->totals->waits.sum) ?:
	       compare_numbers(b->totals->run_ns, a->totals->run_ns) ?:
	       compare_numbers(a->task->tid, b->task->tid) ?:
	       compare_numbers(a->task->utid, b->task->utid);
}

static const char *first_name(const struct task *task, enum grouping by)
{
	const struct task *leader = task->process ? task->process->leader : NULL;

	if (by == BY_CGROUP)
		return task_cgroup_path(task);
	return task_name(by == BY_PROCESS && leader && leader->named ? leader : task);
}

static void join(struct group *group, const struct member *member, const struct totals *totals)
{
	if (!group->sum) {
		group->sum = xzalloc(sizeof(*group->sum));
		task_totals_add(group->sum, group->totals);
		group->totals = group->sum;
	}
	task_totals_add(group->sum, task_totals(totals, member->task));
	group->nr_tasks++;
	if (group->cgroup != member->task->cgroup)
		group->cgroup = NULL;
	if (member->likeness.pattern[0] && !group->pattern &&
	    strcmp(group->name, member->task->name)) {
		group->pattern = xstrdup(member->likeness.pattern);
		group->name = group->pattern;
	}
}

void groups_build(struct groups *groups, const struct totals *totals, enum grouping by)
{
	ARRAY(struct member) members = {};

	model_for_each_task(task, totals->observer.model) {
		if (totals_lists(totals, task))
			array_push(&members, classify(task, by));
	}
	if (by != BY_THREAD)
		array_sort(&members, compare_members);

	*groups = (struct groups){ .tasks = xcalloc(members.nr + 1, sizeof(*groups->tasks)) };
	array_for_each(member, &members) {
		groups->tasks[member - members.items] = member->task;
		if (member != members.items && !compare_keys(member - 1, member)) {
			join(array_last(&groups->list), member, totals);
			continue;
		}
		array_push(&groups->list, {
			.task = member->task,
			.tasks = &groups->tasks[member - members.items],
			.nr_tasks = 1,
			.name = first_name(member->task, by),
			.cgroup = member->task->cgroup,
			.totals = task_totals(totals, member->task),
		});
	}
	array_free(&members);
	array_sort(&groups->list, compare_groups);
}

void groups_free(struct groups *groups)
{
	array_for_each(group, &groups->list) {
		if (group->sum)
			task_totals_free(group->sum);
		free(group->sum);
		free(group->pattern);
	}
	array_free(&groups->list);
	free(groups->tasks);
	groups->tasks = NULL;
}
