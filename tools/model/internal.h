/* SPDX-License-Identifier: GPL-2.0-only */
/* What the model's own files share. */
#ifndef MODEL_INTERNAL_H
#define MODEL_INTERNAL_H

#include "model/model.h"

#define CACHE_LINE	64

#define has_listeners(model, hook)	((model)->listeners.hook[0])

#define notify(model, hook, ...) do {							\
	for (struct observer **listener = (model)->listeners.hook; *listener; listener++)	\
		(*listener)->hook(*listener, ##__VA_ARGS__);				\
} while (0)

/* model.c */
struct cpu *add_cpu(struct model *model, u16 id);

/* NULL for CPU_UNKNOWN. */
static inline struct cpu *get_cpu(struct model *model, u16 id)
{
	if (unlikely(id >= MAX_CPUS))
		return NULL;
	return model->cpus[id] ?: add_cpu(model, id);
}

/* task.c: lives and attributes */
struct task *add_task(struct model *model, u32 tid);
struct task *start_life(struct model *model, u32 tid);
void end_life(struct model *model, struct task *task);
struct task *fork_task(struct model *model, struct task *parent, const struct event *event);
void report_changes(struct model *model, struct task *task, const struct task *before);
void set_identity(struct model *model, struct task *task, const struct event_identity *identity);
void set_priority(struct model *model, struct task *task, u8 policy, s16 prio,
		  const struct event_priority *asked);
void set_arguments(struct model *model, struct process *process, const char *text);
void set_affinity(struct model *model, struct task *task, const struct event_affinity *affinity);

/* The living task called @tid, which is made if need be. NULL for idle and TID_UNKNOWN. */
static inline struct task *get_task(struct model *model, u32 tid)
{
	if (tid == TID_IDLE || tid == TID_UNKNOWN)
		return NULL;
	return map_get(&model->live_tasks, tid) ?: start_life(model, tid);
}

/* exec.c: a thread that swaps tids with its leader */
struct task *exec_task(struct model *model, struct cpu *cpu, const struct event *event);
/* An event on its CPU calls @running by another @tid. Returns true if a swap explains that. */
bool follow_exec(struct model *model, struct task *running, u32 tid);
/* Of a switch-in, wakeup or migration: @named, who has the tid and may be NULL, but for a swap. */
struct task *task_meant(struct model *model, struct task *named, const struct event *event);

/* feed.c: the slow path, which takes any event. */
void feed_event(struct model *model, const struct event *event);
/* At the end, disowns the last slice of each CPU that other events contradict. */
void check_last_slices(struct model *model);

/*
 * Other tracers lose events without a mark, and their CPUs' clocks may disagree, so that a wakeup
 * comes after the switch that it caused. This is what is known of a task's latest wakeup.
 */
enum wakeup_check {
	WAKEUP_SOUND,
	WAKEUP_ABSORBED,	/* it came while the task was preempted, which can happen once */
	WAKEUP_REPEATED,	/* it showed that the one before it was stale */
	WAKEUP_MISSED,		/* the task ran without one, at @missed_ns */
	WAKEUP_HALF_MISSED,	/* it had a sched_wakeup then, with no sched_waking */
	WAKEUP_MAYBE_LATE,	/* it may be the missed one, @late_ns late */
};

/* status.c: a task's way between running, waiting and sleeping. @task is never idle. */
void task_enters(struct model *model, struct task *task, struct cpu *cpu);
void task_leaves(struct model *model, struct task *task, struct cpu *cpu, enum task_state state);
void task_found_running(struct model *model, struct task *task, struct cpu *cpu);
void task_woken(struct model *model, struct task *task, const struct event *event,
		struct task *current);
void task_migrates(struct model *model, struct task *task, u16 from, struct cpu *to);
void task_lose_track(struct model *model, struct task *task);
void task_update_throttle(struct model *model, struct task *task);
void task_finish(struct model *model, struct task *task);

static inline bool is_losing(const struct model *model)
{
	return model->nr_unbounded_losses || model->now_ns < model->loss_until_ns;
}

/* Its wait has begun, or will turn out to have begun if it comes back with no other wakeup. */
static inline bool may_be_waiting(const struct task *task)
{
	return task->status == TASK_WAITING ||
	       (task->status == TASK_SLEEPING && task->woken_on_cpu);
}

static inline bool sleep_is_known(const struct model *model, const struct task *task)
{
	return !task->wait_broken && model->last_loss <= task->since_fault;
}

static inline struct wakeup wakeup_of(const struct model *model, const struct event *event,
				      struct task *current, bool by_current)
{
	return (struct wakeup){ model->now_ns, current, event->cpu, event->context, by_current };
}

static inline enum reason sleep_reason(const struct task *task)
{
	if (unlikely(task->state == STATE_STOPPED || task->state == STATE_TRACED))
		return REASON_STOPPED;
	if (unlikely(task->state == STATE_IO_WAIT || task->sleep.io_wait))
		return REASON_DISK;
	return task->sleep.site ? task->sleep.site->reason : REASON_ASLEEP;
}

#define SLEEP_SEGMENT(sleeper, start_ns, end_ns, reason) {		\
	sleeper, start_ns, end_ns, (sleeper)->sleep.cpu, reason,	\
	.wakeup = (sleeper)->sleep.woken ? &(sleeper)->wakeup : NULL,	\
	.site = (sleeper)->sleep.site,					\
	.object_id = (sleeper)->sleep.object_id,			\
}

/* segment.c. Each reports a task's time up to the end of what it is given. */
void report_until(struct model *model, struct task *task, u64 time_ns);
void report_wait_segments(struct model *model, const struct wait *wait);
void report_slice_segments(struct model *model, struct cpu *cpu, u64 start_ns, u64 end_ns);
/*
 * @interrupt, or the host if that is NULL, took @ns of the slice in progress: from @start_ns, or as
 * soon after that as the slice is not yet accounted for.
 */
void interrupt_cpu(struct model *model, struct cpu *cpu, struct task *interrupt, u64 start_ns,
		   u64 ns);
void set_reclaiming(struct model *model, struct task *task, bool reclaiming);

/* wakeups.c: whether @current made a wakeup of @task that is not in CONTEXT_TASK. Ask once. */
bool deduce_waker(const struct model *model, struct task *current, struct task *task,
		  const struct event *event);

static inline bool made_wakeup(const struct model *model, struct task *current, struct task *task,
			       const struct event *event)
{
	return current && (likely(event->context == CONTEXT_TASK) ? !current->idle :
			   deduce_waker(model, current, task, event));
}

/* For checkpoint.c, which makes them again. */
struct task *get_interrupt(struct model *model, const struct event_interrupt *interrupt);
const struct site *intern_site(struct model *model, const struct site *wanted,
			       enum sleep_object kind);

/* names.c: the model's one copy of these bytes, with a NUL after it. */
void *intern(struct model *model, const void *data, size_t size);

/* interrupts.c */
void apply_interrupt(struct model *model, struct cpu *cpu, const struct event_interrupt *interrupt);
void apply_budget(struct model *model, struct task *task, const struct event_budget *budget);

/* sleeps.c */
void apply_stack(struct model *model, const struct event_stack *stack);
void apply_sleep(struct model *model, struct task *task, const struct event_sleep *sleep);
void apply_late_timer(struct model *model, struct task *task, const struct event_late_timer *timer);

/* limits.c: deadline budgets and the limit on real-time tasks */
/* After a switch from @prev, which may be NULL. */
void infer_limits(struct model *model, struct cpu *cpu, struct task *prev);
enum reason limit_on(const struct cpu *cpu, const struct task *task);

/* cgroup.c: cgroups and their throttles */
struct cgroup *get_cgroup(struct model *model, u64 id);
struct cgroup *describe_cgroup(struct model *model, const struct event_cgroup *description,
			       bool quota_only);
void start_throttle(struct model *model, struct cpu *cpu, struct cgroup *cgroup, struct task *task);
void end_throttle(struct model *model, struct cpu *cpu, const struct cgroup *cgroup);
void end_witnessed_throttles(struct model *model, const struct task *task);
/* @task has been moved to another cgroup, so its running will not mean that they have ended. */
void escape_throttles(struct model *model, struct task *task);
void update_waiters(struct model *model, struct cpu *cpu);
void end_all_throttles(struct model *model);
struct cgroup *find_throttle(const struct cpu *cpu, const struct task *task);

#endif
