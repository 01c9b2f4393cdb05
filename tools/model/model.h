/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The model: ordered events in; tasks, and the segments, slices, waits and sleeps of each, out.
 * Documentation/definitions.rst says what those words mean. It keeps the present state of each task
 * and CPU, and tells observers of each interval as it ends, so its memory grows with the tasks and
 * not with the trace.
 *
 *	struct longest {
 *		struct observer observer;
 *		u64 ns;
 *	};
 *
 *	static void on_wait(struct observer *observer, const struct wait *wait)
 *	{
 *		struct longest *longest = container_of(observer, struct longest, observer);
 *
 *		if (wait->known)
 *			longest->ns = max(longest->ns, wait->end_ns - wait->start_ns);
 *	}
 *
 *	struct longest longest = { .observer.wait = on_wait };
 *
 *	model_observe(model, &longest.observer);
 *
 * cli/common/reading.h runs a file through a model, analysis/filter.h applies the user's filter to
 * what the observers get, and analysis/totals.h is an observer that adds up the usual figures.
 *
 * Observers only read these structures. Pointers to a task, process, cgroup, affinity or CPU stay
 * valid until model_free(), and the same events always give the same utids. What a callback is
 * passed lasts only for the call. All times are on the trace's clock.
 */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "base/array.h"
#include "base/list.h"
#include "base/map.h"
#include "model/cgroup.h"
#include "model/segment.h"
#include "model/state.h"
#include "trace/source.h"

/* One life of a thread group. */
struct process {
	u32 upid;			/* from 1 */
	u32 pid;
	u32 local_pid;			/* as task.local_tid */
	struct task *leader;		/* NULL if the trace has not shown it */
	u32 nr_tasks;			/* that point here */
	const char *arguments;		/* of its latest program; or NULL */
};

struct wakeup {
	u64 time_ns;
	struct task *current;		/* on @cpu then, perhaps only interrupted; or NULL */
	u16 cpu;
	u8 context;			/* enum wake_context */
	bool by_current;		/* ask wakeup_waker() */
};

/* In place of the reason of a limit, for a waiter that none holds. */
#define NOT_HELD	REASON_RUNNING

/* A part of a wait in one queue, all of it held by one limit or by none. */
struct leg {
	u64 start_ns, end_ns;
	struct cgroup *throttled_by;	/* the cgroup whose quota ran out, or NULL */
	u16 cpu;
	u8 held;			/* the limit's reason, or NOT_HELD */
};

/* What is known of a task's latest sleep, which is reported once it runs again. */
struct last_sleep {
	u64 end_ns;			/* 0 unless it is known to have lasted until then */
	u64 late_ns;			/* of that, past its timer */
	u64 object_id;
	const struct site *site, *late_site;
	u16 cpu;
	bool io_wait;
	bool woken;			/* task.wakeup ended it */
};

enum wait_origin {
	WAIT_WOKEN,
	WAIT_NEW,			/* the task's first */
	WAIT_RUNNABLE,			/* it left its CPU runnable */
	WAIT_UNSEEN,			/* the start is not in the trace */
};

/* One life of one thread. Attributes are the latest known: at the end, the last that it had. */
struct task {
	/* Its present state. */
	u8 status;			/* enum task_status */
	u8 state;			/* enum task_state: how it last left a CPU */
	u16 cpu;			/* where it runs, is queued or last was; or CPU_UNKNOWN */
	s16 prio;			/* with inheritance; or PRIO_UNKNOWN */
	u8 policy;			/* or POLICY_UNKNOWN */
	bool seen;			/* ran, woke or moved. If not, leave it out of reports */
	u64 since_ns;			/* when it took @status: for TASK_DEAD, when it died */
	struct cgroup *throttled_by;	/* these two as in struct leg, while it waits */
	u8 held;
	bool idle;			/* a CPU's idle task, which has no status */

	/* The model's own. */
	u8 origin;
	bool lived;			/* has had a status, so a fork of its tid is another task */
	bool waking_unpaired;
	bool wait_counted;
	bool pinned;			/* against being forgotten */
	bool reclaiming;
	struct list queue;
	u64 reported_ns;		/* the end of its last segment */
	struct times *times;		/* see model_sum_into() */
	u64 muted_until_ns;		/* see model_mute() */
	struct wakeup wakeup;
	struct last_sleep sleep;
	u64 budget_ns;			/* when it is to get a new one, if that is known */
	union {
		struct {
			u32 nr_witnessed;	/* throttles whose event named it */
			bool out_of_budget, woken_on_cpu, wait_broken;
			u8 wakeup_check;	/* enum wakeup_check */
		};
		u64 unusual;		/* any of those keeps it off the fast paths */
	};
	u32 bound_tid;			/* what events call it */
	u32 since_fault, queued_fault;	/* model.faults at @since_ns, and on joining its queue */
	ARRAY(struct leg) legs;		/* of its open wait, all but the current one */

	/* Who it is. What observers read at most events comes first, and ends with @name. */
	struct process *process;	/* these three are NULL if not known */
	struct cgroup *cgroup;
	const struct event_affinity *affinity;	/* equal masks are the same pointer */
	u32 utid;			/* from 1, in order of appearance */
	u32 autogroup;			/* N of /autogroup-N, if it is scheduled in one; or 0 */
	s8 autogroup_nice;
	bool named;			/* if not, @name is empty */
	bool kthread;			/* known to be a kernel thread */
	bool forked;			/* its birth is in the trace, at @first_ns */
	bool exiting;
	/* An interrupt is given a task, which is never @seen, so that it can be blamed as one. */
	u8 interrupt;			/* enum interrupt_kind */
	char name[TASK_NAME_SIZE];
	const char *interrupt_name;
	u64 first_ns;
	struct task *parent;		/* who forked it, or NULL */
	struct event_priority asked;	/* valid with @prio, and deduced from it in an import */
	u32 tid;
	u32 first_tid;			/* differs if it took its leader's tid by an exec */
	u32 ns_tid;			/* in its own pid namespace; 0 if not known */
	u32 local_tid;			/* in the recorder's; 0 if it is not visible from there */
	u32 parent_pid;			/* 0 if not known */

	/* The model's own again, and seldom needed. */
	u16 missed_cpu;			/* where and when a wakeup was missed, and how late it is */
	u64 missed_ns, late_ns;
	struct {
		u32 from, to;		/* utids: who it last dealt with in a softirq */
		u8 doubts;
	} packets;
};

/* From a switch-in to the next switch on that CPU. A CPU's slices and gaps tile the trace. */
struct slice {
	struct task *task;		/* NULL for a gap. It may be the CPU's idle task */
	u64 start_ns, end_ns;
	u16 cpu;
	s16 prio;			/* both at the switch-in */
	u8 policy;
	u8 end_state;			/* STATE_UNKNOWN if a gap or the trace's end cut it */
	bool open;			/* it runs to the end of the trace */
};

/* The slice in progress, up to @end_ns and from the end of the piece before. */
struct piece {
	u64 end_ns;
	struct task *interrupt;
	u8 reason;
};

enum runner { RUNNER_TASK, RUNNER_IDLE, RUNNER_INTERRUPT, RUNNER_UNKNOWN };

/* A CPU's time so far, by what had it. */
struct cpu_use {
	u64 ns[RUNNER_UNKNOWN];
};

struct cpu {
	struct task *current;		/* NULL in a gap */
	u64 since_ns;			/* the start of the slice or gap */
	s16 prio;
	u8 policy;
	u16 id;
	u32 nr_waiting;			/* the queue's length, without @current */
	u32 nr_throttled;		/* how many of those a limit holds */
	struct list waiters;
	struct task *idle;
	u64 nr_events;			/* that it recorded itself */
	u64 last_event_ns;
	u64 hidden_ns;			/* in gaps that a loss or a contradiction began */
	/* The longest stay in its queue since its last event, if @stranded_at is @nr_events. */
	u64 stranded_ns, stranded_at;

	/* The model's own. */
	struct list woken_sleepers;	/* woken before their switch-out: perhaps waiting */
	u64 contradicted_at;		/* @nr_events when another CPU's last contradicted it */
	bool hiding;			/* its present gap counts in @hidden_ns */
	u32 last_mismatch;		/* model.faults after it */
	bool in_loss;			/* no event has followed its last loss */
	bool loss_unbounded;		/* and that loss lasts until one does */
	bool rt_limited;
	ARRAY(struct throttle) throttles;
	ARRAY(struct piece) pieces;	/* not yet reported */
	u64 pieces_ns, history_ns;	/* the end of the last of each */
	ARRAY(struct past_slice) history;
	struct cpu_use use;		/* at @history_ns */
};

/* Runnable, but not running. */
struct wait {
	struct task *task;
	u64 start_ns, end_ns;
	u64 throttled_ns;		/* held by any limit */
	u16 cpu;			/* its last queue */
	u8 origin;			/* enum wait_origin */
	u8 state;			/* enum task_state: how the task had left its CPU */
	/* If not, only count it: it has no start, crosses a loss, or is contradicted. */
	bool known;
	bool open;			/* it runs to the end of the trace */
	const struct wakeup *wakeup;	/* for WAIT_WOKEN and WAIT_NEW; otherwise NULL */
	struct task *ahead;		/* if it is set, wait_blame() would give it all the time */

	/* Read these with wait_leg(). */
	size_t nr_legs;
	const struct leg *earlier_legs;
	struct cgroup *last_throttled_by;
	u8 last_held;
};

/* From a switch-out that is not runnable to the wakeup. Empty if the wakeup came first. */
struct sleep {
	struct task *task;
	u64 start_ns, end_ns;
	u16 cpu;			/* where it slept, unless it has been moved since */
	u8 state;			/* enum task_state */
	bool known;			/* if not, a loss or an unseen wakeup may have ended it */
	bool open;			/* it runs to the end of the trace */
	const struct wakeup *wakeup;	/* NULL if none was seen */
};

/* The tasks that an event names: each is NULL if it names none. */
struct event_tasks {
	struct task *current;		/* of a switch: the task that leaves */
	struct task *task;		/* event.tid */
};

/* Learning an attribute for the first time is a change too. Restating one is not. */
#define CHANGED_NAME		BIT(0)
#define CHANGED_PRIORITY	BIT(1)	/* prio, policy or asked */
#define CHANGED_AFFINITY	BIT(2)
#define CHANGED_CGROUP		BIT(3)
#define CHANGED_IDS		BIT(4)	/* tid, process or ns_tid */

/*
 * Each callback may be NULL, and one that nobody sets costs nothing. They come in order of
 * model.now_ns, which is when an interval ends, except that a gap is found only afterwards.
 * A switch gives, in order: slice, switch_out, [death], [change], [sleep], wait, queue, event.
 * A task's slices, waits and sleeps follow one another; what they leave out is unknown.
 */
struct observer {
	/* Before the first event, when model.start_ns is known. */
	void (*begin)(struct observer *observer);
	/* Every event, of any type, after the model has acted on it. */
	void (*event)(struct observer *observer, const struct event *event,
		      const struct event_tasks *tasks);

	void (*segment)(struct observer *observer, const struct segment *segment);
	void (*slice)(struct observer *observer, const struct slice *slice);
	/* Also where the slice was a gap, and for the idle task. */
	void (*switch_out)(struct observer *observer, struct task *task, const struct cpu *cpu,
			   enum task_state state);
	void (*wait)(struct observer *observer, const struct wait *wait);
	void (*sleep)(struct observer *observer, const struct sleep *sleep);
	/* Once for each, whether or not it starts a wait, and before the model acts on it. */
	void (*wakeup)(struct observer *observer, struct task *task, const struct wakeup *wakeup,
		       const struct event *event);
	/* Between two different CPUs, of which @from may be CPU_UNKNOWN. */
	void (*migration)(struct observer *observer, struct task *task, u16 from, u16 to);
	/* @cpu's current, nr_waiting or nr_throttled has changed. A loss empties every queue. */
	void (*queue)(struct observer *observer, const struct cpu *cpu);
	/* The throttle ends now. */
	void (*throttle)(struct observer *observer, const struct throttle *throttle);

	/* @changed is CHANGED_* bits, and @before a copy of the task as it was. */
	void (*change)(struct observer *observer, struct task *task, unsigned int changed,
		       const struct task *before);
	void (*death)(struct observer *observer, struct task *task);

	/* The history is about to be cut down: settle each struct blame_tally. */
	void (*trim)(struct observer *observer);
	/* After model_finish() has reported everything that was still open. */
	void (*end)(struct observer *observer);
	/* The task is about to be freed: free what its data points to. */
	void (*release)(struct observer *observer, struct task *task);

	/* Each task gets this many zeroed bytes for the observer: see task_data(). */
	size_t task_data_size;
	/* So many at the end of those are seldom used, and not worth fetching into the cache. */
	size_t cold_data_size;
	/* If this has a bit for some reasons of sleeps, it can do without the other segments. */
	u32 only_reasons;
	/* It will ask for causes or blame: see model/history.h. Segments imply it. */
	bool needs_history;

	/* Set by model_observe(). */
	struct model *model;
	size_t task_data_offset;
};

#define MAX_OBSERVERS	15

#define OBSERVER_HOOKS(X)								\
	X(begin) X(event) X(slice) X(switch_out) X(wait) X(sleep) X(migration) X(queue)	\
	X(throttle) X(segment) X(change) X(death) X(end) X(release) X(wakeup) X(trim)

struct model {
	const struct trace_info *info;
	bool started;
	u64 start_ns;			/* the first event's time */
	u64 now_ns;			/* the latest's: in the end, the end of the trace */

	/* Of the whole trace so far, whatever the filter. */
	u64 events;			/* all but those implied, losses and ticks */
	u64 switches;
	u64 mismatched_switches;
	u64 unmatched_entries;		/* those whose missing task had never been seen to leave */
	u64 wakeups;
	u64 missed_wakeups;		/* a sleeper ran with none, and no loss explains that */
	u64 stale_wakeups;		/* a waiter was woken again, so it had run and slept */
	u64 longest_unknown_wait_ns;	/* of those that have a start */
	u64 out_of_order;		/* model_finish() adds the source's here and to @events */
	u64 lost, gaps;
	u64 lost_by_cause[NR_LOSS_CAUSES], gaps_by_cause[NR_LOSS_CAUSES];
	struct event_cost cost;		/* the latest sample */

	ARRAY(struct task *) tasks;	/* by utid, idle and unseen ones too */
	ARRAY(struct process *) processes;
	struct map cgroups;		/* by id */
	u32 nr_cpus;			/* the highest that an event has named, plus one */

	/* The model's own. */
	struct map live_tasks, live_processes;
	struct map interned, interrupts, stacks, sites, last_sites;
	u32 last_utid, last_upid;
	size_t task_size;
	u64 waking_lines, switching_lines;	/* a bit for each cache line of a task to fetch */
	u32 unsummed_reasons;
	size_t nr_wanting_all_segments;
	u32 faults;			/* counts losses and mismatches, to date them */
	u32 last_loss;
	u32 nr_unbounded_losses;
	u64 loss_until_ns;
	bool keeps_history;
	bool slow_paths_only;		/* a test sets it, to check the fast ones */
	size_t history_size, history_limit;
	ARRAY(u64) history_marks;
	size_t nr_observers;
	struct {
#define DECLARE_LISTENERS(hook) struct observer *hook[MAX_OBSERVERS + 1];
		OBSERVER_HOOKS(DECLARE_LISTENERS)
	} listeners;

	struct cpu *cpus[MAX_CPUS];	/* public: NULL for one that no event has named */
};

/* @info, and each observer, must outlive the model. */
struct model *model_new(const struct trace_info *info);
void model_free(struct model *model);

/* Before the first event. Observers are called in the order in which they were added. */
void model_observe(struct model *model, struct observer *observer);

/*
 * For an observer that would only add the task's segments to @times, which may be NULL to undo it.
 * If no other wants them, the model may then do so itself, in place of the call. It never does
 * for time that is unknown, under an interrupt or stolen, or held by a limit.
 */
static inline void model_sum_into(const struct model *model, struct task *task, struct times *times)
{
	task->times = model->nr_wanting_all_segments > 1 ? NULL : times;
}

/*
 * For one who speaks for all of a model's observers: they can do without the task's segments,
 * waits, wakeups and switch-outs up to @until_ns. The model still reports any that it likes.
 */
static inline void model_mute(struct task *task, u64 until_ns)
{
	task->muted_until_ns = until_ns;
}

/*
 * Any events are safe, however wrong. One that is earlier than its CPU's last is counted and
 * skipped; one that is only earlier than another CPU's is counted, and happens at now_ns. A wait
 * that has been reported stands, so a source should place a loss as early as it can.
 */
void model_feed(struct model *model, const struct event *events, size_t nr);

/* Feeds all that @source has for now, which for a file is all of it. Returns 0 or -1. */
int model_read(struct model *model, struct source *source);

/* Ends the trace, and reports every open wait, sleep, throttle and slice. Call it once. */
void model_finish(struct model *model);

/*
 * For a live view, which never finishes: frees the tasks that died before @before_ns, unless they
 * may yet be blamed for a wait. Observers must drop their pointers to them on release.
 */
void model_forget_dead(struct model *model, u64 before_ns);

/* For a live view: reports the segments of all that is open, up to the present. */
void model_report_open(struct model *model);

/* What is open now, as if the trace ended here. The first needs a task that is TASK_WAITING. */
struct wait model_open_wait(const struct model *model, struct task *task);
struct slice model_open_slice(const struct model *model, const struct cpu *cpu);

/* Both return NULL if there is none. The second finds only the living. */
struct task *model_task(const struct model *model, u32 utid);
struct task *model_task_by_tid(const struct model *model, u32 tid);

/* Each declares its first argument. */
#define model_for_each_task(item, model)						\
	for (struct task **item##_slot = (model)->tasks.items, *item;			\
	     item##_slot && item##_slot < (model)->tasks.items + (model)->tasks.nr &&	\
	     (item = *item##_slot); item##_slot++)
#define model_for_each_cpu(item, model)							\
	for (struct cpu *item = model_next_cpu(model, 0); item;				\
	     item = model_next_cpu(model, item->id + 1))
/* In the order in which they joined the queue. */
#define cpu_for_each_waiter(waiter, cpu) list_for_each(struct task, waiter, &(cpu)->waiters, queue)

static inline struct cpu *model_next_cpu(const struct model *model, u32 id)
{
	while (id < model->nr_cpus && !model->cpus[id])
		id++;
	return id < model->nr_cpus ? model->cpus[id] : NULL;
}

static inline u32 model_count_cpus(const struct model *model)
{
	u32 nr = 0;

	model_for_each_cpu(cpu, model)
		nr++;
	return nr;
}

static inline bool event_is_counted(const struct event *event)
{
	return !(event->flags & EVENT_F_IMPLIED) && event->type != EVENT_LOSS &&
	       event->type != EVENT_TICK;
}

/* Aligned to 8 bytes. */
static inline void *task_data(const struct observer *observer, const struct task *task)
{
	return (char *)task + observer->task_data_offset;
}

/* These three are NULL if not known. */
static inline const char *task_name(const struct task *task)
{
	return unlikely(task->interrupt) ? task->interrupt_name : task->named ? task->name : NULL;
}

static inline const char *task_cgroup_path(const struct task *task)
{
	return task->cgroup ? task->cgroup->path : NULL;
}

static inline const char *task_arguments(const struct task *task)
{
	return task->process ? task->process->arguments : NULL;
}

/* 0 if not known. */
static inline u32 task_pid(const struct task *task)
{
	return task->process ? task->process->pid : 0;
}

/* An import does not mark kernel threads, so there the well-known ones are told by name. */
bool is_kernel_thread(const struct model *model, const struct task *task);

/* True if the task's affinity is not known. */
static inline bool task_may_run_on(const struct task *task, u32 cpu)
{
	const struct event_affinity *mask = task->affinity;

	return !mask || (cpu / 64 < mask->nr_words && mask->words[cpu / 64] >> cpu % 64 & 1);
}

/* The task that made the wakeup; NULL if an interrupt did, or if that is not known. */
static inline struct task *wakeup_waker(const struct wakeup *wakeup)
{
	return wakeup && wakeup->by_current ? wakeup->current : NULL;
}

/* An idle CPU can wake a task from nothing but an interrupt, whatever the trace leaves out. */
static inline bool wakeup_by_interrupt(const struct wakeup *wakeup)
{
	return wakeup && !wakeup->by_current &&
	       (wakeup->context == CONTEXT_SOFTIRQ || wakeup->context == CONTEXT_HARDIRQ ||
		(wakeup->current && wakeup->current->idle));
}

/* For @index below nr_legs. The legs tile the wait; clipping it can leave some of them empty. */
static inline struct leg wait_leg(const struct wait *wait, size_t index)
{
	struct leg leg = { 0, U64_MAX, wait->last_throttled_by, wait->cpu, wait->last_held };

	if (index + 1 < wait->nr_legs)
		leg = wait->earlier_legs[index];
	else if (index)
		leg.start_ns = wait->earlier_legs[index - 1].end_ns;
	leg.start_ns = min(max(leg.start_ns, wait->start_ns), wait->end_ns);
	leg.end_ns = max(min(leg.end_ns, wait->end_ns), leg.start_ns);
	return leg;
}

/* Cuts a copy of a wait down to its part between two times, which may be empty. */
void wait_clip(struct wait *wait, u64 from_ns, u64 to_ns);

#endif
