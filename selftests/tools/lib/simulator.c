// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "lib/random.h"
#include "lib/simulator.h"

#define START_NS	(100 * NSEC_PER_SEC)
#define HIGHEST_TID	4194303
#define TRIES		8

static const struct {
	u64 parent_id;
	const char *path;
} cgroups[SIMULATED_CGROUPS + 1] = { {}, { 0, "/" }, { 1, "/a" }, { 2, "/a/b" }, { 1, "/c" } };

struct thread {
	u32 tid;
	enum { ASLEEP, QUEUED, ON_CPU, GONE } status;
	u16 cpu;
	u64 cgroup_id;
};

struct core {
	struct thread *current;
	ARRAY(struct thread *) queue;
	bool throttled[SIMULATED_CGROUPS + 1];
	u32 steps_to_lose;
	u64 nr_lost;
};

struct machine {
	const struct simulation *options;
	struct script *s;
	u64 random;
	struct thread *threads;
	struct core *cores, *core;	/* all, and the one that acts now */
};

static u64 pick(struct machine *m, u64 limit)
{
	return random_below(&m->random, limit);
}

static struct thread *pick_thread(struct machine *m, unsigned int status)
{
	for (int i = 0; i < TRIES; i++) {
		struct thread *thread = &m->threads[pick(m, m->options->nr_tasks)];

		if (thread->status == status)
			return thread;
	}
	return NULL;
}

static void enqueue(struct machine *m, struct thread *thread, u16 cpu)
{
	thread->status = QUEUED;
	thread->cpu = cpu;
	array_push(&m->cores[cpu].queue, thread);
}

static bool is_throttled(const struct core *core, const struct thread *thread)
{
	for (u64 id = thread->cgroup_id; id; id = cgroups[id].parent_id) {
		if (core->throttled[id])
			return true;
	}
	return false;
}

/* Takes a thread that may run off this CPU's queue, if a few tries find one. */
static struct thread *dequeue(struct machine *m)
{
	struct core *core = m->core;

	for (int i = 0; i < TRIES && core->queue.nr; i++) {
		struct thread **slot = &core->queue.items[pick(m, core->queue.nr)], *thread = *slot;

		if (!is_throttled(core, thread)) {
			*slot = core->queue.items[--core->queue.nr];
			return thread;
		}
	}
	return NULL;
}

static void reschedule(struct machine *m, enum task_state state)
{
	struct thread *prev = m->core->current, *next = dequeue(m);

	if (!next && (!prev || state < STATE_THROTTLED))
		return;
	if (prev && state == STATE_DEAD)
		add_event(m->s, EVENT_EXIT, prev->tid, NULL, 0);
	switch_to(m->s, next ? next->tid : TID_IDLE, prev ? state : STATE_RUNNABLE);
	if (prev && state <= STATE_THROTTLED)
		enqueue(m, prev, m->s->cpu);
	else if (prev)
		prev->status = state == STATE_DEAD ? GONE : ASLEEP;
	m->core->current = next;
	if (next)
		next->status = ON_CPU;
}

static void wake(struct machine *m)
{
	struct thread *thread = pick_thread(m, ASLEEP);
	u16 cpu = pick(m, m->options->nr_cpus);
	struct event *event;

	if (!thread)
		return;
	event = waking(m->s, thread->tid, thread->cpu);
	if (!pick(m, 4))
		event->context = CONTEXT_SOFTIRQ;
	if (cpu != thread->cpu && !pick(m, 8))
		migrate(m->s, thread->tid, thread->cpu, cpu);
	else
		cpu = thread->cpu;
	enqueue(m, thread, cpu);
}

static void wake_early(struct machine *m)
{
	struct thread *thread = m->core->current;

	if (!thread)
		return;
	waking(m->s, thread->tid, m->s->cpu)->context = CONTEXT_HARDIRQ;
	reschedule(m, STATE_SLEEPING);
	enqueue(m, thread, m->s->cpu);
}

static void balance(struct machine *m)
{
	u16 cpu = pick(m, m->options->nr_cpus);
	struct thread *thread = dequeue(m);

	if (!thread)
		return;
	migrate(m->s, thread->tid, m->s->cpu, cpu);
	enqueue(m, thread, cpu);
}

/* Four threads to a process; or, when forked, a process of its own. */
static void introduce(struct machine *m, struct thread *thread, bool forked)
{
	size_t index = thread - m->threads;
	char name[32];

	snprintf(name, sizeof(name), "%s-%zu", forked ? "child" : "worker", index);
	if (forked)
		forks(m->s, thread->tid, thread->tid, name);
	else
		identify(m->s, thread->tid, m->threads[index & ~3].tid, name);
	thread->cgroup_id = 1 + pick(m, SIMULATED_CGROUPS);
	join_cgroup(m->s, thread->tid, thread->cgroup_id);
}

static void fork_or_exit(struct machine *m)
{
	struct thread *thread = pick_thread(m, GONE);

	if (!thread) {
		reschedule(m, STATE_DEAD);
	} else if (m->core->current) {
		introduce(m, thread, true);
		enqueue(m, thread, pick(m, m->options->nr_cpus));
		waking(m->s, thread->tid, thread->cpu)->type = EVENT_WAKEUP_NEW;
	}
}

static void change_quota(struct machine *m)
{
	struct core *core = m->core;
	u64 id = 2 + pick(m, SIMULATED_CGROUPS - 1);

	if (core->throttled[id]) {
		core->throttled[id] = false;
		unthrottle(m->s, id);
	} else if (core->current && cgroups[core->current->cgroup_id].parent_id &&
		   (core->current->cgroup_id == id ||
		    cgroups[core->current->cgroup_id].parent_id == id)) {
		u32 tid = core->current->tid;

		core->throttled[id] = true;
		reschedule(m, STATE_THROTTLED);
		throttle(m->s, id, tid);
	}
}

static void act(struct machine *m)
{
	static const u8 states[] = {
		STATE_RUNNABLE, STATE_PREEMPTED, STATE_YIELDED, STATE_SLEEPING, STATE_SLEEPING,
		STATE_SLEEPING, STATE_BLOCKED, STATE_IO_WAIT
	};
	const struct simulation *options = m->options;
	u64 dice = pick(m, 100);

	if (dice < 2)
		balance(m);
	else if (dice < 5 && options->lives)
		fork_or_exit(m);
	else if (dice < 10 && options->quotas)
		change_quota(m);
	else if (dice < 13 && options->early_wakeups)
		wake_early(m);
	else if (dice < 48)
		wake(m);
	else
		reschedule(m, states[pick(m, ARRAY_SIZE(states))]);
}

/* The loss is announced where it starts, and its count follows when the CPU is heard again. */
static void step(struct machine *m)
{
	struct core *core = m->core;
	struct script *s = m->s;
	size_t first;

	if (m->options->losses && !core->steps_to_lose && !pick(m, 200)) {
		lose_events(s, 0, 0);
		core->steps_to_lose = 1 + pick(m, 6);
	}
	first = s->events.nr;
	act(m);
	if (!core->steps_to_lose)
		return;
	for (; s->events.nr > first; core->nr_lost++)
		free(s->events.items[--s->events.nr].detail);
	if (!--core->steps_to_lose) {
		lose_events(s, core->nr_lost, 0);
		running(s, s->current[s->cpu]);
		core->nr_lost = 0;
	}
}

static void boot(struct machine *m)
{
	const struct simulation *options = m->options;

	at(m->s, START_NS, CPU_UNKNOWN);
	for (u64 id = 1; id <= SIMULATED_CGROUPS; id++)
		new_cgroup(m->s, id, cgroups[id].parent_id, cgroups[id].path);
	for (u32 i = 0; i < options->nr_tasks; i++) {
		m->threads[i].tid = i % 2 ? HIGHEST_TID - i / 2 : 100 + i / 2;
		m->threads[i].cpu = pick(m, options->nr_cpus);
		introduce(m, &m->threads[i], false);
	}
	array_for_each(event, &m->s->events)
		event->flags |= EVENT_F_IMPLIED;
	for (u32 cpu = 0; cpu < options->nr_cpus; cpu++) {
		at(m->s, START_NS, cpu);
		running(m->s, TID_IDLE);
	}
}

struct script *simulate(const struct simulation *simulation, size_t nr_events)
{
	struct machine m = {
		.options = simulation,
		.s = script_new(),
		.random = simulation->seed,
		.threads = xcalloc(simulation->nr_tasks, sizeof(*m.threads)),
		.cores = xcalloc(simulation->nr_cpus, sizeof(*m.cores)),
	};

	m.s->source.info.nr_cpus = simulation->nr_cpus;
	boot(&m);
	/* The steps are bounded too, since every task may have exited. */
	for (size_t i = 0; m.s->events.nr < nr_events && i < 16 * nr_events; i++) {
		u64 longest_ns = 2ULL << pick(&m, 18);

		at(m.s, m.s->time_ns + 1 + pick(&m, longest_ns), m.s->cpu);
		m.s->cpu = pick(&m, simulation->nr_cpus);
		m.core = &m.cores[m.s->cpu];
		step(&m);
	}
	m.s->time_ns += US;
	tick(m.s);

	for (u32 cpu = 0; cpu < simulation->nr_cpus; cpu++)
		array_free(&m.cores[cpu].queue);
	free(m.cores);
	free(m.threads);
	return m.s;
}
