/* SPDX-License-Identifier: GPL-2.0-only */
/* A process with no privilege that unwinds stacks, since that means parsing anyone's files. */
#ifndef KERNEL_USER_STACKS_UNWINDER_H
#define KERNEL_USER_STACKS_UNWINDER_H

#include <sys/types.h>

#include "kernel/user_stacks/maps.h"
#include "uapi/user_stacks.h"

#define MAX_USER_FRAMES		64
#define USER_FRAMES_SIZE	3900	/* what fits in one record */

struct unwinder {
	int fd;
	pid_t pid;
	u64 generation;			/* of the mappings that it has been given */
	u64 cpu_ns;			/* that it has used */
};

struct unwound {
	u64 cpu_ns;			/* that this request took */
	bool restarted;			/* the request killed it, so it has no mappings now */
	u32 nr_returns;
	u32 returns[MAX_USER_FRAMES];	/* where in the copy each return address lies */
	char frames[USER_FRAMES_SIZE];	/* as in struct event_stack */
};

/* Call it before anything is opened or mapped that the unwinder should not have. */
int unwinder_start(struct unwinder *unwinder);
/* Returns false if that gave no frames. */
bool unwinder_run(struct unwinder *unwinder, const struct process_maps *process,
		  const struct schedmon_stack_copy *copy, struct unwound *result);
void unwinder_stop(struct unwinder *unwinder);

/* What it does with each request, in frames.c. The second takes over @fd, which may be -1. */
void frames_forget(void);
void frames_map(const struct mapping *mapping, int fd);
/* @jit_fd is the process's perf-PID.map, or -1. */
void frames_unwind(const struct schedmon_stack_copy *copy, int jit_fd, struct unwound *result);

#endif
