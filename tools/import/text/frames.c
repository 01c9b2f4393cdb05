// SPDX-License-Identifier: GPL-2.0-only
/*
 *	tracefs		" => function"
 *	trace-cmd	"=> function (address)"
 *	perf script	a tab, and "address function+offset (object)"
 */
#include "import/text/frames.h"

#define KERNEL_ADDRESS	"ffff"
#define ADDRESS_DIGITS	16

static void add_perf_frame(struct text_stack *stack, struct span address, struct span rest)
{
	const char *object = memrchr(rest.start, '(', span_size(rest));

	if (object && object > rest.start && object[-1] == ' ' && span_ends(rest, ")"))
		rest.end = object - 1;
	if (span_size(address) == ADDRESS_DIGITS && span_starts(address, KERNEL_ADDRESS))
		frames_add_kernel(&stack->kernel, rest.start, span_size(rest));
	else if (!span_equals(rest, "[unknown]"))
		frames_add(&stack->user, rest.start, span_size(rest));
}

bool text_stack_take(struct text_stack *stack, struct span line)
{
	bool indented = span_starts(line, "\t");
	struct span first;

	span_trim_start(&line);
	first = span_take_word(&line);
	span_trim_start(&line);
	if (span_starts(first, "=>")) {
		first = span_take_word(&line);
		if (stack->wanted)
			frames_add_kernel(&stack->kernel, first.start, span_size(first));
		return true;
	}
	for (const char *digit = first.start; digit < first.end && indented; digit++)
		indented = memchr("0123456789abcdef", *digit, 16);
	if (indented && stack->wanted)
		add_perf_frame(stack, first, line);
	return indented;
}

void text_stack_start(struct text_stack *stack, const struct tracepoint *point)
{
	stack->wanted = true;
	stack->point.event.time_ns = point->event.time_ns;
	stack->point.event.cpu = point->event.cpu;
	stack->point.buffer = point->buffer;
}

void text_stack_end(struct text_stack *stack, struct import *import)
{
	stack->wanted = false;
	if (likely(!stack->kernel.in_scheduler && !stack->user.nr))
		return;
	if (stack->kernel.nr)
		import_add_stack(import, &stack->point, &stack->kernel, &stack->user);
	frames_clear(&stack->kernel);
	frames_clear(&stack->user);
}

void text_stack_free(struct text_stack *stack)
{
	array_free(&stack->kernel.text);
	array_free(&stack->user.text);
}
