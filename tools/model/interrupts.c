// SPDX-License-Identifier: GPL-2.0-only
/* The events that say what took a CPU from its task, or kept a task from its CPU. */
#include <stdio.h>

#include "model/internal.h"

struct task *get_interrupt(struct model *model, const struct event_interrupt *interrupt)
{
	const char *name = intern(model, interrupt->name, strlen(interrupt->name));
	u64 key = (uintptr_t)name + interrupt->kind;
	struct task *task = map_get(&model->interrupts, key);

	if (task)
		return task;
	task = add_task(model, TID_UNKNOWN);
	task->interrupt = interrupt->kind;
	task->interrupt_name = name;
	task->named = true;
	task->kthread = true;
	snprintf(task->name, TASK_NAME_SIZE, "%s", name);
	map_put(&model->interrupts, key, task);
	return task;
}

void apply_interrupt(struct model *model, struct cpu *cpu, const struct event_interrupt *interrupt)
{
	u64 end_ns = model->now_ns - min(interrupt->ago_ns, model->now_ns);
	u64 free_ns = min(max(cpu->pieces_ns, cpu->since_ns), end_ns);
	/* Steal is counted late, and may not fit. It must not push out what follows it. */
	u64 ns = min(interrupt->ns, end_ns - free_ns);

	interrupt_cpu(model, cpu, interrupt->kind ? get_interrupt(model, interrupt) : NULL,
		      interrupt->scattered ? 0 : end_ns - ns, ns);
}

void apply_budget(struct model *model, struct task *task, const struct event_budget *budget)
{
	if (!may_be_waiting(task))
		return;
	task->out_of_budget = true;
	task->budget_ns = budget->left_ns ? model->now_ns + budget->left_ns : 0;
	task_update_throttle(model, task);
}
