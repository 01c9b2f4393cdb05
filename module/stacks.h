/* SPDX-License-Identifier: GPL-2.0-only */
/* Numbers the kernel stacks on which tasks have slept, and names their functions. */
#ifndef SM_STACKS_H
#define SM_STACKS_H

#include <linux/sched.h>

int sm_stacks_init(void);
void sm_stacks_exit(void);

/*
 * Both give the id of @task's stack, or 0, on the terms of unwind.h. The first is quick, and finds
 * only a stack that the second has seen.
 */
u32 sm_stack_recall(struct task_struct *task);
u32 sm_stack_learn(struct task_struct *task);

/* The functions, one on each line, to be freed. Empty for an id that is not known. May be NULL. */
char *sm_stack_names(u32 id);

#endif
