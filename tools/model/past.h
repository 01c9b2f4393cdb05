/* SPDX-License-Identifier: GPL-2.0-only */
/* A CPU's history as it is stored, and what each switch does with it. See history.h. */
#ifndef MODEL_PAST_H
#define MODEL_PAST_H

#include "model/model.h"

/* Each starts where the one before it ends, and the last ends at cpu->history_ns. */
struct past_slice {
	u64 start_ns;
	struct cpu_use before;		/* the CPU's totals at @start_ns */
	struct task *task;
	s16 prio;
	u8 policy;
	u8 runner;			/* of @task, which is seldom in the cache */
};

/* From cpu->history_ns to @end_ns, which is later. */
static __always_inline void history_append(struct cpu *cpu, struct task *task, enum runner runner,
					   s16 prio, u8 policy, u64 end_ns)
{
	u64 start_ns = cpu->history_ns;

	array_reserve(&cpu->history, cpu->history.nr + 1);
	cpu->history.items[cpu->history.nr++] =
		(struct past_slice){ start_ns, cpu->use, task, prio, policy, runner };
	if (likely(runner != RUNNER_UNKNOWN))
		cpu->use.ns[runner] += end_ns - start_ns;
	cpu->history_ns = end_ns;
}

void history_tidy(struct model *model);

static __always_inline void history_grew(struct model *model)
{
	if (unlikely(++model->history_size > model->history_limit))
		history_tidy(model);
}

/* Says that @task, or NULL for a gap, had @cpu since the last call. */
void history_add(struct model *model, struct cpu *cpu, struct task *task, u64 end_ns);

static inline enum reason reason_behind(const struct model *model, const struct task *waiter,
					const struct past_slice *past)
{
	s16 prio;

	if (past->runner != RUNNER_TASK)
		return past->runner == RUNNER_IDLE ? REASON_IDLE_CPU :
		       past->runner == RUNNER_INTERRUPT ? REASON_INTERRUPTS : REASON_UNKNOWN;
	if (likely(waiter->prio >= PRIO_FIRST_NORMAL))
		return REASON_CONTENDED;
	/* One that inherits its priority may have waited without it. */
	prio = max(waiter->prio, waiter->asked.normal_prio);
	if (prio < past->prio && is_realtime(prio) && prio < past->task->prio &&
	    info_has(model->info, TRACE_HAS_INTERRUPTS))
		return REASON_UNPREEMPTIBLE;
	return REASON_CONTENDED;
}

/* Prefetches what a switch on @cpu will read and write. */
static __always_inline void history_fetch(const struct cpu *cpu)
{
	const struct past_slice *next;

	if (cpu->history.nr < 3)
		return;
	next = cpu->history.items + cpu->history.nr;
	__builtin_prefetch(next - 3);
	__builtin_prefetch(next - 2);
	__builtin_prefetch(next - 1);
	__builtin_prefetch(next);
	__builtin_prefetch(next + 1);
}

/* Sets @pinned in each task that may yet be blamed for a wait. */
void history_pin_tasks(struct model *model);

#endif
