/* SPDX-License-Identifier: GPL-2.0-only */
/* The cgroup hierarchy that has the CPU controller, whether of version 1 or 2. */
#ifndef SM_CGROUPS_H
#define SM_CGROUPS_H

#include <linux/cgroup.h>

void sm_cgroups_init(void);
bool sm_cgroups_have_quotas(void);

/* All of these need rcu_read_lock(). */
struct cgroup *sm_root_cgroup(void);
struct cgroup *sm_task_cgroup(struct task_struct *task);
u64 sm_css_quota_us(struct cgroup_subsys_state *css);
u32 sm_css_period_us(struct cgroup_subsys_state *css);
u32 sm_css_weight(struct cgroup_subsys_state *css);

#endif
