// SPDX-License-Identifier: GPL-2.0-only
/*
 * struct task_group is private to the scheduler. Its settings are read through the handlers of the
 * controller's own files, which take no lock, and work for a cgroup of either version.
 */
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "cgroups.h"
#include "compat.h"

static struct cftype *quota_file, *period_file, *burst_file, *weight_file, *shares_file, *idle_file;

static struct cftype *find_file(struct cftype *file, const char *name)
{
	for (; file && file->name[0]; file++)
		if (!strcmp(file->name, name))
			return file;
	return NULL;
}

void sm_cgroups_init(void)
{
	struct cgroup_subsys *controller;

	rcu_read_lock();
	controller = task_css(&init_task, cpu_cgrp_id)->ss;
	rcu_read_unlock();

	quota_file = find_file(controller->legacy_cftypes, "cfs_quota_us");
	period_file = find_file(controller->legacy_cftypes, "cfs_period_us");
	weight_file = find_file(controller->dfl_cftypes, "weight");
	burst_file = find_file(controller->legacy_cftypes, "cfs_burst_us");
	shares_file = find_file(controller->legacy_cftypes, "shares");
	idle_file = find_file(controller->dfl_cftypes, "idle");
}

/* The one function through which every write to a cgroup's file goes, or NULL. */
void *sm_cgroup_write_function(void)
{
	return weight_file && weight_file->kf_ops ? weight_file->kf_ops->write : NULL;
}

bool sm_cgroups_have_quotas(void)
{
	return quota_file && quota_file->read_s64 && period_file && period_file->read_u64;
}

struct cgroup *sm_root_cgroup(void)
{
	return task_css(&init_task, cpu_cgrp_id)->cgroup;
}

/* In version 2 a task can be deeper than the nearest cgroup that has the controller. */
struct cgroup *sm_task_cgroup(struct task_struct *task)
{
	struct cgroup *unified = task_dfl_cgroup(task);
	struct cgroup *cpu = task_css(task, cpu_cgrp_id)->cgroup;

	return cpu->root == unified->root ? unified : cpu;
}

/* Returns 0 for no limit. */
u64 sm_css_quota_us(struct cgroup_subsys_state *css)
{
	s64 quota_us = sm_cgroups_have_quotas() ? quota_file->read_s64(css, quota_file) : 0;

	return max(quota_us, 0LL);
}

u32 sm_css_period_us(struct cgroup_subsys_state *css)
{
	return sm_cgroups_have_quotas() ? period_file->read_u64(css, period_file) : 0;
}

static u64 read_number(struct cgroup_subsys_state *css, struct cftype *file)
{
	return file && file->read_u64 ? file->read_u64(css, file) : 0;
}

/* Some kernels round the lowest weights to 0, which in a record means no controller. */
u32 sm_css_weight(struct cgroup_subsys_state *css)
{
	return max(read_number(css, weight_file), 1ULL);
}

u32 sm_css_shares(struct cgroup_subsys_state *css)
{
	return read_number(css, shares_file);
}

u64 sm_css_burst_us(struct cgroup_subsys_state *css)
{
	return read_number(css, burst_file);
}

bool sm_css_idle(struct cgroup_subsys_state *css)
{
	return idle_file && idle_file->read_s64 && idle_file->read_s64(css, idle_file) > 0;
}

/* NULL if @cgroup has no CPU controller of its own. One that has been taken away lingers. */
struct cgroup_subsys_state *sm_cgroup_controller(struct cgroup *cgroup)
{
	struct cgroup *parent = cgroup_parent(cgroup);

	if (parent && !sm_cgroup_is_v1(cgroup) && !sm_children_have_controller(parent))
		return NULL;
	return rcu_dereference(cgroup->subsys[cpu_cgrp_id]);
}

/* Returns the number of the autogroup that @task is scheduled in, and sets @nice; or returns 0. */
u32 sm_task_autogroup(struct task_struct *task, s8 *nice)
{
	/* kernel.sched_autogroup_enabled, which a module cannot read, as it last showed. */
	static bool enabled;
	const struct sm_autogroup *group = sm_session_autogroup(task);

	if (!group || !group->id || task_css(task, cpu_cgrp_id)->parent)
		return 0;
	/* An exiting task is taken out of its autogroup, which says nothing of its life. */
	if (!(task->flags & PF_EXITING)) {
		bool inside = group->task_group == READ_ONCE(task->sched_task_group);

		if (READ_ONCE(enabled) != inside)
			WRITE_ONCE(enabled, inside);
		if (!inside)
			return 0;
	} else if (!READ_ONCE(enabled)) {
		return 0;
	}
	*nice = READ_ONCE(group->nice);
	return group->id;
}
