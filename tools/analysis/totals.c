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

static void add_interruption(struct cpu_totals *cpu, const struct segment *segment, u64 ns)
{
	if (!segment->culprit) {
		cpu->steal_ns += ns;
		return;
	}
	*(segment->culprit->interrupt == HARDIRQ ? &cpu->hardirq_ns : &cpu->softirq_ns) += ns;
	if (segment->task->idle) {
		cpu->idle_ns -= ns;
		cpu->busy_ns += ns;
	}
}

static void on_segment(struct observer *observer, const struct segment *segment)
{
	const struct reason_info *info = &reason_info[segment->reason];
	struct totals *totals = totals_of(observer);
	struct task_totals *task = task_totals(totals, segment->task);
	u64 ns = filter_segment_ns(totals->filter, segment, totals->since_ns);

	if (unlikely(segment->reason == REASON_INTERRUPTED || segment->reason == REASON_STEAL)) {
		add_interruption(&totals->cpus[segment->cpu], segment, ns);
		if (segment->task->idle)
			return;
	}
	task->time.ns[segment->reason] += ns;
	task->unexplained_ns += segment->wait && segment->reason == REASON_UNKNOWN ? ns : 0;
	task->throttled_ns += info->cause == CAUSE_THROTTLED ? ns : 0;
	if (!totals->filter->by_place && !totals->since_ns)
		model_sum_into(observer->model, segment->task, &task->time);
}

static void on_slice(struct observer *observer, const struct slice *whole)
{
	struct totals *totals = totals_of(observer);
	struct cpu_totals *cpu = &totals->cpus[whole->cpu];
	u64 start_ns = whole->start_ns, end_ns = whole->end_ns, ns;

	if (totals->filter->by_place && !(filter_cpu(totals->filter, whole->cpu) &&
					  filter_interval(totals->filter, &start_ns, &end_ns)))
		return;
	ns = sub_floor(end_ns, max(start_ns, totals->since_ns));
	if (!whole->task) {
		cpu->unknown_ns += ns;
		return;
	}
	*(whole->task->idle ? &cpu->idle_ns : &cpu->busy_ns) += ns;
	task_totals(totals, whole->task)->run_ns += ns;
}

static void on_switch_out(struct observer *observer, struct task *task, const struct cpu *cpu,
			  enum task_state state)
{
	struct totals *totals = totals_of(observer);

	if (!happens_within(totals, cpu->id))
		return;
	totals->cpus[cpu->id].switches++;
	task_totals(totals, task)->switches[state_info[state].kind]++;
}

static void add_blame(struct totals *totals, struct wait wait)
{
	struct task_totals *task = task_totals(totals, wait.task);

	if (!filter_task(totals->filter, wait.task))
		return;
	if (!task->blame)
		task->blame = xzalloc(sizeof(*task->blame));
	wait_clip(&wait, totals->since_ns, U64_MAX);
	wait_blame(totals->observer.model, &wait, shares_add_slice, task->blame);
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
	if (totals->with_blame)
		add_blame(totals, *wait);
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
	task_totals_free(task_totals(totals_of(observer), task));
}

void totals_attach(struct totals *totals, const struct filter *filter)
{
	*totals = (struct totals){
		.observer = {
			.segment = on_segment,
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

void totals_add_open(struct totals *totals)
{
	struct model *model = totals->observer.model;

	model_report_open(model);
	model_for_each_cpu(cpu, model) {
		struct slice slice = model_open_slice(model, cpu);

		on_slice(&totals->observer, &slice);
		cpu_for_each_waiter(waiter, cpu) {
			struct wait wait = model_open_wait(model, waiter);

			if (totals->with_blame && wait.known && filter_wait(totals->filter, &wait))
				add_blame(totals, wait);
		}
	}
}

void totals_restart(struct totals *totals)
{
	const struct model *model = totals->observer.model;

	model_for_each_task(task, model) {
		task_totals_free(task_totals(totals, task));
		model_sum_into(model, task, NULL);
	}
	memset(totals->cpus, 0, model->nr_cpus * sizeof(*totals->cpus));
	totals->since_ns = model->now_ns;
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

	for (int kind = 0; kind < NR_SWITCH_KINDS; kind++)
		switches += totals->switches[kind];
	return switches;
}

void task_totals_add(struct task_totals *into, const struct task_totals *from)
{
	into->run_ns += from->run_ns;
	histogram_merge(&into->waits, &from->waits);
	for (int kind = 0; kind < NR_SWITCH_KINDS; kind++)
		into->switches[kind] += from->switches[kind];
	times_add(&into->time, &from->time);
	into->unexplained_ns += from->unexplained_ns;
	into->throttled_ns += from->throttled_ns;
	into->unknown_waits += from->unknown_waits;
	into->migrations += from->migrations;
	if (!from->blame)
		return;
	if (!into->blame)
		into->blame = xzalloc(sizeof(*into->blame));
	shares_add(into->blame, from->blame);
}

void task_totals_free(struct task_totals *totals)
{
	histogram_free(&totals->waits);
	if (totals->blame)
		shares_free(totals->blame);
	free(totals->blame);
	*totals = (struct task_totals){};
}
