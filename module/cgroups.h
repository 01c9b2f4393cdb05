/* SPDX-License-Identifier: GPL-2.0-only */
/* The cgroup hierarchy that has the CPU controller, whether of version 1 or 2. */
#ifndef SM_CGROUPS_H
#define SM_CGROUPS_H

#include <linux/cgroup.h>

void sm_cgroups_init(void);
bool sm_cgroups_have_quotas(void);
void *sm_cgroup_write_function(void);

/* All of these need rcu_read_lock(). */
struct cgroup *sm_root_cgroup(void);
struct cgroup *sm_task_cgroup(struct task_struct *task);
u64 sm_css_quota_us(struct cgroup_subsys_state *css);
u32 sm_css_period_us(struct cgroup_subsys_state *css);
u32 sm_css_weight(struct cgroup_subsys_state *css);
u32 sm_css_shares(struct cgroup_subsys_state *css);
u64 sm_css_burst_us(struct cgroup_subsys_state *css);
bool sm_css_idle(struct cgroup_subsys_state *css);
struct cgroup_subsys_state *sm_cgroup_controller(struct cgroup *cgroup);
u32 sm_task_autogroup(struct task_struct *task, s8 *nice);

static inline bool sm_children_have_controller(const struct cgroup *cgroup)
{
	return READ_ONCE(cgroup->subtree_control) & BIT(cpu_cgrp_id);
}

static inline bool sm_cgroup_is_v1(const struct cgroup *cgroup)
{
	return cgroup->root->hierarchy_id;
}

#endif
