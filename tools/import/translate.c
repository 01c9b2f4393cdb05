// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched.h>
#include <string.h>

#include "base/alloc.h"
#include "import/translator.h"

static bool has_run(const struct known_task *task)
{
	return task && task->last_cpu != CPU_UNKNOWN;
}

void translator_preview(struct translator *translator, const struct tracepoint *point)
{
	translator->saw_migration |= point->event.type == EVENT_MIGRATE;
	translator->saw_flags |= point->event.type != EVENT_OTHER &&
				 !(point->flags & TRACEPOINT_BLANK_FLAGS);
	if (point->extra)
		extras_preview(translator, point);
	if (point->event.type != EVENT_SWITCH)
		return;
	dialect_learn(&translator->dialect, point);
	if (point->flags & TRACEPOINT_LOCAL_IDS && point->event.current != TID_UNKNOWN &&
	    point->event.current != point->other_tid)
		translator->in_namespace = true;
}

struct known_task *get_known(struct translator *translator, u32 tid)
{
	struct known_task *task = map_get(&translator->tasks, tid);

	if (unlikely(!task)) {
		task = xmalloc(sizeof(*task));
		*task = (struct known_task){
			.tid = tid,
			.prio = PRIO_UNKNOWN,
			.pid = TID_UNKNOWN,
			.normal_prio = PRIO_UNKNOWN,
			.last_cpu = CPU_UNKNOWN,
		};
		map_put(&translator->tasks, tid, task);
	}
	return task;
}

static void forget(struct translator *translator, const struct tracepoint *point, u32 tid)
{
	roster_end_life(&translator->roster, tid, point->event.time_ns);
	free(map_remove(&translator->tasks, tid));
}

u32 current_tid(const struct translator *translator, const struct tracepoint *point)
{
	if (translator->in_namespace || point->event.current == TID_UNKNOWN)
		return translator->running[point->event.cpu] - 1;
	return point->event.current;
}

static struct event *add_event(struct translator *translator, const struct tracepoint *point,
			       enum event_type type, u32 tid)
{
	struct event *event = &translator->events[translator->nr_events++];

	*event = point->event;
	event->type = type;
	event->current = current_tid(translator, point);
	event->tid = tid;
	event->prio = PRIO_UNKNOWN;
	event->state = 0;
	return event;
}

struct event *add_implied(struct translator *translator, const struct tracepoint *point,
			  enum event_type type, u32 tid)
{
	struct event *event = add_event(translator, point, type, tid);

	event->flags = EVENT_F_IMPLIED;
	event->cpu = CPU_UNKNOWN;
	return event;
}

#define add_detail(translator, event, type) \
	((type *)((event)->detail = arena_alloc(&(translator)->details, sizeof(type))))

static struct event_identity *add_identity(struct translator *translator, struct event *event,
					   const struct known_task *task)
{
	struct event_identity *identity = add_detail(translator, event, struct event_identity);

	identity->known = (task->name.known ? IDENTITY_NAME : 0) |
			  (task->pid != TID_UNKNOWN ? IDENTITY_PID : 0) |
			  (task->parent_pid ? IDENTITY_PARENT : 0) |
			  (task->ns_tid ? IDENTITY_NS_TID : 0);
	identity->pid = task->pid;
	identity->parent_pid = task->parent_pid;
	identity->ns_tid = task->ns_tid;
	memcpy(identity->name, task->name.text, TASK_NAME_SIZE);
	return identity;
}

/* These three return whether they have learnt anything. */
static bool learn_name(struct known_task *task, const struct traced_name *name)
{
	const char *old = task->name.text;

	if (!name->known || !memcmp(&task->name, name, sizeof(*name)))
		return false;
	/* Where a name comes first in its line, its leading spaces are lost in the padding. */
	if (*old == ' ' && !strcmp(old + strspn(old, " "), name->text))
		return false;
	task->name = *name;
	return true;
}

/* @task is the current one. A tracer's tgid may be that of a later owner, so the first stands. */
static bool learn_ids(struct translator *translator, struct known_task *task,
		      const struct tracepoint *point)
{
	u32 pid = point->tgid;
	bool learnt = false;

	if (unlikely(translator->in_namespace) && is_task(point->event.current)) {
		learnt = !task->ns_tid;
		task->ns_tid = task->ns_tid ?: point->event.current;
		if (point->tgid == point->event.current)
			map_put(&translator->leaders, pid, (void *)(uintptr_t)task->tid);
		pid = (uintptr_t)map_get(&translator->leaders, pid);
	}
	if (task->pid != TID_UNKNOWN || !is_task(pid))
		return learnt;
	task->pid = pid;
	return true;
}

static bool learn_listed(const struct translator *translator, struct known_task *task)
{
	const struct listed_task *listed = roster_find(&translator->roster, task->tid);

	if (!listed || !is_task(listed->pid))
		return false;
	task->pid = listed->pid;
	task->parent_pid = listed->parent_pid;
	if (!task->name.known)
		task->name = listed->name;
	return true;
}

/* States what is new about a task that @point names. Returns NULL for the idle task. */
static struct known_task *describe(struct translator *translator, const struct tracepoint *point,
				   u32 tid, const struct traced_name *name, bool is_current)
{
	struct known_task *task;
	bool learnt;

	if (!is_task(tid))
		return NULL;
	task = get_known(translator, tid);
	learnt = learn_name(task, name);
	if (is_current)
		learnt |= learn_ids(translator, task, point);
	if (unlikely(translator->roster.tids.nr) && task->pid == TID_UNKNOWN)
		learnt |= learn_listed(translator, task);
	if (unlikely(learnt))
		add_identity(translator, add_implied(translator, point, EVENT_IDENTITY, tid), task);
	return task;
}

static struct known_task *describe_subject(struct translator *translator,
					   const struct tracepoint *point)
{
	return describe(translator, point, point->event.tid, &point->name,
			point->event.type == EVENT_EXIT);
}

/* The name in a line's header comes from a cache, and serves only until a field gives one. */
static void describe_waker(struct translator *translator, const struct tracepoint *point)
{
	static const struct traced_name no_name;
	u32 tid = current_tid(translator, point);
	const struct known_task *known = map_get(&translator->tasks, tid);

	describe(translator, point, tid, known && known->name.known ? &no_name : &point->other_name,
		 true);
}

static struct event *add_task_event(struct translator *translator, const struct tracepoint *point,
				    struct known_task *task)
{
	struct event *event = add_event(translator, point, point->event.type, point->event.tid);

	event->prio = point->event.prio;
	if (task)
		task->prio = event->prio;
	return event;
}

static enum task_state state_of(const struct translator *translator, const struct tracepoint *point,
				const struct known_task *prev)
{
	struct tracepoint named;

	if (likely(!(point->flags & TRACEPOINT_NO_PREV)))
		return dialect_state(&translator->dialect, point);
	named = *point;
	named.other_name = prev->name;
	return dialect_state(&translator->dialect, &named);
}

static void translate_switch(struct translator *translator, const struct tracepoint *point)
{
	bool no_prev = point->flags & TRACEPOINT_NO_PREV;
	u32 prev_tid = no_prev ? translator->running[point->event.cpu] - 1 : point->other_tid;
	struct known_task *prev = describe(translator, point, prev_tid, &point->other_name, true);
	struct known_task *next = describe_subject(translator, point);
	struct event *event;

	if (prev && unlikely(prev->prio != point->other_prio) && !no_prev) {
		prev->prio = point->other_prio;
		add_implied(translator, point, EVENT_PRIORITY, prev->tid)->prio = prev->prio;
	}
	if (prev)
		prev->last_cpu = point->event.cpu;
	translator->saw_move |= has_run(next) && next->last_cpu != point->event.cpu;
	event = add_task_event(translator, point, next);
	event->current = prev_tid;
	event->state = prev ? state_of(translator, point, prev) : STATE_RUNNABLE;
	if (event->state == STATE_DEAD)
		forget(translator, point, prev_tid);
	translator->running[point->event.cpu] = point->event.tid + 1;
	if (translator->extras_seen)
		extras_switch(translator, point, event);
}

static void translate_wakeup(struct translator *translator, const struct tracepoint *point)
{
	struct known_task *task = map_get(&translator->tasks, point->event.tid);
	/* The last owner of the tid died unseen, and must keep its name. */
	bool reused = point->event.type == EVENT_WAKEUP_NEW && has_run(task);
	struct event *event;

	describe_waker(translator, point);
	task = reused ? NULL : describe_subject(translator, point);
	event = add_task_event(translator, point, task);
	event->context = translator->saw_flags ? point->event.context : CONTEXT_UNKNOWN;
	if (translator->extras_seen)
		extras_wakeup(translator, point, event, task);
	if (reused) {
		forget(translator, point, point->event.tid);
		describe_subject(translator, point);
	}
}

/* task_newtask and sched_process_fork both tell of one fork, and either may be missing. */
static void translate_fork(struct translator *translator, const struct tracepoint *point)
{
	bool has_flags = point->flags & TRACEPOINT_CLONE_FLAGS;
	u32 parent_tid = has_flags ? current_tid(translator, point) : point->other_tid;
	struct known_task *parent, *child;
	struct event_identity *identity;
	struct event *event;
	u32 parent_pid;

	parent = describe(translator, point, parent_tid, &point->other_name, true);
	parent_pid = parent ? parent->pid : TID_UNKNOWN;
	child = get_known(translator, point->event.tid);
	if (has_flags || has_run(child)) {
		forget(translator, point, point->event.tid);
		child = get_known(translator, point->event.tid);
	}
	learn_name(child, &point->name);
	if (has_flags)
		child->pid = point->value & CLONE_THREAD ? parent_pid : child->tid;

	event = add_event(translator, point, EVENT_FORK, child->tid);
	event->current = parent_tid;
	identity = add_identity(translator, event, child);
	if (child->pid == child->tid && parent_pid != TID_UNKNOWN) {
		identity->known |= IDENTITY_PARENT;
		identity->parent_pid = parent_pid;
	}
}

/* After an exec, the task leads its process, whichever thread it was. */
static void translate_exec(struct translator *translator, const struct tracepoint *point)
{
	struct event *event = add_event(translator, point, EVENT_EXEC, point->event.tid);
	struct event_identity *identity = add_detail(translator, event, struct event_identity);
	struct known_task *task;

	if (point->other_tid != point->event.tid) {
		forget(translator, point, point->other_tid);
		forget(translator, point, point->event.tid);
	}
	task = get_known(translator, point->event.tid);
	task->pid = task->tid;
	identity->known = IDENTITY_PID | IDENTITY_OLD_TID;
	identity->pid = task->pid;
	identity->old_tid = point->other_tid;
	translator->running[point->event.cpu] = task->tid + 1;
}

static void translate_rename(struct translator *translator, const struct tracepoint *point)
{
	u32 tid = point->event.tid;
	struct known_task *task = describe(translator, point, tid, &point->other_name, false);

	learn_name(task, &point->name);
	add_identity(translator, add_event(translator, point, EVENT_IDENTITY, tid), task);
}

/* A boost is made by the task that is about to block on the lock. */
static void translate_inheritance(struct translator *translator, const struct tracepoint *point)
{
	struct known_task *task = describe_subject(translator, point);
	struct event *event = add_task_event(translator, point, task);
	struct event_priority *asked = add_detail(translator, event, struct event_priority);
	bool boost = point->event.prio < point->other_prio;

	if (boost && task->normal_prio == PRIO_UNKNOWN)
		task->normal_prio = point->other_prio;
	if (event->prio >= task->normal_prio)
		task->normal_prio = PRIO_UNKNOWN;
	deduce_priority(asked, task->normal_prio == PRIO_UNKNOWN ? event->prio : task->normal_prio);
	asked->normal_prio = task->normal_prio;
	asked->donor_tid = boost && event->current != event->tid ? event->current : TID_UNKNOWN;
}

static void translate_loss(struct translator *translator, const struct tracepoint *point)
{
	struct event *event = add_event(translator, point, EVENT_LOSS, TID_UNKNOWN);

	add_detail(translator, event, struct event_loss)->events = point->value;
	translator->running[point->event.cpu] = 0;
	extras_forget_cpu(translator, point->event.cpu);
}

/* What our own export says of a CPU, where no switch was seen. */
static void translate_sighting(struct translator *translator, const struct tracepoint *point)
{
	u32 tid = point->event.type == EVENT_RUNNING ? point->event.tid : TID_UNKNOWN;
	struct known_task *task = describe(translator, point, tid, &point->name, false);
	struct event *event;

	if (task) {
		task->prio = point->event.prio;
		add_implied(translator, point, EVENT_PRIORITY, tid)->prio = task->prio;
	}
	event = add_implied(translator, point, point->event.type, TID_UNKNOWN);
	event->cpu = point->event.cpu;
	event->current = tid;
	translator->running[point->event.cpu] = tid + 1;
	extras_forget_cpu(translator, point->event.cpu);
}

static void translate_task_event(struct translator *translator, const struct tracepoint *point)
{
	switch (point->event.type) {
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
		describe_subject(translator, point);
		add_event(translator, point, point->event.type, point->event.tid);
		return;
	default:
		add_event(translator, point, EVENT_OTHER, TID_UNKNOWN);
	}
}

static void translate_extra(struct translator *translator, const struct tracepoint *point)
{
	if (!(point->flags & TRACEPOINT_PART))
		add_event(translator, point, EVENT_OTHER, TID_UNKNOWN);
	extras_translate(translator, point);
}

void translate(struct translator *translator, const struct tracepoint *point)
{
	if (point->event.type == EVENT_SWITCH)
		translate_switch(translator, point);
	else if (point->extra)
		translate_extra(translator, point);
	else if (point->event.type == EVENT_LOSS)
		translate_loss(translator, point);
	else if (point->event.type == EVENT_RUNNING || point->event.type == EVENT_OFFLINE)
		translate_sighting(translator, point);
	else if (point->event.type == EVENT_TICK)
		add_implied(translator, point, EVENT_TICK, TID_UNKNOWN)->current = TID_UNKNOWN;
	else if (is_task(point->event.tid))
		translate_task_event(translator, point);
	else
		add_event(translator, point, EVENT_OTHER, TID_UNKNOWN);
}

void translator_clear(struct translator *translator)
{
	translator->nr_events = 0;
	arena_free(&translator->details);
}

void translator_free(struct translator *translator)
{
	translator_clear(translator);
	map_free_values(&translator->tasks);
	map_free(&translator->leaders);
	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++)
		free(translator->cpus[cpu]);
	stack_table_free(&translator->stacks);
	roster_free(&translator->roster);
}
