/* SPDX-License-Identifier: GPL-2.0-only */
/* Copies of sleepers' user stacks, as uapi/user_stacks.h describes them. */
#ifndef SM_USER_STACKS_H
#define SM_USER_STACKS_H

#include <linux/sched.h>

#include "uapi/user_stacks.h"

extern struct schedmon_stack_ring __rcu *sm_stack_ring;

/* Gives the ring, or an error such as -EBUSY. Pids are those of the caller's namespace. */
struct schedmon_stack_ring *sm_user_stacks_start(void);
void sm_user_stacks_stop(void);
int sm_user_stacks_release(u64 nr_read);
void sm_user_stacks_exit(void);

void __sm_user_stack_request(struct task_struct *task, u64 slept_ticks);

/* @task is being woken: its pi_lock is held, and it has left its CPU. */
static __always_inline void sm_user_stack_request(struct task_struct *task, u64 slept_ticks)
{
	if (unlikely(rcu_access_pointer(sm_stack_ring)))
		__sm_user_stack_request(task, slept_ticks);
}

#endif
