/* SPDX-License-Identifier: GPL-2.0-only */
/* The user stacks of explained sleeps. Only the names of their functions leave this folder. */
#ifndef KERNEL_USER_STACKS_USER_STACKS_H
#define KERNEL_USER_STACKS_USER_STACKS_H

#include "native/batch.h"

struct user_stacks;

struct user_stack_totals {
	u64 added, skipped;
	u64 unwinder_ns;		/* of CPU time */
};

/* Call the first before the module is opened, and the second once it is loaded. */
struct user_stacks *user_stacks_new(void);
int user_stacks_start(struct user_stacks *stacks);
void user_stacks_free(struct user_stacks *stacks);

/* Adds the events of the sleeps up to @to_ns, none of them earlier than @from_ns. */
void user_stacks_add(struct user_stacks *stacks, struct batch *batch, u64 from_ns, u64 to_ns);
/* Another trace begins, in which each stack must be defined again. */
void user_stacks_forget(struct user_stacks *stacks);

struct user_stack_totals user_stacks_totals(const struct user_stacks *stacks);

#endif
