/* SPDX-License-Identifier: GPL-2.0-only */
/* Records when a cgroup's CPU quota holds its tasks back, for which there is no tracepoint. */
#ifndef SM_QUOTA_H
#define SM_QUOTA_H

#include "compat.h"
#include "cpu.h"
#include "tracepoints.h"

extern const struct sm_probe_set sm_quota_probes;

/* @cpu writes the records. The caller holds the lock of @task's run queue. */
void sm_quota_switch(struct sm_cpu *cpu, u64 now, struct task_struct *task, bool throttled);
void sm_quota_queued(struct sm_cpu *cpu, struct task_struct *task);
/* @task moves to another CPU or cgroup. Interrupts are off. */
void sm_quota_moved(struct sm_cpu *cpu, struct task_struct *task);

/* After a write to a quota, which lifts its throttles. */
void sm_quota_check_ends(void);

/* For the calibration. */
void sm_probe_wakeup(void *data, struct task_struct *task);

/* A throttled task is on its cgroup's queue, while that cgroup or one above it is on none. */
static __always_inline bool sm_task_throttled(const struct task_struct *task)
{
	const struct sched_entity *entity;

	if (SM_THROTTLES_TASKS)
		return sm_task_marked_throttled(task);
	for (entity = task->se.parent; entity; entity = entity->parent)
		if (unlikely(!entity->on_rq))
			return task->se.on_rq;
	return false;
}

/*
 * Whether a cgroup of @task has left its queue although it has tasks to run. That is how it looks
 * when @task has used the last of the quota and gone to sleep: the others get no event.
 */
static __always_inline bool sm_siblings_throttled(const struct task_struct *task)
{
	const struct sched_entity *entity;

	for (entity = task->se.parent; !SM_THROTTLES_TASKS && entity; entity = entity->parent)
		if (!entity->on_rq && unlikely(entity->runnable_weight))
			return true;
	return false;
}

/* Whether a switch on @cpu must call sm_quota_switch(), whatever its tasks. */
static __always_inline bool sm_quota_pending(const struct sm_cpu *cpu)
{
	/* Another CPU may be adding a throttle, which the next switch will then see. */
	return unlikely(data_race(cpu->quota.throttles) || cpu->quota.nr_moved);
}

#endif
