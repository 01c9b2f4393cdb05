// SPDX-License-Identifier: GPL-2.0-only
#include "export/excerpt.h"
#include "model/checkpoint.h"
#include "trace/table.h"

struct stand_in {
	struct task task;
	bool running;
};

static struct excerpt *excerpt_of(struct observer *observer)
{
	return container_of(observer, struct excerpt, observer);
}

static void write_stated(void *excerpt, const struct event *event, const struct event_tasks *tasks)
{
	((struct excerpt *)excerpt)->write(excerpt, &(struct excerpt_event){ *event, *tasks });
}

static void write_tick(struct excerpt *excerpt, u64 time_ns)
{
	struct event tick = implied_event(EVENT_TICK, time_ns);

	write_stated(excerpt, &tick, &(struct event_tasks){});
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
		checkpoint_state_task(&stand_in->task, event->time_ns, write_stated, excerpt);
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
	u8 flags = event_kinds[event->type].flags;

	if (flags & KIND_OF_TARGET)
		return filter_cpu(filter, event->target_cpu) ||
		       (event->type == EVENT_MIGRATE && filter_cpu(filter, event->from_cpu));
	return !(flags & KIND_OF_CPU) || filter_cpu(filter, event->cpu);
}

static void note_waiters(struct excerpt *excerpt, const struct excerpt_event *out)
{
	const struct task *task = out->tasks.task, *current = out->tasks.current;
	bool is_switch = out->event.type == EVENT_SWITCH;

	if (task && (is_wakeup_type(out->event.type) || out->event.type == EVENT_FORK))
		map_put(&excerpt->shown_waiting, task->utid, excerpt);
	else if (task && is_switch)
		map_remove(&excerpt->shown_waiting, task->utid);
	if (current && is_switch && current->status == TASK_WAITING)
		map_put(&excerpt->shown_waiting, current->utid, excerpt);
}

static bool write_if_chosen(struct excerpt *excerpt, struct excerpt_event *out)
{
	if (!is_on_chosen_cpu(excerpt->filter, &out->event) ||
	    (excerpt->filter->by_task && !hide_tasks(excerpt, out)))
		return false;
	excerpt->write(excerpt, out);
	if (excerpt->filter->by_place)
		note_waiters(excerpt, out);
	return true;
}

static void write_stated_if_chosen(void *excerpt, const struct event *event,
				   const struct event_tasks *tasks)
{
	write_if_chosen(excerpt, &(struct excerpt_event){ *event, *tasks,
							  .wakes = event->type == EVENT_WAKEUP });
}

/* The model has had every event before the chosen time, and none since. */
static void begin_midway(struct excerpt *excerpt)
{
	u64 time_ns = excerpt->filter->from_ns;

	excerpt->begun = true;
	excerpt->begin(excerpt, time_ns);
	write_tick(excerpt, time_ns);
	checkpoint_state(excerpt->observer.model, time_ns, write_stated_if_chosen, excerpt);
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
		write_tick(excerpt, start_ns);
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
	struct excerpt_event made = { implied_event(EVENT_RUNNING, time_ns), { task } };

	made.event.cpu = task->cpu;
	made.event.current = task->bound_tid;
	excerpt->write(excerpt, &made);
	made.event.type = EVENT_OFFLINE;
	excerpt->write(excerpt, &made);
}

/* No migration need say that a waiter has gone to a CPU that was not chosen. */
static void check_in_sight(struct excerpt *excerpt, u64 time_ns, struct task *task)
{
	if (task && !task->idle && task->status != TASK_DEAD && task->cpu < MAX_CPUS &&
	    !filter_cpu(excerpt->filter, task->cpu) && !is_hidden(excerpt, task) &&
	    map_remove(&excerpt->shown_waiting, task->utid))
		lose_sight(excerpt, time_ns, task);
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
			checkpoint_state_task(task, event->time_ns, write_stated, excerpt);
	}
}

static void on_event(struct observer *observer, const struct event *event,
		     const struct event_tasks *tasks)
{
	struct excerpt *excerpt = excerpt_of(observer);
	struct excerpt_event *next = &excerpt->next;
	const struct filter *filter = excerpt->filter;

	excerpt->nr_skipped -= event_is_counted(event);
	next->event = *event;
	next->tasks.current = tasks->current;
	next->tasks.task = tasks->task;
	if (likely(!filter->by_task && !filter->by_place)) {
		excerpt->write(excerpt, next);
	} else if (excerpt->begun && observer->model->now_ns <= filter->to_ns) {
		write_if_chosen(excerpt, next);
		check_in_sight(excerpt, event->time_ns, tasks->task);
		state_shared_change(excerpt, event, tasks->task);
	}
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
		write_tick(excerpt, filter_end_ns(filter));
	excerpt->end(excerpt);
}

/* Passes on the whole trace, but ends a batch at the chosen time, to look at the model then. */
static int excerpt_read(struct source *source, const struct event **events)
{
	struct excerpt *excerpt = container_of(source, struct excerpt, source);
	int nr = 0;

	if (excerpt->failed)
		return -1;
	if (!excerpt->nr_held)
		excerpt->nr_held = excerpt->whole->read(excerpt->whole, &excerpt->held);
	/* A skip tells of changes that no event has made. */
	excerpt->next.changed = 0;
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
	for (int i = 0; i < nr; i++)
		excerpt->nr_skipped += event_is_counted(&excerpt->held[i]);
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

struct trace_info excerpt_final_info(const struct excerpt *excerpt)
{
	const struct model *model = excerpt->observer.model;
	struct trace_info info = *model->info;

	info.out_of_order += excerpt->nr_skipped;
	info.cost.probe_ns = max(info.cost.probe_ns, model->cost.probe_ns);
	info.cost.reader_ns = max(info.cost.reader_ns, model->cost.reader_ns);
	return info;
}

void excerpt_free(struct excerpt *excerpt)
{
	map_free_values(&excerpt->stand_ins);
	map_free(&excerpt->shown_waiting);
	excerpt->free(excerpt);
}
