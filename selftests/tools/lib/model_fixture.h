/* SPDX-License-Identifier: GPL-2.0-only */
/* The fixture of the model's tests: a script to write, and what observers made of it. */
#ifndef LIB_MODEL_FIXTURE_H
#define LIB_MODEL_FIXTURE_H

#include "kselftest_harness.h"
#include "analysis/totals.h"
#include "lib/script.h"
#include "model/history.h"

enum { A = 10, B, C, HIGH = 4194303 };

struct notes {
	struct causes causes;
	u64 blamed_ns;			/* for the waits of A */
	u64 slept_ns;
	u32 waker_tid, nr_changes;
};

#define fixture_data FIXTURE_DATA(model)

FIXTURE(model) {
	struct script *s;
	struct model *model;
	struct filter_spec spec;
	struct filter filter;
	struct totals totals;
	struct observer observer;
	u32 longest_queue;
};

static struct notes *notes_of(struct observer *observer, const struct task *task)
{
	return task_data(observer, task);
}

static void on_blame(void *observer, const struct slice *part)
{
	notes_of(observer, part->task)->blamed_ns += part->end_ns - part->start_ns;
}

static void on_wait(struct observer *observer, const struct wait *wait)
{
	struct notes *notes = notes_of(observer, wait->task);
	struct causes causes = wait_causes(observer->model, wait);

	if (!wait->known)
		return;
	for (int i = 0; i < NR_CAUSES; i++)
		notes->causes.ns[i] += causes.ns[i];
	notes->waker_tid = wakeup_waker(wait->wakeup) ? wait->wakeup->current->tid : 0;
	if (wait->task->tid == A)
		wait_blame(observer->model, wait, on_blame, observer);
}

static void on_sleep(struct observer *observer, const struct sleep *sleep)
{
	if (sleep->known)
		notes_of(observer, sleep->task)->slept_ns += sleep->end_ns - sleep->start_ns;
}

static void on_change(struct observer *observer, struct task *task, unsigned int changed,
		      const struct task *before)
{
	notes_of(observer, task)->nr_changes += !!(changed & CHANGED_PRIORITY);
}

static void on_queue(struct observer *observer, const struct cpu *cpu)
{
	fixture_data *self = container_of(observer, fixture_data, observer);

	self->longest_queue = max(self->longest_queue, cpu->nr_waiting);
}

/* Two CPUs, idle from time 0. */
FIXTURE_SETUP(model)
{
	self->s = script_new();
	self->model = model_new(&self->s->source.info);
	filter_attach(&self->filter, &self->spec, self->model, NULL);
	totals_attach(&self->totals, &self->filter);
	self->observer = (struct observer){
		.wait = on_wait, .sleep = on_sleep, .change = on_change, .queue = on_queue,
		.task_data_size = sizeof(struct notes), .needs_history = true,
	};
	model_observe(self->model, &self->observer);
	for (int cpu = 0; cpu < 2; cpu++) {
		at(self->s, 0, cpu);
		running(self->s, TID_IDLE);
	}
}

FIXTURE_TEARDOWN(model)
{
	model_free(self->model);
	totals_free(&self->totals);
	script_free(self->s);
}

static void end_at(fixture_data *self, u64 time_ns)
{
	at(self->s, time_ns, 0);
	tick(self->s);
	model_read(self->model, &self->s->source);
	model_finish(self->model);
}

/* The @nth task, from 0, that began with @tid. */
static struct task *life(fixture_data *self, u32 tid, int nth)
{
	model_for_each_task(task, self->model) {
		if (task->first_tid == tid && task->seen && !nth--)
			return task;
	}
	return NULL;
}

/* Each happens at a time and on a CPU. */
#define AT(time, cpu, what, ...)	(at(self->s, time, cpu), what(self->s, __VA_ARGS__))
#define SWITCH(time, cpu, tid, state)	AT(time, cpu, switch_to, tid, STATE_##state)
#define WAKE(time, cpu, tid, target)	AT(time, cpu, waking, tid, target)
#define TOTALS(tid)			task_totals(&self->totals, life(self, tid, 0))
#define NOTES(tid)			notes_of(&self->observer, life(self, tid, 0))
#define CAUSE(tid, cause)		NOTES(tid)->causes.ns[CAUSE_##cause]

#define EXPECT_WAITS(tid, total_ns, nr_known, nr_unknown) do {		\
	EXPECT_EQ(total_ns, TOTALS(tid)->waits.sum);			\
	EXPECT_EQ(nr_known, TOTALS(tid)->waits.count);			\
	EXPECT_EQ(nr_unknown, TOTALS(tid)->unknown_waits);		\
} while (0)

#define EXPECT_CPU(cpu, busy, idle, unknown) do {			\
	EXPECT_EQ(busy, self->totals.cpus[cpu].busy_ns);		\
	EXPECT_EQ(idle, self->totals.cpus[cpu].idle_ns);		\
	EXPECT_EQ(unknown, self->totals.cpus[cpu].unknown_ns);		\
} while (0)

#endif
