// SPDX-License-Identifier: GPL-2.0-only
/* The task table's memory, and the claiming of its slots. */
#include <linux/slab.h>
#include <linux/spinlock.h>

#include "tasks.h"

/*
 * Taken once in a task's life, so that a wakeup on one CPU and a switch on another cannot each give
 * it a slot. It nests inside the scheduler's locks, and nothing nests inside it.
 */
static DEFINE_RAW_SPINLOCK(add_lock);

u64 sm_trusted_after __read_mostly = SM_SINCE_ASLEEP;

void sm_distrust_waits_before(u64 ticks)
{
	u64 old = sm_waits_trusted_after();

	while (old < ticks && !try_cmpxchg(&sm_trusted_after, &old, ticks))
		;
}

int sm_tasks_init(struct sm_tasks *tasks, u32 nr_buckets)
{
	BUILD_BUG_ON_NOT_POWER_OF_2(sizeof(struct sm_task));
	tasks->offset_mask = (roundup_pow_of_two(nr_buckets) - 1) * sizeof(struct sm_task);
	tasks->slots = kvcalloc(sm_tasks_size(tasks), sizeof(*tasks->slots),
				GFP_KERNEL | __GFP_NOWARN);
	return tasks->slots ? 0 : -ENOMEM;
}

void sm_tasks_exit(struct sm_tasks *tasks)
{
	kvfree(tasks->slots);
}

/* Only while no probe is registered. */
void sm_tasks_clear(struct sm_tasks *tasks)
{
	memset(tasks->slots, 0, sm_tasks_size(tasks) * sizeof(*tasks->slots));
}

/* Returns @task's slot, new if need be, or NULL if there is no room. Interrupts are off. */
struct sm_task *sm_tasks_add(const struct sm_tasks *tasks, struct task_struct *task)
{
	struct sm_task *slot = sm_tasks_bucket(tasks, task);
	struct sm_task *end = slot + SM_TASK_WINDOW, *found;

	while (slot < end && READ_ONCE(slot->task))
		slot++;
	if (slot == end)
		return NULL;

	raw_spin_lock(&add_lock);
	found = sm_tasks_find(tasks, task);
	for (; !found && slot < end; slot++) {
		/* Pairs with sm_tasks_free(). */
		if (smp_load_acquire(&slot->task))
			continue;
		slot->since = SM_SINCE_ASLEEP;
		slot->first_cpus = 0;
		slot->priority = 0;
		slot->cpus_hash = 0;
		/* Whoever finds the task must not see the last owner's state. */
		smp_store_release(&slot->task, task);
		found = slot;
	}
	raw_spin_unlock(&add_lock);
	return found;
}
