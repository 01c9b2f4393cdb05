// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched.h>
#include <string.h>

#include "base/alloc.h"
#include "format/translate.h"

/* What the events so far have said of a task. */
struct known_task {
	struct traced_task is;
	u32 pid;		/* or TID_UNKNOWN */
	u32 ns_tid;
	s16 normal_prio;	/* while it inherits another; otherwise PRIO_UNKNOWN */
	u16 last_cpu;		/* that it left; or CPU_UNKNOWN */
};

static bool is_task(u32 tid)
{
	return tid != TID_IDLE && tid != TID_UNKNOWN;
}

static bool has_run(const struct known_task *task)
{
	return task && task->last_cpu != CPU_UNKNOWN;
}

void translator_preview(struct translator *translator, const struct tracepoint *point)
{
	translator->saw_migration |= point->type == EVENT_MIGRATE;
	translator->saw_flags |= point->type != EVENT_OTHER &&
				 !(point->flags & TRACEPOINT_BLANK_FLAGS);
	if (point->type != EVENT_SWITCH)
		return;
	dialect_learn(&translator->dialect, point);
	if (point->flags & TRACEPOINT_LOCAL_IDS && point->current != TID_UNKNOWN &&
	    point->current != point->other.tid)
		translator->in_namespace = true;
}

static struct known_task *get_known(struct translator *translator, u32 tid)
{
	struct known_task *task = map_get(&translator->tasks, tid);

	if (unlikely(!task)) {
		task = xmalloc(sizeof(*task));
		*task = (struct known_task){
			.is = { tid, PRIO_UNKNOWN },
			.pid = TID_UNKNOWN,
			.normal_prio = PRIO_UNKNOWN,
			.last_cpu = CPU_UNKNOWN,
		};
		map_put(&translator->tasks, tid, task);
	}
	return task;
}

static void forget(struct translator *translator, u32 tid)
{
	free(map_remove(&translator->tasks, tid));
}

static u32 current_tid(const struct translator *translator, const struct tracepoint *point)
{
	if (translator->in_namespace || point->current == TID_UNKNOWN)
		return translator->running[point->cpu] - 1;
	return point->current;
}

static struct event *add_event(struct translator *translator, const struct tracepoint *point,
			       enum event_type type, u32 tid)
{
	struct event *event = &translator->events[translator->nr_events++];

	*event = (struct event){
		.time_ns = point->time_ns,
		.current = current_tid(translator, point),
		.tid = tid,
		.cpu = point->cpu,
		.target_cpu = point->target_cpu,
		.from_cpu = point->from_cpu,
		.prio = PRIO_UNKNOWN,
		.type = type,
		.policy = POLICY_UNKNOWN,
	};
	return event;
}

static struct event *add_implied(struct translator *translator, const struct tracepoint *point,
				 enum event_type type, u32 tid)
{
	struct event *event = add_event(translator, point, type, tid);

	event->flags = EVENT_F_IMPLIED;
	event->cpu = CPU_UNKNOWN;
	return event;
}

static union event_detail *add_detail(struct translator *translator, struct event *event)
{
	union event_detail *detail = &translator->details[event - translator->events];

	memset(detail, 0, sizeof(*detail));
	event->detail = detail;
	return detail;
}

static struct event_identity *add_identity(struct translator *translator, struct event *event,
					   const struct known_task *task)
{
	struct event_identity *identity = &add_detail(translator, event)->identity;

	identity->known = (task->is.named ? IDENTITY_NAME : 0) |
			  (task->pid != TID_UNKNOWN ? IDENTITY_PID : 0) |
			  (task->ns_tid ? IDENTITY_NS_TID : 0);
	identity->pid = task->pid;
	identity->ns_tid = task->ns_tid;
	memcpy(identity->name, task->is.name, TASK_NAME_SIZE);
	return identity;
}

static void state_identity(struct translator *translator, const struct tracepoint *point,
			   const struct known_task *task)
{
	add_identity(translator, add_implied(translator, point, EVENT_IDENTITY, task->is.tid),
		     task);
}

/* These two return whether they have learnt anything. */
static bool learn_name(struct known_task *task, const struct traced_task *traced)
{
	if (!traced->named ||
	    (task->is.named && !memcmp(task->is.name, traced->name, TASK_NAME_SIZE)))
		return false;
	/* Where a name comes first in its line, its leading spaces are lost in the padding. */
	if (task->is.name[0] == ' ' &&
	    !strcmp(task->is.name + strspn(task->is.name, " "), traced->name))
		return false;
	memcpy(task->is.name, traced->name, TASK_NAME_SIZE);
	task->is.named = true;
	return true;
}

/* @task is the current one. A tracer's tgid may be that of a later owner, so the first stands. */
static bool learn_ids(struct translator *translator, struct known_task *task,
		      const struct tracepoint *point)
{
	u32 pid = point->tgid;
	bool learnt = false;

	if (unlikely(translator->in_namespace) && is_task(point->current)) {
		learnt = !task->ns_tid;
		task->ns_tid = task->ns_tid ?: point->current;
		if (point->tgid == point->current)
			map_put(&translator->leaders, pid, (void *)(uintptr_t)task->is.tid);
		pid = (uintptr_t)map_get(&translator->leaders, pid);
	}
	if (task->pid != TID_UNKNOWN || !is_task(pid))
		return learnt;
	task->pid = pid;
	return true;
}

/* States what is new about a task that @point names. Returns NULL for the idle task. */
static struct known_task *describe(struct translator *translator, const struct tracepoint *point,
				   const struct traced_task *traced, bool is_current)
{
	struct known_task *task;
	bool learnt;

	if (!is_task(traced->tid))
		return NULL;
	task = get_known(translator, traced->tid);
	learnt = learn_name(task, traced);
	if (is_current)
		learnt |= learn_ids(translator, task, point);
	if (unlikely(learnt))
		state_identity(translator, point, task);
	return task;
}

/* The name in a line's header comes from a cache, and serves only until a field gives one. */
static void describe_waker(struct translator *translator, const struct tracepoint *point)
{
	struct traced_task waker = point->other;
	const struct known_task *known;

	waker.tid = current_tid(translator, point);
	known = map_get(&translator->tasks, waker.tid);
	if (known && known->is.named)
		waker.named = false;
	describe(translator, point, &waker, true);
}

static struct event *add_task_event(struct translator *translator, const struct tracepoint *point,
				    struct known_task *task)
{
	struct event *event = add_event(translator, point, point->type, point->task.tid);

	event->prio = point->task.prio;
	if (task)
		task->is.prio = event->prio;
	return event;
}

static void translate_switch(struct translator *translator, const struct tracepoint *point)
{
	struct known_task *prev = describe(translator, point, &point->other, true);
	struct known_task *next = describe(translator, point, &point->task, false);
	struct event *event;

	if (prev && unlikely(prev->is.prio != point->other.prio)) {
		prev->is.prio = point->other.prio;
		add_implied(translator, point, EVENT_PRIORITY, prev->is.tid)->prio = prev->is.prio;
	}
	if (prev)
		prev->last_cpu = point->cpu;
	translator->saw_move |= has_run(next) && next->last_cpu != point->cpu;
	event = add_task_event(translator, point, next);
	event->current = point->other.tid;
	event->state = prev ? dialect_state(&translator->dialect, point) : STATE_RUNNABLE;
	if (event->state == STATE_DEAD)
		forget(translator, point->other.tid);
	translator->running[point->cpu] = point->task.tid + 1;
}

static void translate_wakeup(struct translator *translator, const struct tracepoint *point)
{
	struct known_task *task = map_get(&translator->tasks, point->task.tid);
	/* The last owner of the tid died unseen, and must keep its name. */
	bool reused = point->type == EVENT_WAKEUP_NEW && has_run(task);

	describe_waker(translator, point);
	task = reused ? NULL : describe(translator, point, &point->task, false);
	add_task_event(translator, point, task)->context = translator->saw_flags ? point->context :
									   CONTEXT_UNKNOWN;
	if (reused) {
		forget(translator, point->task.tid);
		describe(translator, point, &point->task, false);
	}
}

/* task_newtask and sched_process_fork both tell of one fork, and either may be missing. */
static void translate_fork(struct translator *translator, const struct tracepoint *point)
{
	bool has_flags = point->flags & TRACEPOINT_CLONE_FLAGS;
	struct traced_task traced = point->other;
	struct known_task *parent, *child;
	struct event_identity *identity;
	struct event *event;
	u32 parent_pid;

	if (has_flags)
		traced = (struct traced_task){ current_tid(translator, point) };
	parent = describe(translator, point, &traced, true);
	parent_pid = parent ? parent->pid : TID_UNKNOWN;
	child = get_known(translator, point->task.tid);
	if (has_flags || has_run(child)) {
		forget(translator, point->task.tid);
		child = get_known(translator, point->task.tid);
	}
	learn_name(child, &point->task);
	if (has_flags)
		child->pid = point->value & CLONE_THREAD ? parent_pid : child->is.tid;

	event = add_event(translator, point, EVENT_FORK, child->is.tid);
	event->current = traced.tid;
	identity = add_identity(translator, event, child);
	if (child->pid == child->is.tid && parent_pid != TID_UNKNOWN) {
		identity->known |= IDENTITY_PARENT;
		identity->parent_pid = parent_pid;
	}
}

/* After an exec, the task leads its process, whichever thread it was. */
static void translate_exec(struct translator *translator, const struct tracepoint *point)
{
	struct event *event = add_event(translator, point, EVENT_EXEC, point->task.tid);
	struct event_identity *identity = &add_detail(translator, event)->identity;
	struct known_task *task;

	if (point->other.tid != point->task.tid) {
		forget(translator, point->other.tid);
		forget(translator, point->task.tid);
	}
	task = get_known(translator, point->task.tid);
	task->pid = task->is.tid;
	identity->known = IDENTITY_PID | IDENTITY_OLD_TID;
	identity->pid = task->pid;
	identity->old_tid = point->other.tid;
	translator->running[point->cpu] = task->is.tid + 1;
}

static void translate_rename(struct translator *translator, const struct tracepoint *point)
{
	struct traced_task before = point->other;
	struct known_task *task;

	before.tid = point->task.tid;
	task = describe(translator, point, &before, false);
	learn_name(task, &point->task);
	add_identity(translator, add_event(translator, point, EVENT_IDENTITY, before.tid), task);
}

/* A boost is made by the task that is about to block on the lock. */
static void translate_inheritance(struct translator *translator, const struct tracepoint *point)
{
	struct known_task *task = describe(translator, point, &point->task, false);
	struct event *event = add_task_event(translator, point, task);
	struct event_priority *asked = &add_detail(translator, event)->priority;
	bool boost = point->task.prio < point->other.prio;

	if (boost && task->normal_prio == PRIO_UNKNOWN)
		task->normal_prio = point->other.prio;
	if (event->prio >= task->normal_prio)
		task->normal_prio = PRIO_UNKNOWN;
	deduce_priority(asked, task->normal_prio == PRIO_UNKNOWN ? event->prio : task->normal_prio);
	asked->normal_prio = task->normal_prio;
	asked->donor_tid = boost && event->current != event->tid ? event->current : TID_UNKNOWN;
}

static void translate_loss(struct translator *translator, const struct tracepoint *point)
{
	struct event *event = add_event(translator, point, EVENT_LOSS, TID_UNKNOWN);

	add_detail(translator, event)->loss.events = point->value;
	translator->running[point->cpu] = 0;
}

static void translate_task_event(struct translator *translator, const struct tracepoint *point)
{
	switch (point->type) {
	case EVENT_WAKING ... EVENT_WAKEUP_NEW:
		return translate_wakeup(translator, point);
	case EVENT_FORK:
		return translate_fork(translator, point);
	case EVENT_EXEC:
		return translate_exec(translator, point);
	case EVENT_IDENTITY:
		return translate_rename(translator, point);
	case EVENT_PRIORITY:
		return translate_inheritance(translator, point);
	case EVENT_MIGRATE:
	case EVENT_EXIT:
		describe(translator, point, &point->task, point->type == EVENT_EXIT);
		add_event(translator, point, point->type, point->task.tid);
		return;
	default:
		add_event(translator, point, EVENT_OTHER, TID_UNKNOWN);
	}
}

void translate(struct translator *translator, const struct tracepoint *point)
{
	if (point->type == EVENT_SWITCH)
		translate_switch(translator, point);
	else if (point->type == EVENT_LOSS)
		translate_loss(translator, point);
	else if (is_task(point->task.tid))
		translate_task_event(translator, point);
	else
		add_event(translator, point, EVENT_OTHER, TID_UNKNOWN);
}

void translator_free(struct translator *translator)
{
	map_free_values(&translator->tasks);
	map_free(&translator->leaders);
}
