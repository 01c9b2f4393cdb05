/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An observer that keeps what each task did, and leaves out what the scheduler did to it. A task's
 * own time is its work: the CPU time that it has had so far. Waits are kept only as evidence of
 * locks and queues, and are never replayed.
 */
#ifndef REPLAY_ACTIVITY_H
#define REPLAY_ACTIVITY_H

#include "analysis/totals.h"
#include "replay/group_log.h"

#define MAX_MARKS	20000000

/* What follows a wakeup within this much work is a part of it, even on a slow machine. */
#define AT_ONCE_NS	(100 * NSEC_PER_USEC)

/* A deadline task's parameters. All zeroes is not known. */
struct reservation {
	u64 runtime_ns, deadline_ns, period_ns;
};

/* What a task had asked of the scheduler. Pointers are NULL where that is not known. */
struct attributes {
	const struct event_affinity *affinity;
	const struct cgroup *cgroup;
	struct reservation reservation;
	u32 autogroup;			/* as in struct task */
	s16 prio;			/* without inheritance; or PRIO_UNKNOWN */
	u8 policy;			/* or POLICY_UNKNOWN */
};

/* A point in one task's activity. @order is unique, and grows with the trace over all tasks. */
struct moment {
	u64 order;
	u64 work_ns;
};

enum mark_type {
	MARK_BORN,
	MARK_WOKEN,
	MARK_FOUND,			/* runnable, after a time of which nothing is known */
	MARK_YIELD,
	MARK_CHANGE,
};

struct mark {
	struct moment at;
	union {
		struct {
			u64 time_ns;		/* when it became runnable */
			u64 slept_ns;		/* exact only with @timed */
			struct task *current;	/* on the waking CPU, perhaps idle; or NULL */
			struct moment waking;	/* of @current: always before @at */
			u64 current_woken_ns;	/* the end of its own last sleep */
			u64 futex;		/* the address that it slept on, or 0 */
		};
		struct attributes attributes;	/* of MARK_CHANGE */
	};
	u32 behind_ns;			/* the first wakeup that the same interrupt made */
	u8 type;			/* enum mark_type */
	u8 reason;			/* of the sleep: REASON_ASLEEP if that is not known */
	bool by_current;		/* @current made the wakeup */
	bool unsure;			/* the trace does not say whether it did */
	bool timed;			/* the start of the sleep was seen */
	bool blocked;			/* it slept uninterruptibly */
	bool lent;			/* @current had inherited its priority */
	bool behind_current;		/* it was queued on the waking CPU */
	bool by_exit;			/* @current was exiting */
	bool repeated;			/* @current had only just woken another */
};

enum past_wait_cause {
	AFTER_WAKEUP,
	PREEMPTED_BY_WOKEN,		/* it had only just woken another */
	PREEMPTED_BY_CHANCE,		/* any other preemption */
};

/* One of a task's waits. */
struct past_wait {
	u64 start_ns, end_ns;
	struct moment at;		/* of its end */
	u8 cause;			/* enum past_wait_cause */
};

struct activity {
	/* Unless there are none, the first is MARK_BORN, MARK_WOKEN or MARK_FOUND. */
	ARRAY(struct mark) marks;
	ARRAY(struct past_wait) waits;
	struct attributes first;
	u64 work_ns;
	u64 last_ns;			/* the end of its last slice or wait */
	bool exits;
	bool of_command;		/* the recorded command, or a descendant */
	/* Its preemptions that no wakeup explains, and those of them that no tick does either. */
	u32 nr_expiries, nr_off_tick;

	/* The observer's own. */
	u64 expiry_ns;			/* the last of those */
	struct mark wakeup;		/* the latest, until its wait ends */
	struct moment slice_start, slice_end;
	u64 waking_until_ns;		/* in work; 0 if it has woken none since it slept */
	size_t last_change;		/* an index into @marks; 0 for none */
	const struct task *lends_to;
	bool asleep;			/* since @last_ns */
};

/* A CPU's latest wakeups from one interrupt. */
struct irq_wakeups {
	u64 first_ns, last_ns;
	u32 count;
};

struct activities {
	struct observer observer;
	struct totals totals;
	struct cpulist busy_cpus;	/* those on which a candidate ran */
	struct irq_wakeups *irqs;	/* MAX_CPUS of them */
	u64 *woken_ns;			/* likewise: the last wakeup on or for each */
	struct group_log groups;
	u64 last_order;
	size_t nr_marks;		/* and preemptions. Beyond @max_marks, only counted */
	size_t max_marks;		/* MAX_MARKS, unless the caller lowers it */
	u64 full_ns;			/* when that was reached */
};

/* Observes the filter's model, which @activities must outlive. */
void activities_attach(struct activities *activities, const struct filter *filter);
void activities_free(struct activities *activities);

/* Fails, naming the options that narrow it, if the trace has had more waits than can be kept. */
int activities_check_size(const struct activities *activities);

static inline struct activity *activity_of(const struct activities *activities,
					   const struct task *task)
{
	return task_data(&activities->observer, task);
}

/*
 * Whether the task is to be replayed, once the trace has ended: those that the filter names, or
 * else the recorded command and its descendants, or else all. Never kernel threads or the recorder.
 */
bool is_replayed(const struct activities *activities, const struct task *task);

#endif
