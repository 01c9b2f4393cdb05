/* SPDX-License-Identifier: GPL-2.0-only */
/* The one event type. Every source produces it, and only the model consumes it. */
#ifndef TRACE_EVENT_H
#define TRACE_EVENT_H

#include "base/types.h"

#define MAX_CPUS	8192
#define TRACE_MAX_TIME_NS (1ULL << 62)
#define TASK_NAME_SIZE	16		/* any 15 bytes, and a NUL */

#define TID_IDLE	0
#define TID_UNKNOWN	U32_MAX
#define CPU_UNKNOWN	0xffff
#define POLICY_UNKNOWN	0xff		/* otherwise SCHED_OTHER, SCHED_FIFO... */
#define PRIO_UNKNOWN	INT16_MIN	/* otherwise the kernel's: -1 deadline, 0-99 RT, 100-139 */

/* The kernel's scale, on which less is more urgent. */
#define PRIO_FIRST_NORMAL	100
#define PRIO_NICE_0		120

/* How a task left its CPU. The values are those of enum schedmon_state. */
enum task_state {
	STATE_RUNNABLE,		/* R: preempted on its way to userspace, or for no known reason */
	STATE_PREEMPTED,	/* R+: preempted in the kernel */
	STATE_YIELDED,		/* R */
	STATE_THROTTLED,	/* R */
	STATE_SLEEPING,		/* S */
	STATE_BLOCKED,		/* D */
	STATE_IO_WAIT,		/* D, for I/O */
	STATE_IDLE,		/* I: a kernel thread with nothing to do, which counts as a sleep */
	STATE_STOPPED,		/* T */
	STATE_TRACED,		/* t */
	STATE_PARKED,		/* P */
	STATE_DEAD,		/* X or Z: the task's life ends here */
	STATE_UNKNOWN,
	NR_STATES
};

/* What was executing when a wakeup was made. Only in CONTEXT_TASK is the current task the waker. */
enum wake_context {
	CONTEXT_TASK,
	CONTEXT_SOFTIRQ,
	CONTEXT_HARDIRQ,
	CONTEXT_UNKNOWN,
};

/*
 * After each type: what @tid means, and which other members are set. Each has a row in table.c.
 * Files hold these numbers, so add at the end.
 */
enum event_type {
	EVENT_SWITCH,		/* @current leaves in @state; @tid enters with @policy and @prio */
	EVENT_WAKING,		/* @tid; @target_cpu, @context; @prio in some formats */
	EVENT_WAKEUP,		/* as EVENT_WAKING: the second half, which only imports have */
	EVENT_WAKEUP_NEW,	/* as EVENT_WAKING: a new task's first */
	EVENT_MIGRATE,		/* @tid; @target_cpu, @from_cpu */
	EVENT_FORK,		/* @current creates @tid, a new life; @identity */
	EVENT_EXEC,		/* @tid, which was @identity->old_tid if that is known; @identity */
	EVENT_EXIT,		/* @tid begins to exit; it runs on until STATE_DEAD */
	EVENT_IDENTITY,		/* @tid; @identity */
	EVENT_PRIORITY,		/* @tid; @policy, @prio, @priority. May restate what is known */
	EVENT_AFFINITY,		/* @tid; @affinity. May restate what is known */
	EVENT_CGROUP,		/* @cgroup. May restate what is known */
	EVENT_THROTTLE,		/* @cgroup stops running on @target_cpu, with @tid queued in it */
	EVENT_UNTHROTTLE,	/* @cgroup may run on @target_cpu again */
	EVENT_RUNNING,		/* says only that @current is on the CPU */
	EVENT_LOSS,		/* events of @cpu are missing since its previous one; @loss */
	EVENT_OFFLINE,		/* @cpu stops: its time is unknown, but nothing is lost */
	EVENT_COST,		/* @cost */
	EVENT_BALANCE,		/* @balance, for @target_cpu */
	EVENT_TICK,		/* says only that the trace has reached this time */
	EVENT_OTHER,		/* not a scheduler event: counts towards the totals */
	EVENT_INTERRUPT,	/* @interrupt took time from the slice in progress on @cpu */
	EVENT_RECLAIM,		/* @tid begins to reclaim or compact memory */
	EVENT_RECLAIMED,	/* and ends that */
	EVENT_BUDGET,		/* @tid, which is waiting, is out of deadline runtime; @budget */
	EVENT_STACK,		/* @stack: says what its id means from now on */
	/* These two come at any time from @tid's switch-out until its next switch-in. */
	EVENT_SLEEP,		/* @sleep: where it slept. A second one adds to the first */
	EVENT_LATE_TIMER,	/* @late_timer: its sleep ended that much too late */
	EVENT_ARGUMENTS,	/* @arguments, of the program that @tid has just begun to run */
	NR_EVENT_TYPES
};

static inline bool is_wakeup_type(enum event_type type)
{
	return type >= EVENT_WAKING && type <= EVENT_WAKEUP_NEW;
}

/* The source made this event up from what it knows: it is left out of the count of events. */
#define EVENT_F_IMPLIED		BIT(0)

/* Which members of a struct event_identity the source knows. */
#define IDENTITY_NAME		BIT(0)
#define IDENTITY_PID		BIT(1)
#define IDENTITY_PARENT		BIT(2)
#define IDENTITY_NS_TID		BIT(3)
#define IDENTITY_CGROUP		BIT(4)
#define IDENTITY_KTHREAD	BIT(5)
#define IDENTITY_OLD_TID	BIT(6)
#define IDENTITY_AUTOGROUP	BIT(7)
#define IDENTITY_LOCAL_IDS	BIT(8)
/* These say that @cgroup_id, or @autogroup, holds for every thread of the process. */
#define IDENTITY_ALL_CGROUP	BIT(9)
#define IDENTITY_ALL_AUTOGROUP	BIT(10)

struct event_identity {
	u32 known;
	u32 pid;		/* the thread group */
	u32 parent_pid;
	u32 ns_tid;		/* the tid in the task's own pid namespace */
	u32 old_tid;
	bool kthread;
	u64 cgroup_id;		/* described by an EVENT_CGROUP, earlier or later */
	char name[TASK_NAME_SIZE];
	u32 local_tid;		/* these two in the recorder's pid namespace */
	u32 local_pid;
	u32 autogroup;		/* 0: it is not scheduled in one */
	s8 autogroup_nice;
};

/* What the task asked for. event.prio is what it has, which inheritance can raise. */
struct event_priority {
	s8 nice;
	u8 rt_priority;
	s16 normal_prio;	/* event.prio without inheritance, or PRIO_UNKNOWN */
	u32 donor_tid;		/* who lends it event.prio, or TID_UNKNOWN */
	u64 runtime_ns, deadline_ns, period_ns;	/* of a deadline task; 0 if not known */
};

/* What a task must have asked for, to have @prio without inheritance. */
static inline void deduce_priority(struct event_priority *asked, s16 prio)
{
	bool realtime = prio >= 0 && prio < PRIO_FIRST_NORMAL;

	asked->rt_priority = realtime ? PRIO_FIRST_NORMAL - 1 - prio : 0;
	if (prio >= PRIO_FIRST_NORMAL)
		asked->nice = min(prio - PRIO_NICE_0, 19);
}

struct event_affinity {
	u32 nr_words;
	u64 words[];		/* bit n % 64 of word n / 64: CPU n is allowed */
};

/* In a throttle or unthrottle, only @id, @quota_us and @period_us can be known. */
struct event_cgroup {
	u64 id;
	u64 parent_id;		/* 0 for the root */
	u64 quota_us;		/* 0: no quota */
	u32 period_us;		/* 0: quota and period are not known */
	u32 weight;		/* as in cpu.weight; 0: it has no CPU controller of its own */
	u64 burst_us;
	u32 shares;		/* as in version 1's cpu.shares */
	bool idle;
	bool v1;
	bool complete;		/* it has all the settings, so that here a 0 does mean none */
	char path[];		/* "/svc/web"; empty if not known */
};

enum loss_cause {
	LOSS_OVERRUN,		/* the ring was overwritten before it was read */
	LOSS_BUDGET,
	LOSS_DISABLED,		/* recording was switched off, or the machine was suspended */
	LOSS_DAMAGED,		/* a part of the file cannot be read */
	NR_LOSS_CAUSES
};

/* Losses on one CPU with no other event of that CPU between them are one gap. */
struct event_loss {
	u64 events;		/* a lower bound; 0 if not known */
	u64 until_ns;		/* nothing is lost after this; 0: until the CPU's next event */
	enum loss_cause cause;
};

/* Since the trace began, over all CPUs. */
struct event_cost {
	u64 probe_ns;
	u64 reader_ns;
};

/* Load balancing since boot, summed over the CPU's domains, from /proc/schedstat. */
struct event_balance {
	u64 attempts;
	u64 balanced;		/* attempts that found nothing to do */
	u64 failed;		/* attempts that found an imbalance and moved nothing */
	u64 tasks_pulled;
};

/* Without an interrupt's kind, the host took the time. */
enum interrupt_kind { NOT_INTERRUPT, HARDIRQ, SOFTIRQ };

/* Those of one CPU never overlap: a softirq's time is without the hardirqs within it. */
struct event_interrupt {
	u64 ns;
	u64 ago_ns;		/* since it ended */
	u8 kind;		/* enum interrupt_kind */
	/* It is the sum of short ones since the CPU's last such event or switch. */
	bool scattered;
	char name[];		/* "NET_RX", "local timer", "nvme0q1" */
};

struct event_budget {
	u64 left_ns;		/* until it gets a new one; 0 if not known */
};

struct event_stack {
	u64 id;			/* not 0 */
	char frames[];		/* functions, one on each line, the innermost first */
};

enum sleep_object { OBJECT_OTHER, OBJECT_PIPE, OBJECT_SOCKET };

/* The call of a task that a freezer holds, wherever that is. */
#define CALL_FROZEN	"frozen"

/* What is not known is 0 or empty. */
struct event_sleep {
	u64 kernel_stack, user_stack;
	u64 object_id;		/* a futex's address, or an inode number */
	u8 kind;		/* enum sleep_object */
	bool io_wait;
	/* A system call or kernel function; then a space and its object: "fdatasync nullb0". */
	char call[];
};

struct event_late_timer {
	u64 late_ns;		/* from its expiry and slack to the wakeup */
	char function[];	/* that had interrupts off; empty if not known */
};

struct event_arguments {
	u8 unused;		/* C wants a member before the text */
	char text[];		/* as base/redact.h leaves them; empty if none are known */
};

struct event {
	u64 time_ns;
	u32 current;		/* the tid on @cpu, or TID_UNKNOWN where the source cannot vouch */
	u32 tid;
	u16 cpu;		/* CPU_UNKNOWN for an implied event that belongs to no CPU */
	u16 target_cpu;
	s16 prio;
	u8 type;		/* enum event_type */
	u8 flags;
	union {
		u8 state;	/* enum task_state */
		u8 context;	/* enum wake_context */
	};
	u8 policy;
	u16 from_cpu;
	/* Owned by the source, and valid until its next read. NULL for a type that has none. */
	union {
		void *detail;
		const struct event_identity *identity;
		const struct event_priority *priority;
		const struct event_affinity *affinity;
		const struct event_cgroup *cgroup;
		const struct event_loss *loss;
		const struct event_cost *cost;
		const struct event_balance *balance;
		const struct event_interrupt *interrupt;
		const struct event_budget *budget;
		const struct event_stack *stack;
		const struct event_sleep *sleep;
		const struct event_late_timer *late_timer;
		const struct event_arguments *arguments;
	};
};

/* An event of which nothing is known. */
#define EVENT_INIT {									\
	.current = TID_UNKNOWN, .tid = TID_UNKNOWN, .cpu = CPU_UNKNOWN,			\
	.target_cpu = CPU_UNKNOWN, .from_cpu = CPU_UNKNOWN, .prio = PRIO_UNKNOWN,	\
	.policy = POLICY_UNKNOWN,							\
}

/* Just after a member has been set, this is much quicker than memcmp(). */
static inline bool same_event(const struct event *a, const struct event *b)
{
	return a->time_ns == b->time_ns && a->current == b->current && a->tid == b->tid &&
	       a->cpu == b->cpu && a->prio == b->prio && a->target_cpu == b->target_cpu &&
	       a->type == b->type && a->state == b->state && a->flags == b->flags &&
	       a->policy == b->policy && a->detail == b->detail && a->from_cpu == b->from_cpu;
}

static inline struct event implied_event(enum event_type type, u64 time_ns)
{
	struct event event = EVENT_INIT;

	event.type = type;
	event.flags = EVENT_F_IMPLIED;
	event.time_ns = time_ns;
	return event;
}

#endif
