// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel's limits on deadline and real-time tasks. Neither has an event on most kernels, but
 * nothing else makes the scheduler leave such a task runnable for one of a lower class.
 */
#include "model/internal.h"

static bool is_fifo_or_rr(const struct task *task)
{
	return task->prio >= 0 && task->prio < PRIO_FIRST_NORMAL;
}

static bool is_deadline(const struct task *task)
{
	return task->prio < 0 && task->prio != PRIO_UNKNOWN;
}

/* It is above every class, though it shows as FIFO 99. */
static bool is_stopper(const struct task *task)
{
	return !task->prio && !strncmp(task->name, "migration/", strlen("migration/"));
}

enum reason limit_on(const struct cpu *cpu, const struct task *task)
{
	if (task->out_of_budget)
		return REASON_DEADLINE_BUDGET;
	return cpu->rt_limited && is_fifo_or_rr(task) ? REASON_RT_LIMIT : NOT_HELD;
}

static bool has_fifo_or_rr_waiter(const struct cpu *cpu)
{
	cpu_for_each_waiter(waiter, cpu) {
		if (is_fifo_or_rr(waiter))
			return true;
	}
	return false;
}

void infer_limits(struct model *model, struct cpu *cpu, struct task *prev)
{
	bool passed_over = prev && prev->status == TASK_WAITING && prev->cpu == cpu->id;
	const struct task *next = cpu->current;
	bool was_limited = cpu->rt_limited;

	if (next && (is_deadline(next) || is_stopper(next)))
		return;
	if (!next || (!next->idle && next->prio < PRIO_FIRST_NORMAL))
		cpu->rt_limited = false;
	else if (passed_over && is_fifo_or_rr(prev))
		cpu->rt_limited = true;
	else if (cpu->rt_limited)
		cpu->rt_limited = has_fifo_or_rr_waiter(cpu);

	if (next && passed_over && is_deadline(prev)) {
		prev->out_of_budget = true;
		task_update_throttle(model, prev);
	}
	if (cpu->rt_limited != was_limited)
		update_waiters(model, cpu);
}
