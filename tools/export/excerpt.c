// SPDX-License-Identifier: GPL-2.0-only
#include "export/excerpt.h"

struct stand_in {
	struct task task;
	bool running;
};

static struct excerpt *excerpt_of(struct observer *observer)
{
	return container_of(observer, struct excerpt, observer);
}

static struct excerpt_event implied(enum event_type type, u64 time_ns, struct task *task)
{
	struct excerpt_event made = { EVENT_INIT, .tasks.task = task };

	made.event.type = type;
	made.event.flags = EVENT_F_IMPLIED;
	made.event.time_ns = time_ns;
	made.event.tid = task ? task->bound_tid : TID_UNKNOWN;
	return made;
}

static void write_implied(struct excerpt *excerpt, enum event_type type, u64 time_ns,
			  struct task *task, const void *detail)
{
	struct excerpt_event made = implied(type, time_ns, task);

	made.event.detail = (void *)detail;
	if (type == EVENT_PRIORITY) {
		made.event.prio = task->prio;
		made.event.policy = task->policy;
	}
	excerpt->write(excerpt, &made);
}

static void state_task(struct excerpt *excerpt, u64 time_ns, struct task *task)
{
	struct event_identity identity = {
		.known = IDENTITY_PARENT | IDENTITY_NS_TID | IDENTITY_KTHREAD | IDENTITY_AUTOGROUP |
			 (task->named ? IDENTITY_NAME : 0) | (task->process ? IDENTITY_PID : 0) |
			 (task->cgroup ? IDENTITY_CGROUP : 0) |
			 (task->local_tid ? IDENTITY_LOCAL_IDS : 0),
		.pid = task->process ? task->process->pid : 0,
		.parent_pid = task->parent_pid,
		.ns_tid = task->ns_tid,
		.local_tid = task->local_tid,
		.local_pid = task->process ? task->process->local_pid : 0,
		.autogroup = task->autogroup,
		.autogroup_nice = task->autogroup_nice,
		.kthread = task->kthread,
		.cgroup_id = task->cgroup ? task->cgroup->id : 0,
	};

	memcpy(identity.name, task->name, TASK_NAME_SIZE);
	write_implied(excerpt, EVENT_IDENTITY, time_ns, task, &identity);
	if (task->prio != PRIO_UNKNOWN)
		write_implied(excerpt, EVENT_PRIORITY, time_ns, task, &task->asked);
	if (task->affinity)
		write_implied(excerpt, EVENT_AFFINITY, time_ns, task, task->affinity);
}

static bool is_hidden(const struct excerpt *excerpt, const struct task *task)
{
	return task && !task->idle && !filter_task(excerpt->filter, task);
}

static struct stand_in *get_stand_in(struct excerpt *excerpt, const struct event *event)
{
	struct stand_in *stand_in = map_get(&excerpt->stand_ins, event->cpu);
	u32 tid = FIRST_STAND_IN_TID + event->cpu;

	if (!stand_in) {
		stand_in = xmalloc(sizeof(*stand_in));
		*stand_in = (struct stand_in){ {
			.tid = tid, .bound_tid = tid, .name = "(others)", .named = true,
			.prio = PRIO_UNKNOWN,
		} };
		map_put(&excerpt->stand_ins, event->cpu, stand_in);
		state_task(excerpt, event->time_ns, &stand_in->task);
	}
	return stand_in;
}

/* Puts stand-ins in place of the tasks that were not chosen. Returns whether anything is left. */
static bool hide_tasks(struct excerpt *excerpt, struct excerpt_event *out)
{
	bool hide_current = is_hidden(excerpt, out->tasks.current);
	bool hide_task = is_hidden(excerpt, out->tasks.task);
	struct stand_in *stand_in = map_get(&excerpt->stand_ins, out->event.cpu);
	bool was_running = stand_in && stand_in->running;
	struct event *event = &out->event;

	if (stand_in && (event->type == EVENT_SWITCH || event->type == EVENT_LOSS ||
			 event->type == EVENT_OFFLINE || event->type == EVENT_RUNNING))
		stand_in->running = false;
	if (hide_task && event->type == EVENT_SWITCH) {
		stand_in = get_stand_in(excerpt, event);
		stand_in->running = true;
		if (hide_current && was_running)
			return false;
		out->tasks.task = &stand_in->task;
		event->tid = stand_in->task.tid;
		event->prio = PRIO_NICE_0;
		event->policy = POLICY_UNKNOWN;
	} else if (hide_task && event->type == EVENT_THROTTLE) {
		out->tasks.task = NULL;
		event->tid = TID_UNKNOWN;
	} else if (hide_task) {
		return false;
	}

	if (hide_current && event->cpu == CPU_UNKNOWN) {
		out->tasks.current = NULL;
		event->current = TID_UNKNOWN;
	} else if (hide_current) {
		stand_in = get_stand_in(excerpt, event);
		stand_in->running |= event->type == EVENT_RUNNING;
		out->tasks.current = &stand_in->task;
		event->current = stand_in->task.tid;
		if (event->type == EVENT_SWITCH)
			event->state = STATE_SLEEPING;
	}
	return true;
}

static bool is_on_chosen_cpu(const struct filter *filter, const struct event *event)
{
	switch (event->type) {
	case EVENT_SWITCH:
	case EVENT_RUNNING:
	case EVENT_OFFLINE:
	case EVENT_OTHER:
		return filter_cpu(filter, event->cpu);
	case EVENT_MIGRATE:
		return filter_cpu(filter, event->from_cpu) || filter_cpu(filter, event->target_cpu);
	case EVENT_WAKING ... EVENT_WAKEUP_NEW:
	case EVENT_THROTTLE:
	case EVENT_UNTHROTTLE:
	case EVENT_BALANCE:
		return filter_cpu(filter, event->target_cpu);
	default:
		return true;
	}
}

static bool write_if_chosen(struct excerpt *excerpt, struct excerpt_event *out)
{
	if (!is_on_chosen_cpu(excerpt->filter, &out->event) ||
	    (excerpt->filter->by_task && !hide_tasks(excerpt, out)))
		return false;
	excerpt->write(excerpt, out);
	return true;
}

static struct excerpt_event found_running(u64 time_ns, u16 cpu, struct task *task)
{
	struct excerpt_event made = implied(EVENT_RUNNING, time_ns, NULL);

	made.event.cpu = cpu;
	made.event.current = task->bound_tid;
	made.tasks.current = task;
	return made;
}

static void state_cgroup(struct excerpt *excerpt, u64 time_ns, const struct cgroup *cgroup)
{
	const char *path = cgroup->path ?: "";
	struct event_cgroup *detail = xmalloc(sizeof(*detail) + strlen(path) + 1);

	*detail = (struct event_cgroup){
		.id = cgroup->id,
		.parent_id = cgroup->parent ? cgroup->parent->id : 0,
		.quota_us = cgroup->quota_us,
		.period_us = cgroup->period_us,
		.weight = cgroup->weight,
		.burst_us = cgroup->burst_us,
		.shares = cgroup->shares,
		.idle = cgroup->idle,
		.v1 = cgroup->v1,
		.complete = cgroup->shares || cgroup->v1,
	};
	strcpy(detail->path, path);
	write_implied(excerpt, EVENT_CGROUP, time_ns, NULL, detail);
	free(detail);
}

static void state_cpu(struct excerpt *excerpt, u64 time_ns, const struct cpu *cpu)
{
	struct excerpt_event made;

	if (cpu->current) {
		made = found_running(time_ns, cpu->id, cpu->current);
		write_if_chosen(excerpt, &made);
	}
	array_for_each(throttle, &cpu->throttles) {
		struct event_cgroup cgroup = { .id = throttle->cgroup->id };

		made = implied(EVENT_THROTTLE, time_ns, NULL);
		made.event.target_cpu = cpu->id;
		made.event.cgroup = &cgroup;
		write_if_chosen(excerpt, &made);
	}
	cpu_for_each_waiter(waiter, cpu) {
		made = implied(EVENT_WAKEUP, time_ns, waiter);
		made.event.cpu = cpu->id;
		made.event.target_cpu = cpu->id;
		made.event.context = CONTEXT_UNKNOWN;
		made.wakes = true;
		if (model_open_wait(excerpt->observer.model, waiter).known)
			write_if_chosen(excerpt, &made);
	}
}

/* The model has had every event before the chosen time, and none since. */
static void begin_midway(struct excerpt *excerpt)
{
	struct model *model = excerpt->observer.model;
	u64 time_ns = excerpt->filter->from_ns;

	excerpt->begun = true;
	excerpt->begin(excerpt, time_ns);
	write_implied(excerpt, EVENT_TICK, time_ns, NULL, NULL);
	map_for_each(entry, &model->cgroups)
		state_cgroup(excerpt, time_ns, entry->value);
	model_for_each_task(task, model) {
		if (!task->idle && task->status != TASK_DEAD && !is_hidden(excerpt, task))
			state_task(excerpt, time_ns, task);
	}
	model_for_each_cpu(cpu, model)
		state_cpu(excerpt, time_ns, cpu);
}

static void on_begin(struct observer *observer)
{
	struct excerpt *excerpt = excerpt_of(observer);
	u64 start_ns = observer->model->start_ns;

	excerpt->begun = excerpt->filter->from_ns <= start_ns;
	if (!excerpt->begun)
		return;
	excerpt->begin(excerpt, start_ns);
	if (excerpt->filter->by_task || excerpt->filter->by_place)
		write_implied(excerpt, EVENT_TICK, start_ns, NULL, NULL);
}

static void on_wakeup(struct observer *observer, struct task *task, const struct wakeup *wakeup,
		      const struct event *event)
{
	excerpt_of(observer)->next.wakes = true;
}

static void on_change(struct observer *observer, struct task *task, unsigned int changed,
		      const struct task *before)
{
	struct excerpt_event *next = &excerpt_of(observer)->next;

	next->changed |= changed;
	memcpy(next->old_name, before->name, TASK_NAME_SIZE);
}

static void lose_sight(struct excerpt *excerpt, u64 time_ns, struct task *task)
{
	struct excerpt_event made = found_running(time_ns, task->cpu, task);

	excerpt->write(excerpt, &made);
	made.event.type = EVENT_OFFLINE;
	excerpt->write(excerpt, &made);
}

/* The event is left out with its task, but may have changed others that were chosen. */
static void state_shared_change(struct excerpt *excerpt, const struct event *event,
				const struct task *changed)
{
	if (event->type != EVENT_IDENTITY || !event->identity || !is_hidden(excerpt, changed) ||
	    !(event->identity->known & IDENTITY_ALL_AUTOGROUP) || !excerpt->next.changed)
		return;
	model_for_each_task(task, excerpt->observer.model) {
		if (!task->idle && task->status != TASK_DEAD && !is_hidden(excerpt, task) &&
		    (task->process == changed->process ||
		     (task->autogroup && task->autogroup == changed->autogroup)))
			state_task(excerpt, event->time_ns, task);
	}
}

static void on_event(struct observer *observer, const struct event *event,
		     const struct event_tasks *tasks)
{
	struct excerpt *excerpt = excerpt_of(observer);
	struct excerpt_event *next = &excerpt->next;
	const struct filter *filter = excerpt->filter;

	excerpt->nr_counted += event_is_counted(event);
	next->event = *event;
	next->tasks = *tasks;
	if (excerpt->begun && observer->model->now_ns <= filter->to_ns &&
	    write_if_chosen(excerpt, next) && event->type == EVENT_MIGRATE && tasks->task &&
	    tasks->task->status == TASK_WAITING && !filter_cpu(filter, tasks->task->cpu))
		lose_sight(excerpt, event->time_ns, tasks->task);
	if (excerpt->begun && observer->model->now_ns <= filter->to_ns)
		state_shared_change(excerpt, event, tasks->task);
	next->changed = 0;
	next->wakes = false;
}

static void on_end(struct observer *observer)
{
	struct excerpt *excerpt = excerpt_of(observer);
	const struct filter *filter = excerpt->filter;

	if (!excerpt->begun)
		return;
	if (filter->by_task || filter->by_place)
		write_implied(excerpt, EVENT_TICK, filter_end_ns(filter), NULL, NULL);
	excerpt->nr_skipped = observer->model->events - excerpt->nr_counted;
	excerpt->end(excerpt);
}

/* Passes on the whole trace, but ends a batch at the chosen time, to look at the model then. */
static int excerpt_read(struct source *source, const struct event **events)
{
	struct excerpt *excerpt = container_of(source, struct excerpt, source);
	int nr = 0;

	if (!excerpt->nr_held)
		excerpt->nr_held = excerpt->whole->read(excerpt->whole, &excerpt->held);
	if (excerpt->nr_held <= 0)
		return excerpt->nr_held;

	if (!excerpt->observer.model->started) {
		nr = 1;
	} else if (!excerpt->begun) {
		while (nr < excerpt->nr_held &&
		       excerpt->held[nr].time_ns < excerpt->filter->from_ns)
			nr++;
		if (!nr)
			begin_midway(excerpt);
	}
	nr = nr ?: excerpt->nr_held;
	*events = excerpt->held;
	excerpt->held += nr;
	excerpt->nr_held -= nr;
	return nr;
}

static void excerpt_close(struct source *source)
{
	struct source *whole = container_of(source, struct excerpt, source)->whole;

	whole->close(whole);
}

struct source *excerpt_attach(struct excerpt *excerpt, const struct filter *filter,
			      struct source *whole)
{
	excerpt->observer = (struct observer){
		.begin = on_begin,
		.event = on_event,
		.wakeup = on_wakeup,
		.change = on_change,
		.end = on_end,
	};
	excerpt->filter = filter;
	excerpt->whole = whole;
	excerpt->source = (struct source){ excerpt_read, excerpt_close };
	model_observe(filter->observer.model, &excerpt->observer);
	return &excerpt->source;
}

void excerpt_free(struct excerpt *excerpt)
{
	map_free_values(&excerpt->stand_ins);
	excerpt->free(excerpt);
}
