// SPDX-License-Identifier: GPL-2.0-only
/*
 * struct task_group is private to the scheduler. Its settings are read through the handlers of the
 * controller's own files, which take no lock, and work for a cgroup of either version.
 */
#include <linux/sched/task.h>

#include "cgroups.h"

static struct cftype *quota_file, *period_file, *weight_file;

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

u32 sm_css_weight(struct cgroup_subsys_state *css)
{
	return weight_file && weight_file->read_u64 ? weight_file->read_u64(css, weight_file) : 0;
}
