/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Walks the kernel stack of a task that is asleep, and whose pi_lock the caller holds. That keeps
 * it from running, and so from freeing the stack.
 */
#ifndef SM_UNWIND_H
#define SM_UNWIND_H

#include <linux/sched.h>

#include "uapi/netlink.h"

/* Return addresses, the innermost first. */
struct sm_frames {
	u32 count;
	unsigned long addresses[SCHEDMON_MAX_FRAMES];
};

/* Finds no frame on an architecture that it does not know. */
void sm_unwind(struct task_struct *task, struct sm_frames *frames);
u64 sm_frames_hash(const struct sm_frames *frames);
/* A quick guess at the hash of @task's frames. A wrong one is the hash of no stack. */
u64 sm_unwind_guess(struct task_struct *task);

#endif
