/* SPDX-License-Identifier: GPL-2.0-only */
/* A hit of one of the kernel's tracepoints, as another tracer recorded it. */
#ifndef IMPORT_TRACEPOINT_H
#define IMPORT_TRACEPOINT_H

#include "trace/event.h"

/* @value is a state as the kernel numbered it, so its meaning depends on the kernel's age. */
#define TRACEPOINT_RAW_STATE	BIT(0)
/* @value has only the state's low 8 bits: a preemption reads as 0. */
#define TRACEPOINT_SHORT_STATE	BIT(1)
#define TRACEPOINT_CLONE_FLAGS	BIT(2)
/* event.current and @tgid are as the tracer's pid namespace saw them. Fields are always global. */
#define TRACEPOINT_LOCAL_IDS	BIT(3)
/* Its line's flags are all dots. A converter prints those on every line, where they say nothing. */
#define TRACEPOINT_BLANK_FLAGS	BIT(4)
/* A switch that does not say who left: it is whoever the one before put on the CPU. */
#define TRACEPOINT_NO_PREV	BIT(5)
/* It is a part of the event before it, and so is not counted. */
#define TRACEPOINT_PART		BIT(6)

#define TRACEPOINT_TEXT_SIZE	(2 * sizeof(struct traced_name))

/* What a tracepoint of the type EVENT_OTHER may tell. A timer is known by @other_tid. */
enum tracepoint_extra {
	EXTRA_NONE,
	EXTRA_HARDIRQ,		/* @text is its name */
	EXTRA_HARDIRQ_END,
	EXTRA_SOFTIRQ,		/* @value is its number */
	EXTRA_SOFTIRQ_END,
	EXTRA_BLOCKED,		/* event.tid slept in the function @text; @value: for I/O */
	EXTRA_STACK,		/* of the last switch. @value: user's id << 32 | kernel's */
	EXTRA_TIMER_START,	/* @value is its expiry */
	EXTRA_TIMER_EXPIRY,	/* @value is the time on its clock */
};

struct traced_name {
	u8 known;
	char text[TASK_NAME_SIZE];	/* padded with NULs */
};

/* An event, with what the tracer printed beside it. The translator turns that into events too. */
struct tracepoint {
	struct event event;		/* its @current is as the line's header has it */
	union {
		struct {
			struct traced_name name;	/* of event.tid */
			/* Who leaves the CPU, forks or wakes; or event.tid as it was. */
			struct traced_name other_name;
		};
		char text[TRACEPOINT_TEXT_SIZE];	/* with an @extra */
	};
	s16 other_prio;
	u32 other_tid;
	u64 value;			/* a state, clone flags, or a number of lost events */
	u32 tgid;
	u8 flags;
	u8 buffer;			/* which of the tracer's held it */
	u8 extra;			/* enum tracepoint_extra */
};

static inline void tracepoint_init(struct tracepoint *point, enum event_type type)
{
	*point = (struct tracepoint){
		.event = EVENT_INIT,
		.other_prio = PRIO_UNKNOWN,
		.other_tid = TID_UNKNOWN,
		.tgid = TID_UNKNOWN,
	};
	point->event.type = type;
	point->event.context = CONTEXT_UNKNOWN;
}

/* From the common_flags of a binary record. */
static inline enum wake_context context_of_flags(u64 flags)
{
	enum { HARDIRQ = 0x08, SOFTIRQ = 0x10, NMI = 0x40 };

	return flags & (HARDIRQ | NMI) ? CONTEXT_HARDIRQ :
	       flags & SOFTIRQ ? CONTEXT_SOFTIRQ : CONTEXT_TASK;
}

/*
 * The ways in which tools print a tracepoint's fields. The first has the fields' own names, so it
 * serves for binary records too. A % and a letter stand for a value:
 *
 *	%n %t %p	name, tid and priority of the event's task
 *	%N %T %P	those of the other task
 *	%s %S		a state, as the kernel prints it and as libtraceevent's plugin does
 *	%c %o		the target CPU and the original one
 *	%x		clone flags
 *	%v %h		a value, and a timer's address
 *	%r %f		text: the rest of the line, and a function
 *	%*		anything
 */
struct tracepoint_kind {
	const char *system, *name;
	enum event_type type;
	const char *forms[4];
	enum tracepoint_extra extra;
	const char *text;	/* unless a field gives it */
};

/* Starts with a switch and the wakeups, each at its type. Ends with an empty one. */
extern const struct tracepoint_kind tracepoint_kinds[];

/* Sets the value that %@letter stands for. Returns false if it cannot be that. */
bool tracepoint_set_number(struct tracepoint *point, char letter, s64 number);
void traced_name_set(struct traced_name *name, const char *text, size_t size);
void tracepoint_set_text(struct tracepoint *point, const char *text, size_t size);
/* Before its fields are set. */
void tracepoint_set_kind(struct tracepoint *point, const struct tracepoint_kind *kind);

#define NR_SOFTIRQS	10

const char *softirq_name(u64 number);

#endif
