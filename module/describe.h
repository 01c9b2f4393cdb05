/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turns kernel objects into records, for the rings and for netlink alike. Each function fills a
 * zeroed record, all but its @delta and @running, and is safe in any probe.
 */
#ifndef SM_DESCRIBE_H
#define SM_DESCRIBE_H

#include <linux/sched.h>

#include "uapi/records.h"

struct cgroup;

u32 sm_affinity_size(void);
u32 sm_affinity_hash(const struct task_struct *task);
u32 sm_cgroup_size(const char *path);
void sm_describe_identity(struct schedmon_identity *record, struct task_struct *task,
			  enum schedmon_identity_cause cause, const char *name);
u32 sm_namespaces_size(const struct pid *pid);
void sm_describe_namespaces(struct schedmon_namespaces *record, struct task_struct *task,
			    const struct pid *pid);
void sm_describe_priority(struct schedmon_priority *record, struct task_struct *task, int prio,
			  struct task_struct *donor);
void sm_describe_affinity(struct schedmon_affinity *record, struct task_struct *task);
void sm_describe_cgroup(struct schedmon_cgroup *record, struct cgroup *cgroup, const char *path);
void sm_describe_settings(struct schedmon_settings *record, struct cgroup *cgroup);

static inline void sm_describe_head(struct schedmon_record *head, u8 type, u32 size, u16 info,
				    u32 tid)
{
	head->type = type;
	head->slots = size / SCHEDMON_SLOT_SIZE;
	head->info = info;
	head->tid = tid;
}

/*
 * One word that changes with a task's priority, and is never 0. Its upper half is the @info of a
 * switch to the task. @prio alone would miss FIFO to RR, and OTHER to IDLE. It leaves out only what
 * inheritance hides, and that is recorded when the inheritance ends.
 */
static __always_inline u32 sm_priority_key(const struct task_struct *task, int prio)
{
	u32 key = prio;

	key = (key << (SCHEDMON_INFO_PRIO_SHIFT - SCHEDMON_INFO_POLICY_SHIFT)) + task->policy;
	return (key << (SCHEDMON_INFO_POLICY_SHIFT + 16)) + task->static_prio;
}

static __always_inline u16 sm_priority_info(u32 key)
{
	return key >> 16;
}

#endif
