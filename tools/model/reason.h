/* SPDX-License-Identifier: GPL-2.0-only */
/* What a task can be doing with its time: the one table that every view reads. */
#ifndef MODEL_REASON_H
#define MODEL_REASON_H

#include "trace/source.h"

enum task_status {
	TASK_UNKNOWN,
	TASK_RUNNING,
	TASK_WAITING,
	TASK_SLEEPING,			/* in any state that is not runnable */
	TASK_DEAD,
};

/* The four coarse parts of a wait. Each reason for waiting counts in one of them. */
enum cause {
	CAUSE_THROTTLED,
	CAUSE_CONTENDED,
	CAUSE_IDLE_CPU,
	CAUSE_UNKNOWN,
	NR_CAUSES
};

#define ON_CPU		TASK_RUNNING, NR_CAUSES
#define WAITING(cause)	TASK_WAITING, CAUSE_##cause
#define ASLEEP		TASK_SLEEPING, NR_CAUSES

/* Its name in C, key, label, colour and state, and the capabilities of which it needs one. */
#define REASONS(X)										\
	X(RUNNING, "running", "running", 0x2166d1, ON_CPU, 0)					\
	X(RECLAIM, "reclaim", "reclaiming memory", 0x7559c9, ON_CPU, TRACE_HAS_RECLAIM)		\
	X(INTERRUPTED, "interrupted", "interrupted", 0xc2479e, ON_CPU, TRACE_HAS_INTERRUPTS)	\
	X(STEAL, "steal", "stolen by the host", 0x8a2f6e, ON_CPU, TRACE_HAS_STEAL)		\
	X(QUOTA, "quota", "out of quota", 0xd6304a, WAITING(THROTTLED), TRACE_HAS_THROTTLING)	\
	X(DEADLINE_BUDGET, "deadline_budget", "out of deadline budget", 0xa81f37,		\
	  WAITING(THROTTLED), 0)								\
	X(RT_LIMIT, "rt_limit", "at the real-time limit", 0xe8687c, WAITING(THROTTLED), 0)	\
	X(INTERRUPTS, "interrupts", "behind interrupts", 0xe070c0, WAITING(CONTENDED),		\
	  TRACE_HAS_INTERRUPTS)									\
	X(UNPREEMPTIBLE, "unpreemptible", "unable to preempt", 0xd9661f, WAITING(CONTENDED),	\
	  TRACE_HAS_INTERRUPTS)									\
	X(CONTENDED, "contended", "behind other tasks", 0xf5a031, WAITING(CONTENDED), 0)	\
	X(IDLE_CPU, "idle_cpu", "on an idle CPU", 0xe8d04d, WAITING(IDLE_CPU), 0)		\
	X(LATE_TIMER, "late_timer", "late timer", 0xb8860b, ASLEEP, TRACE_HAS_TIMERS)		\
	X(FUTEX, "futex", "futex", 0x1b8a7a, ASLEEP, TRACE_HAS_SLEEPS)				\
	X(KERNEL_LOCK, "kernel_lock", "kernel lock", 0x0f5f55, ASLEEP, TRACE_HAS_SLEEPS)	\
	X(DISK, "disk", "disk", 0x7a5230, ASLEEP, TRACE_HAS_IO_WAIT | TRACE_HAS_SLEEPS)		\
	X(FAULT, "fault", "page fault", 0xa9825a, ASLEEP, TRACE_HAS_SLEEPS)			\
	X(SOCKET, "socket", "socket", 0x568c34, ASLEEP, TRACE_HAS_SLEEPS)			\
	X(PIPE, "pipe", "pipe", 0x8ab866, ASLEEP, TRACE_HAS_SLEEPS)				\
	X(POLL, "poll", "poll", 0x9cc3b5, ASLEEP, TRACE_HAS_SLEEPS)				\
	X(TIMER, "timer", "timer", 0xa9bbd6, ASLEEP, TRACE_HAS_SLEEPS)				\
	X(CHILD, "child", "child", 0xb7aed6, ASLEEP, TRACE_HAS_SLEEPS)				\
	X(STOPPED, "stopped", "stopped", 0x4b5260, ASLEEP, 0)					\
	X(ASLEEP, "asleep", "asleep", 0xc3c9d2, ASLEEP, 0)					\
	X(UNKNOWN, "unknown", "unknown", 0x8d95a3, UNKNOWN_STATE, 0)

#define UNKNOWN_STATE	TASK_UNKNOWN, NR_CAUSES

enum reason {
#define DECLARE_REASON(name, ...) REASON_##name,
	REASONS(DECLARE_REASON)
	NR_REASONS
};

struct reason_info {
	const char *key;		/* for scripts */
	const char *label;		/* for people */
	u32 colour;			/* 0xRRGGBB */
	enum task_status status;
	enum cause cause;		/* NR_CAUSES unless it is a reason for waiting */
	u32 needs;			/* TRACE_HAS_* */
};

extern const struct reason_info reason_info[NR_REASONS];

struct cause_info {
	const char *key, *label;
};

extern const struct cause_info cause_info[NR_CAUSES];

#define for_each_reason(reason)	for (enum reason reason = 0; reason < NR_REASONS; reason++)

/* Time by reason. */
struct times {
	u64 ns[NR_REASONS];
};

struct causes {
	u64 ns[NR_CAUSES];
};

/* Whether a trace with the capabilities @has can show a figure of @ns. If not, that is null. */
static inline bool reason_is_shown(enum reason reason, u32 has, u64 ns)
{
	return ns || !reason_info[reason].needs || has & reason_info[reason].needs;
}

static inline bool cause_is_shown(enum cause cause, u32 has, u64 ns)
{
	return cause != CAUSE_THROTTLED || reason_is_shown(REASON_QUOTA, has, ns);
}

/* The reason with that key, or NR_REASONS. */
enum reason find_reason(const char *key);

void times_add(struct times *into, const struct times *from);
u64 times_sum(const struct times *times);
u64 times_in(const struct times *times, enum task_status status);
/* Of waits that came to @wait_ns. What their reasons leave over is CAUSE_UNKNOWN. */
struct causes times_causes(const struct times *times, u64 wait_ns);

static inline void causes_add(struct causes *into, const struct causes *from)
{
	for (int cause = 0; cause < NR_CAUSES; cause++)
		into->ns[cause] += from->ns[cause];
}

static inline u64 causes_sum(const struct causes *causes)
{
	u64 ns = 0;

	for (int cause = 0; cause < NR_CAUSES; cause++)
		ns += causes->ns[cause];
	return ns;
}

#endif
