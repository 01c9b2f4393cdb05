// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turns slices, waits and sleeps into segments. Each task has a mark up to which its time has been
 * reported, and whatever lies between that and the next thing known of it is its sleep, or unknown.
 */
#include "model/history.h"
#include "model/internal.h"
#include "model/past.h"

/* A slice with more interruptions than this is reported as it goes. */
#define MAX_PIECES	1024

static inline void report(struct model *model, struct segment *segment)
{
	struct task *task = segment->task;

	segment->start_ns = max(segment->start_ns, task->reported_ns);
	if (segment->start_ns >= segment->end_ns)
		return;
	task->reported_ns = segment->end_ns;
	notify(model, segment, segment);
}

static void report_sleep(struct model *model, struct task *task, u64 end_ns)
{
	const struct last_sleep *sleep = &task->sleep;
	struct segment segment = SLEEP_SEGMENT(task, 0, sub_floor(end_ns, sleep->late_ns),
					       sleep_reason(task));

	report(model, &segment);
	if (likely(!sleep->late_ns))
		return;
	segment.end_ns = end_ns;
	segment.reason = REASON_LATE_TIMER;
	segment.site = sleep->late_site;
	report(model, &segment);
}

void report_until(struct model *model, struct task *task, u64 time_ns)
{
	if (!has_listeners(model, segment) || task->reported_ns >= time_ns)
		return;
	if (task->sleep.end_ns > task->reported_ns)
		report_sleep(model, task, min(task->sleep.end_ns, time_ns));
	if (unlikely(task->reported_ns < time_ns))
		report(model, &(struct segment){ task, 0, time_ns, CPU_UNKNOWN, REASON_UNKNOWN });
}

static void report_part(void *model, const struct segment *segment)
{
	segment->task->reported_ns = segment->end_ns;
	notify((struct model *)model, segment, segment);
}

void report_wait_segments(struct model *model, const struct wait *wait)
{
	struct wait rest;

	report_until(model, wait->task, wait->start_ns);
	if (!wait->known)
		return;
	if (unlikely(wait->task->reported_ns > wait->start_ns)) {
		rest = *wait;
		wait_clip(&rest, wait->task->reported_ns, U64_MAX);
		wait = &rest;
	}
	wait_segments(model, wait, report_part, model);
}

static enum reason running_reason(const struct task *task)
{
	return unlikely(task->reclaiming) ? REASON_RECLAIM : REASON_RUNNING;
}

void report_slice_segments(struct model *model, struct cpu *cpu, u64 start_ns, u64 end_ns)
{
	struct task *task = cpu->current;

	if (task && !task->idle)
		report_until(model, task, start_ns);
	for (size_t i = 0; unlikely(i < cpu->pieces.nr) && task; i++) {
		const struct piece *piece = &cpu->pieces.items[i];
		struct segment segment = { task, start_ns, min(piece->end_ns, end_ns), cpu->id,
					   piece->reason, piece->interrupt };

		if (!task->idle || piece->reason != REASON_RUNNING)
			report(model, &segment);
		start_ns = piece->end_ns;
	}
	cpu->pieces.nr = 0;
	if (task && !task->idle)
		report(model, &(struct segment){ task, start_ns, end_ns, cpu->id,
						 running_reason(task) });
}

static void add_piece(struct model *model, struct cpu *cpu, u64 end_ns, enum reason reason,
		      struct task *interrupt)
{
	if (end_ns <= max(cpu->pieces_ns, cpu->since_ns))
		return;
	cpu->pieces_ns = end_ns;
	if (model->keeps_history)
		history_add(model, cpu, interrupt ?: cpu->current, end_ns);
	if (!has_listeners(model, segment))
		return;
	array_push(&cpu->pieces, { end_ns, interrupt, reason });
	if (cpu->pieces.nr == MAX_PIECES)
		report_slice_segments(model, cpu, cpu->since_ns, end_ns);
}

void interrupt_cpu(struct model *model, struct cpu *cpu, struct task *interrupt, u64 start_ns,
		   u64 ns)
{
	if (!cpu->current)
		return;
	start_ns = max(start_ns, max(cpu->pieces_ns, cpu->since_ns));
	add_piece(model, cpu, start_ns, running_reason(cpu->current), NULL);
	add_piece(model, cpu, start_ns + min(ns, model->now_ns - start_ns),
		  interrupt ? REASON_INTERRUPTED : REASON_STEAL, interrupt);
}

void set_reclaiming(struct model *model, struct task *task, bool reclaiming)
{
	if (task->status == TASK_RUNNING && model->cpus[task->cpu]->current == task)
		add_piece(model, model->cpus[task->cpu], model->now_ns, running_reason(task), NULL);
	task->reclaiming = reclaiming;
}

void model_report_open(struct model *model)
{
	model_for_each_cpu(cpu, model) {
		report_slice_segments(model, cpu, cpu->since_ns, model->now_ns);
		if (cpu->current && cpu->current->idle)
			cpu->current->reported_ns = model->now_ns;
	}
	model_for_each_task(task, model) {
		if (task->status == TASK_WAITING) {
			struct wait wait = model_open_wait(model, task);

			report_wait_segments(model, &wait);
		} else if (task->status == TASK_SLEEPING && !task->woken_on_cpu &&
			   sleep_is_known(model, task)) {
			task->sleep.end_ns = model->now_ns;
			report_until(model, task, model->now_ns);
		}
	}
}
