/* SPDX-License-Identifier: GPL-2.0-only */
/* Segments: the pieces, each with one reason, that tile a task's life in the trace. */
#ifndef MODEL_SEGMENT_H
#define MODEL_SEGMENT_H

#include "model/reason.h"

/* Functions by name, the innermost first. Equal stacks are the same pointer. */
struct stack {
	u32 nr_frames;
	const char *frames[];
};

/* Where a task slept. Equal sites are the same pointer. Each pointer is NULL if not known. */
struct site {
	u32 id;				/* from 1 */
	u8 reason;
	u8 kind;			/* enum sleep_object */
	const char *call;		/* a system call, or else a kernel function */
	const char *object;		/* what it was on: "nullb0", "TCP socket" */
	const struct stack *kernel, *user;
};

/* It is never empty. A task's come in order of time, each some while after it has ended. */
struct segment {
	struct task *task;		/* an idle task has only those of its interrupts */
	u64 start_ns, end_ns;
	u16 cpu;			/* where it ran, was queued or slept; or CPU_UNKNOWN */
	u8 reason;

	/* The rest are NULL or 0 where they do not apply, or are not known. */
	/* The interrupt that it was under, or the one task or interrupt that it waited behind. */
	struct task *culprit;
	const struct cgroup *cgroup;	/* whose quota ran out */
	const struct wait *wait;	/* that it is a part of */
	const struct wakeup *wakeup;	/* that ended the sleep that it is a part of */
	/* Where it slept; for a late timer, @call is the function that had interrupts off. */
	const struct site *site;
	u64 object_id;			/* which futex of its process, or which pipe or socket */
};

typedef void segment_visitor(void *context, const struct segment *segment);

#endif
