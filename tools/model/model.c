// SPDX-License-Identifier: GPL-2.0-only
/* A model's own life, from model_new() to model_free(). */
#include <assert.h>
#include <stdio.h>

#include "model/internal.h"
#include "model/past.h"

struct model *model_new(const struct trace_info *info)
{
	struct model *model = xzalloc(sizeof(*model));

	model->info = info;
	model->task_size = sizeof(struct task);
	return model;
}

/* A bit for each of the cache lines, up to the 64th, that a task's bytes in this range are on. */
static u64 lines_of(size_t offset, size_t size)
{
	u64 lines = 0;

	for (size_t i = offset; i < min(offset + size, (size_t)64 * CACHE_LINE); i++)
		lines |= 1ULL << i / CACHE_LINE;
	return lines;
}

void model_observe(struct model *model, struct observer *observer)
{
	u64 lines = lines_of(model->task_size, observer->task_data_size - observer->cold_data_size);

	assert(!model->started && model->nr_observers < MAX_OBSERVERS);
	model->nr_observers++;
	observer->model = model;
	observer->task_data_offset = model->task_size;
	model->task_size += DIV_ROUND_UP(observer->task_data_size, sizeof(u64)) * sizeof(u64);
	model->keeps_history |= observer->needs_history || observer->segment;
	model->switching_lines |= lines;
	model->waking_lines |= observer->sleep || observer->wakeup || observer->event ? lines : 0;
	model->unsummed_reasons |= observer->only_reasons;
	model->nr_wanting_all_segments += observer->segment && !observer->only_reasons;

#define ADD_LISTENER(hook) ({								\
	struct observer **slot = model->listeners.hook;					\
											\
	while (*slot)									\
		slot++;									\
	*slot = observer->hook ? observer : NULL;					\
});
	OBSERVER_HOOKS(ADD_LISTENER)
}

struct cpu *add_cpu(struct model *model, u16 id)
{
	struct cpu *cpu = xzalloc(sizeof(*cpu));

	cpu->id = id;
	cpu->since_ns = model->start_ns;
	cpu->history_ns = model->start_ns;
	cpu->prio = PRIO_UNKNOWN;
	cpu->policy = POLICY_UNKNOWN;
	list_init(&cpu->waiters);
	list_init(&cpu->woken_sleepers);

	cpu->idle = add_task(model, TID_IDLE);
	cpu->idle->idle = true;
	cpu->idle->kthread = true;
	cpu->idle->named = true;
	cpu->idle->cpu = id;
	snprintf(cpu->idle->name, TASK_NAME_SIZE, "swapper/%u", id);

	model->cpus[id] = cpu;
	model->nr_cpus = max(model->nr_cpus, id + 1U);
	return cpu;
}

int model_read(struct model *model, struct source *source)
{
	const struct event *events;
	int nr;

	while ((nr = source->read(source, &events)) > 0)
		model_feed(model, events, nr);
	return nr;
}

struct slice model_open_slice(const struct model *model, const struct cpu *cpu)
{
	return (struct slice){
		.task = cpu->current,
		.start_ns = cpu->since_ns,
		.end_ns = model->now_ns,
		.cpu = cpu->id,
		.prio = cpu->prio,
		.policy = cpu->policy,
		.end_state = STATE_UNKNOWN,
		.open = true,
	};
}

void model_finish(struct model *model)
{
	model->out_of_order += model->info->out_of_order;
	model->events += model->info->out_of_order;

	check_last_slices(model);
	model_for_each_task(task, model)
		task_finish(model, task);
	end_all_throttles(model);
	model_for_each_cpu(cpu, model) {
		struct slice slice = model_open_slice(model, cpu);

		if (cpu->hiding)
			cpu->hidden_ns += slice.end_ns - slice.start_ns;
		report_slice_segments(model, cpu, slice.start_ns, slice.end_ns);
		if (slice.task || slice.end_ns > slice.start_ns)
			notify(model, slice, &slice);
	}
	model_for_each_task(task, model) {
		if (task->status != TASK_DEAD && !task->idle && !task->interrupt)
			report_until(model, task, model->now_ns);
	}
	notify(model, end);
}

struct task *model_task(const struct model *model, u32 utid)
{
	size_t low = 0, high = min(model->tasks.nr, (size_t)utid);

	/* It is at utid - 1 unless tasks have been forgotten. */
	for (size_t i = high - 1; low < high; i = (low + high) / 2) {
		struct task *task = model->tasks.items[i];

		if (task->utid == utid)
			return task;
		if (task->utid < utid)
			low = i + 1;
		else
			high = i;
	}
	return NULL;
}

struct task *model_task_by_tid(const struct model *model, u32 tid)
{
	return map_get(&model->live_tasks, tid);
}

static void free_task(struct model *model, struct task *task)
{
	notify(model, release, task);
	array_free(&task->legs);
	free(task);
}

static bool is_forgettable(const struct task *task, u64 before_ns)
{
	return task && task->status == TASK_DEAD && task->since_ns < before_ns && !task->pinned;
}

static void forget_empty_processes(struct model *model)
{
	size_t nr_kept = 0;

	array_for_each(slot, &model->processes) {
		struct process *process = *slot;

		if (process->nr_tasks) {
			model->processes.items[nr_kept++] = process;
			continue;
		}
		if (map_get(&model->live_processes, process->pid) == process)
			map_remove(&model->live_processes, process->pid);
		free(process);
	}
	model->processes.nr = nr_kept;
}

void model_forget_dead(struct model *model, u64 before_ns)
{
	size_t nr_kept = 0;

	history_pin_tasks(model);
	model_for_each_task(task, model) {
		if (is_forgettable(task->parent, before_ns))
			task->parent = NULL;
		if (is_forgettable(task->wakeup.current, before_ns))
			task->wakeup.current = NULL;
	}
	array_for_each(process, &model->processes) {
		if (is_forgettable((*process)->leader, before_ns))
			(*process)->leader = NULL;
	}
	model_for_each_task(task, model) {
		if (!is_forgettable(task, before_ns)) {
			task->pinned = false;
			model->tasks.items[nr_kept++] = task;
			continue;
		}
		if (task->process)
			task->process->nr_tasks--;
		free_task(model, task);
	}
	model->tasks.nr = nr_kept;
	forget_empty_processes(model);
}

void model_free(struct model *model)
{
	if (!model)
		return;
	model_for_each_task(task, model)
		free_task(model, task);
	for (u32 id = 0; id < model->nr_cpus; id++) {
		struct cpu *cpu = model->cpus[id];

		if (!cpu)
			continue;
		array_for_each(throttle, &cpu->throttles)
			array_free(&throttle->witnesses);
		array_free(&cpu->throttles);
		free(cpu->history.items);
		free(cpu->pieces.items);
		free(cpu);
	}
	array_for_each(process, &model->processes)
		free(*process);
	map_for_each(entry, &model->cgroups)
		free(((struct cgroup *)entry->value)->path);
	map_free_values(&model->cgroups);
	map_free_values(&model->interned);
	map_free_values(&model->sites);
	map_free(&model->last_sites);
	map_free(&model->stacks);
	map_free(&model->interrupts);
	map_free(&model->live_tasks);
	map_free(&model->live_processes);
	array_free(&model->tasks);
	array_free(&model->processes);
	array_free(&model->history_marks);
	free(model);
}
