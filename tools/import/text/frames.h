/* SPDX-License-Identifier: GPL-2.0-only */
/* A stack's lines, which follow a switch in perf's text, and an event of their own in ftrace's. */
#ifndef IMPORT_TEXT_FRAMES_H
#define IMPORT_TEXT_FRAMES_H

#include "import/import.h"
#include "import/text/span.h"

/* All zeroes is a new one. */
struct text_stack {
	bool wanted;
	struct tracepoint point;
	struct frames kernel, user;
};

/* Returns whether @line is a frame. It is kept if it follows text_stack_start(). */
bool text_stack_take(struct text_stack *stack, struct span line);
/* Any frames that come next are of the task that last left the CPU of @point. */
void text_stack_start(struct text_stack *stack, const struct tracepoint *point);
/* Adds what has been kept to @import. */
void text_stack_end(struct text_stack *stack, struct import *import);
void text_stack_free(struct text_stack *stack);

#endif
