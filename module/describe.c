// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cgroup.h>
#include <linux/jhash.h>
#include <linux/pid.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>

#include "cgroups.h"
#include "describe.h"

static u32 affinity_words(void)
{
	return BITS_TO_LONGS(nr_cpu_ids);
}

u32 sm_affinity_size(void)
{
	return round_up(sizeof(struct schedmon_affinity) + affinity_words() * sizeof(u64),
			SCHEDMON_SLOT_SIZE);
}

u32 sm_affinity_hash(const struct task_struct *task)
{
	return jhash2((const u32 *)cpumask_bits(&task->cpus_mask), 2 * affinity_words(), 0);
}

static size_t path_length(const char *path)
{
	return strnlen(path, SCHEDMON_PATH_SIZE - 1);
}

u32 sm_cgroup_size(const char *path)
{
	return round_up(sizeof(struct schedmon_cgroup) + path_length(path) + 1, SCHEDMON_SLOT_SIZE);
}

/* @name is apart from @task because a rename is announced before it is made. */
void sm_describe_identity(struct schedmon_identity *record, struct task_struct *task,
			  enum schedmon_identity_cause cause, const char *name)
{
	struct pid *pid;
	s8 nice = 0;

	sm_describe_head(&record->head, SCHEDMON_REC_IDENTITY, sizeof(*record), cause, task->pid);
	record->pid = task->tgid;
	record->old_tid = task->pid;
	record->flags = task->flags & PF_KTHREAD ? SCHEDMON_TASK_KTHREAD : 0;
	memcpy(record->name, name, strnlen(name, sizeof(record->name) - 1));

	rcu_read_lock();
	record->cgroup_id = cgroup_id(sm_task_cgroup(task));
	record->autogroup = sm_task_autogroup(task, &nice);
	record->flags |= (u32)(u8)nice << SCHEDMON_TASK_NICE_SHIFT;
	/* A task that has been reaped has no pid, and its parent may have been freed. */
	pid = READ_ONCE(task->thread_pid);
	if (pid) {
		record->ns_tid = pid->numbers[pid->level].nr;
		record->parent_pid = rcu_dereference(task->real_parent)->tgid;
	}
	rcu_read_unlock();
}

/* @pid is a task's own, or NULL once it has been reaped. Returns 0 if it needs no record. */
u32 sm_namespaces_size(const struct pid *pid)
{
	if (!pid || !pid->level)
		return 0;
	return sizeof(struct schedmon_namespaces) + pid->level * sizeof(struct schedmon_pid);
}

/* Needs rcu_read_lock(), from before @pid was read. */
void sm_describe_namespaces(struct schedmon_namespaces *record, struct task_struct *task,
			    const struct pid *pid)
{
	const struct pid *process = READ_ONCE(task->signal->pids[PIDTYPE_TGID]);
	unsigned int level;

	sm_describe_head(&record->head, SCHEDMON_REC_NAMESPACES, sm_namespaces_size(pid),
			 pid->level, task->pid);
	for (level = 1; level <= pid->level; level++)
		record->levels[level - 1] = (struct schedmon_pid){
			.inode = pid->numbers[level].ns->ns.inum,
			.tid = pid->numbers[level].nr,
			.pid = process ? process->numbers[level].nr : 0,
		};
}

void sm_describe_priority(struct schedmon_priority *record, struct task_struct *task, int prio,
			  struct task_struct *donor)
{
	sm_describe_head(&record->head, SCHEDMON_REC_PRIORITY, sizeof(*record),
			 sm_priority_info(sm_priority_key(task, prio)), task->pid);
	record->nice = task_nice(task);
	record->rt_priority = task->rt_priority;
	record->normal_prio = task->normal_prio;
	record->donor = donor && prio != task->normal_prio ? donor->pid : SCHEDMON_NO_TID;
	if (task->policy == SCHED_DEADLINE) {
		record->runtime_ns = task->dl.dl_runtime;
		record->deadline_ns = task->dl.dl_deadline;
		record->period_ns = task->dl.dl_period;
	}
}

void sm_describe_affinity(struct schedmon_affinity *record, struct task_struct *task)
{
	u32 i;

	sm_describe_head(&record->head, SCHEDMON_REC_AFFINITY, sm_affinity_size(), affinity_words(),
			 task->pid);
	for (i = 0; i < affinity_words(); i++)
		record->words[i] = cpumask_bits(&task->cpus_mask)[i];
}

void sm_describe_cgroup(struct schedmon_cgroup *record, struct cgroup *cgroup, const char *path)
{
	struct cgroup *parent = cgroup_parent(cgroup);
	struct cgroup_subsys_state *css;

	sm_describe_head(&record->head, SCHEDMON_REC_CGROUP, sm_cgroup_size(path), 0,
			 SCHEDMON_NO_TID);
	record->id = cgroup_id(cgroup);
	record->parent_id = parent ? cgroup_id(parent) : 0;
	memcpy(record->path, path, path_length(path));

	rcu_read_lock();
	css = sm_cgroup_controller(cgroup);
	if (css) {
		record->quota_us = sm_css_quota_us(css);
		record->period_us = sm_css_period_us(css);
		record->weight = sm_css_weight(css);
	}
	rcu_read_unlock();
}

void sm_describe_settings(struct schedmon_settings *record, struct cgroup *cgroup)
{
	u16 flags = sm_cgroup_is_v1(cgroup) ? SCHEDMON_SETTINGS_V1 : 0;
	struct cgroup_subsys_state *css;

	record->id = cgroup_id(cgroup);
	rcu_read_lock();
	css = sm_cgroup_controller(cgroup);
	if (css) {
		record->quota_us = sm_css_quota_us(css);
		record->burst_us = sm_css_burst_us(css);
		record->period_us = sm_css_period_us(css);
		record->weight = sm_css_weight(css);
		record->shares = sm_css_shares(css);
		flags |= sm_css_idle(css) ? SCHEDMON_SETTINGS_IDLE : 0;
	}
	rcu_read_unlock();
	sm_describe_head(&record->head, SCHEDMON_REC_SETTINGS, sizeof(*record), flags,
			 SCHEDMON_NO_TID);
}
