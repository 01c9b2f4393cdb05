// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/totals.h"

static struct totals *totals_of(struct observer *observer)
{
	return container_of(observer, struct totals, observer);
}

static bool happens_within(const struct totals *totals, u16 cpu)
{
	const struct filter *filter = totals->filter;

	return !filter->by_place ||
	       (filter_cpu(filter, cpu) && filter_time(filter, totals->observer.model->now_ns));
}

static void on_slice(struct observer *observer, const struct slice *slice)
{
	struct totals *totals = totals_of(observer);
	struct cpu_totals *cpu = &totals->cpus[slice->cpu];
	struct slice clipped;
	u64 ns;

	if (totals->filter->by_place) {
		clipped = *slice;
		slice = &clipped;
		if (!filter_slice(totals->filter, &clipped))
			return;
	}
	ns = slice->end_ns - slice->start_ns;
	if (!slice->task) {
		cpu->unknown_ns += ns;
		return;
	}
	*(slice->task->idle ? &cpu->idle_ns : &cpu->busy_ns) += ns;
	task_totals(totals, slice->task)->run_ns += ns;
}

static void on_switch_out(struct observer *observer, struct task *task, const struct cpu *cpu,
			  enum task_state state)
{
	struct totals *totals = totals_of(observer);

	if (!happens_within(totals, cpu->id))
		return;
	totals->cpus[cpu->id].switches++;
	task_totals(totals, task)->reasons[state_info[state].reason]++;
}

static void on_wait(struct observer *observer, const struct wait *wait)
{
	struct totals *totals = totals_of(observer);
	struct task_totals *task = task_totals(totals, wait->task);
	struct wait clipped;

	if (totals->filter->by_place) {
		clipped = *wait;
		wait = &clipped;
		if (!filter_wait(totals->filter, &clipped))
			return;
	}
	if (!wait->known) {
		task->unknown_waits++;
		return;
	}
	histogram_add(&task->waits, wait->end_ns - wait->start_ns);
	if (wait->throttled_ns)
		task->throttled_ns += wait->throttled_ns;
}

static void on_migration(struct observer *observer, struct task *task, u16 from, u16 to)
{
	struct totals *totals = totals_of(observer);

	if (!happens_within(totals, from) && !happens_within(totals, to))
		return;
	task_totals(totals, task)->migrations++;
	totals->cpus[to].migrations_in++;
	if (from != CPU_UNKNOWN)
		totals->cpus[from].migrations_out++;
}

static void on_event(struct observer *observer, const struct event *event,
		     const struct event_tasks *tasks)
{
	struct totals *totals = totals_of(observer);

	if (!happens_within(totals, event->cpu))
		return;
	totals->events += event_is_counted(event);
	totals->switches += event->type == EVENT_SWITCH;
}

/* With no CPU or time left out, the model's counts serve, and save a call for each event. */
static void on_end(struct observer *observer)
{
	totals_of(observer)->events = observer->model->events;
	totals_of(observer)->switches = observer->model->switches;
}

static void on_release(struct observer *observer, struct task *task)
{
	histogram_free(&task_totals(totals_of(observer), task)->waits);
}

void totals_attach(struct totals *totals, const struct filter *filter)
{
	*totals = (struct totals){
		.observer = {
			.slice = on_slice,
			.switch_out = on_switch_out,
			.wait = on_wait,
			.migration = on_migration,
			.event = filter->by_place ? on_event : NULL,
			.end = filter->by_place ? NULL : on_end,
			.release = on_release,
			.task_data_size = sizeof(struct task_totals),
		},
		.filter = filter,
		.cpus = xcalloc(MAX_CPUS, sizeof(*totals->cpus)),
	};
	model_observe(filter->observer.model, &totals->observer);
}

void totals_free(struct totals *totals)
{
	free(totals->cpus);
	totals->cpus = NULL;
}

bool totals_lists(const struct totals *totals, const struct task *task)
{
	const struct task_totals *own = task_totals(totals, task);

	return filter_lists(totals->filter, task) &&
	       (!totals->filter->by_place || own->run_ns || own->waits.count ||
		own->unknown_waits || own->migrations || task_switches(own));
}

u64 task_switches(const struct task_totals *totals)
{
	u64 switches = 0;

	for (int reason = 0; reason < NR_REASONS; reason++)
		switches += totals->reasons[reason];
	return switches;
}

void task_totals_add(struct task_totals *into, const struct task_totals *from)
{
	into->run_ns += from->run_ns;
	histogram_merge(&into->waits, &from->waits);
	for (int reason = 0; reason < NR_REASONS; reason++)
		into->reasons[reason] += from->reasons[reason];
	into->throttled_ns += from->throttled_ns;
	into->unknown_waits += from->unknown_waits;
	into->migrations += from->migrations;
}
