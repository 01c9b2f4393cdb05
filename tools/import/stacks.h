/* SPDX-License-Identifier: GPL-2.0-only */
/* The stacks on which tasks left their CPUs, each kept once. */
#ifndef IMPORT_STACKS_H
#define IMPORT_STACKS_H

#include "base/array.h"
#include "base/map.h"

#define STACK_MAX_FRAMES	128
#define STACK_MAX_NAME		256
/* Of all that differ. Later ones are left out. */
#define STACKS_MAX_SIZE		(64 << 20)

/* Functions, one on each line, the innermost first. All zeroes is an empty one. */
struct frames {
	ARRAY(char) text;
	u32 nr;
	bool in_scheduler;	/* it has reached __schedule(), where a kernel stack starts */
};

struct stack_table {
	ARRAY(struct known_stack { char *frames; bool told; }) all;	/* by id, less one */
	struct map ids;							/* by hash */
	size_t size;
	bool full;
};

/* @name is not terminated, and may end in an offset. */
void frames_add(struct frames *frames, const char *name, size_t size);
/* The same, without the tracer's own frames. With wrong symbols, such a stack stays empty. */
void frames_add_kernel(struct frames *frames, const char *name, size_t size);
void frames_clear(struct frames *frames);

/* Returns the stack's id; or 0 if it is empty, or the table is full. */
u32 stack_table_add(struct stack_table *table, const char *frames, size_t size);
void stack_table_free(struct stack_table *table);

#endif
