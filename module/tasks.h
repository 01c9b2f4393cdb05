/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the probes remember of each task, in one preallocated hash table. It feeds the histogram
 * and the triggers, and saves restating priorities. No trace depends on it for being right.
 *
 * A slot is freed at its task's last switch, which comes an RCU grace period before the task is.
 * So a task found in the table can be used for the rest of that read-side critical section.
 */
#ifndef SM_TASKS_H
#define SM_TASKS_H

#include <linux/hash.h>
#include <linux/sched.h>

/* A task is in one of this many slots, from the one that it hashes to. */
#define SM_TASK_WINDOW	8

/*
 * @since is SM_SINCE_RUNNING on a CPU, and otherwise a time in ticks: even for the start of a wait,
 * and odd for the start of a sleep. A task that was woken just before it left its CPU comes back
 * with the odd time still set, and that is indeed when its wait began.
 */
#define SM_SINCE_RUNNING	0ULL
#define SM_SINCE_ASLEEP		1ULL

struct sm_task {
	struct task_struct *task;
	u64 since;
	unsigned long first_cpus;	/* the first word of the affinity that was last recorded */
	u32 priority;			/* the sm_priority_key() that was last recorded, or 0 */
	u32 cpus_hash;			/* of the whole of that affinity */
};

struct sm_tasks {
	struct sm_task *slots;
	u32 nr_buckets;
};

int sm_tasks_init(struct sm_tasks *tasks, u32 nr_buckets);
void sm_tasks_exit(struct sm_tasks *tasks);
void sm_tasks_clear(struct sm_tasks *tasks);
struct sm_task *sm_tasks_add(const struct sm_tasks *tasks, struct task_struct *task);

static inline u32 sm_tasks_size(const struct sm_tasks *tasks)
{
	return tasks->nr_buckets + SM_TASK_WINDOW - 1;
}

static __always_inline struct sm_task *sm_tasks_bucket(const struct sm_tasks *tasks,
							const struct task_struct *task)
{
	u32 hash = __hash_32((unsigned long)task);

	return &tasks->slots[(u64)hash * tasks->nr_buckets >> 32];
}

static __always_inline struct sm_task *sm_tasks_find(const struct sm_tasks *tasks,
						      const struct task_struct *task)
{
	struct sm_task *slot = sm_tasks_bucket(tasks, task);
	int i;

	if (likely(slot->task == task))
		return slot;
	for (i = 1; i < SM_TASK_WINDOW; i++)
		if (READ_ONCE((++slot)->task) == task)
			return slot;
	return NULL;
}

static inline void sm_tasks_free(struct sm_task *slot)
{
	/* Pairs with sm_tasks_add(): our stores to the slot must not land after its next owner's. */
	smp_store_release(&slot->task, NULL);
}

#endif
