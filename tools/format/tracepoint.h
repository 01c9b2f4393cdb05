/* SPDX-License-Identifier: GPL-2.0-only */
/* A hit of one of the kernel's tracepoints, as another tracer recorded it. */
#ifndef FORMAT_TRACEPOINT_H
#define FORMAT_TRACEPOINT_H

#include "trace/event.h"

/* @value is a state as the kernel numbered it, so its meaning depends on the kernel's age. */
#define TRACEPOINT_RAW_STATE	BIT(0)
/* @value has only the state's low 8 bits: a preemption reads as 0. */
#define TRACEPOINT_SHORT_STATE	BIT(1)
#define TRACEPOINT_CLONE_FLAGS	BIT(2)
/* @current and @tgid are as the tracer's pid namespace saw them. Fields are always global. */
#define TRACEPOINT_LOCAL_IDS	BIT(3)
/* Its line's flags are all dots. Converters print those for every line, and they then say nothing. */
#define TRACEPOINT_BLANK_FLAGS	BIT(4)

struct traced_task {
	u32 tid;
	s16 prio;
	bool named;
	char name[TASK_NAME_SIZE];	/* padded with NULs */
};

struct tracepoint {
	u64 time_ns;
	u64 value;			/* a state, clone flags, or a number of lost events */
	struct traced_task task;	/* as event.tid */
	struct traced_task other;	/* who leaves the CPU, forks or wakes; or @task as it was */
	u32 current, tgid;
	u32 order;			/* for the sorter's own use */
	u16 cpu, target_cpu, from_cpu;
	u8 type;			/* enum event_type */
	u8 context;			/* enum wake_context */
	u8 flags;
	u8 buffer;			/* which of the tracer's held it */
};

#define TRACEPOINT_INIT {						\
	.task = { TID_UNKNOWN, PRIO_UNKNOWN },				\
	.other = { TID_UNKNOWN, PRIO_UNKNOWN },				\
	.current = TID_UNKNOWN,						\
	.tgid = TID_UNKNOWN,						\
	.cpu = CPU_UNKNOWN,						\
	.target_cpu = CPU_UNKNOWN,					\
	.from_cpu = CPU_UNKNOWN,					\
	.type = EVENT_OTHER,						\
	.context = CONTEXT_UNKNOWN,					\
}

/*
 * The ways in which tools print a tracepoint's fields. The first has the fields' own names, so it
 * serves for binary records too. A % and a letter stand for a value:
 *
 *	%n %t %p	name, tid and priority of tracepoint.task
 *	%N %T %P	those of tracepoint.other
 *	%s %S		a state, as the kernel prints it and as libtraceevent's plugin does
 *	%c %o		the target CPU and the original one
 *	%x		clone flags
 *	%*		anything
 */
struct tracepoint_kind {
	const char *system, *name;
	enum event_type type;
	const char *forms[4];
};

/* Ends with an empty one. */
extern const struct tracepoint_kind tracepoint_kinds[];

/* Sets the value that %@letter stands for. Returns false if it cannot be that. */
bool tracepoint_set_number(struct tracepoint *point, char letter, s64 number);
void traced_task_set_name(struct traced_task *task, const char *name, size_t size);

#endif
