/* SPDX-License-Identifier: GPL-2.0-only */
/* Records when a cgroup's CPU quota holds its tasks back, for which there is no tracepoint. */
#ifndef SM_THROTTLE_H
#define SM_THROTTLE_H

#include "compat.h"
#include "cpu.h"

void sm_throttles_init(struct sm_throttles *throttles);
void sm_throttle_stop(void);

/* @cpu writes the records. The caller holds the lock of @task's, or @target's, run queue. */
void sm_throttle_task(struct sm_cpu *cpu, u64 now, struct task_struct *task);
void sm_throttle_recheck(struct sm_cpu *cpu, u64 now, struct sm_cpu *target);
/* @task is about to be moved to another CPU. */
void sm_throttle_moving(struct sm_cpu *cpu, struct task_struct *task);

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

#endif
