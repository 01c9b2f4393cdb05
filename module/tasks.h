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
	unsigned long offset_mask;	/* of a bucket, in bytes */
};

extern u64 sm_trusted_after;	/* in ticks */

void sm_distrust_waits_before(u64 ticks);
int sm_tasks_init(struct sm_tasks *tasks, u32 nr_buckets);
void sm_tasks_exit(struct sm_tasks *tasks);
void sm_tasks_clear(struct sm_tasks *tasks);
struct sm_task *sm_tasks_add(const struct sm_tasks *tasks, struct task_struct *task);

/* A task's slot may be stale if it is no later than this: some CPU was not keeping the table. */
static __always_inline u64 sm_waits_trusted_after(void)
{
	/* A plain load folds into the comparison, where READ_ONCE() is one more instruction. */
	return data_race(sm_trusted_after);
}

static inline u32 sm_tasks_size(const struct sm_tasks *tasks)
{
	return tasks->offset_mask / sizeof(struct sm_task) + SM_TASK_WINDOW;
}

static __always_inline struct sm_task *sm_tasks_bucket(const struct sm_tasks *tasks,
							const struct task_struct *task)
{
	unsigned long hash = (unsigned long)task * GOLDEN_RATIO_32;

	return (void *)tasks->slots +
	       (hash >> (32 - ilog2(sizeof(struct sm_task))) & tasks->offset_mask);
}

/* For the fast paths, where a NULL to test for would be two more instructions. */
static __always_inline bool sm_tasks_has(const struct sm_tasks *tasks,
					 const struct task_struct *task,
					 struct sm_task **slot)
{
	int i;

	*slot = sm_tasks_bucket(tasks, task);
	if (likely((*slot)->task == task))
		return true;
	for (i = 1; i < SM_TASK_WINDOW; i++)
		if (READ_ONCE((++*slot)->task) == task)
			return true;
	return false;
}

static inline struct sm_task *sm_tasks_find(const struct sm_tasks *tasks,
					    const struct task_struct *task)
{
	struct sm_task *slot;

	return sm_tasks_has(tasks, task, &slot) ? slot : NULL;
}

static inline void sm_tasks_free(struct sm_task *slot)
{
	/* Pairs with sm_tasks_add(): our stores to the slot must land before its next owner's. */
	smp_store_release(&slot->task, NULL);
}

#endif
