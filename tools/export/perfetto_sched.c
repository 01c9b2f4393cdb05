// SPDX-License-Identifier: GPL-2.0-only
/* Each CPU's scheduling as Perfetto's bundles of ftrace events, in the compact forms if it can. */
#include <linux/sched.h>

#include "base/error.h"
#include "export/perfetto_internal.h"

#define PERFETTO_MAX_CPUS	1024
#define PHASE_END		2

/* Whom the last switch put on the CPU: the compact forms take that as given. */
struct running {
	const struct task *task;
	u32 tid;
	int prio;
	char name[TASK_NAME_SIZE];
};

/* Of one CPU. */
struct lane {
	struct running running;
	u64 nr_lost;
	struct bundle bundle;
};

static const u16 state_bits[NR_STATES] = {
	[STATE_SLEEPING] = 0x1, [STATE_BLOCKED] = 0x2, [STATE_IO_WAIT] = 0x2, [STATE_STOPPED] = 0x4,
	[STATE_TRACED] = 0x8, [STATE_DEAD] = 0x10, [STATE_PARKED] = 0x40, [STATE_IDLE] = 0x80,
	[STATE_PREEMPTED] = 0x100, [STATE_UNKNOWN] = 0x1,
};

static const u8 context_flags[CONTEXT_UNKNOWN + 1] = {
	[CONTEXT_HARDIRQ] = 0x08, [CONTEXT_SOFTIRQ] = 0x10,
};

static u32 pid_of(u32 tid)
{
	return tid == TID_UNKNOWN ? TID_IDLE : tid;
}

static int prio_of(const struct task *task)
{
	return task && task->prio != PRIO_UNKNOWN ? task->prio : PRIO_NICE_0;
}

static __out_of_line struct lane *add_lane(struct perfetto *perfetto, u16 cpu)
{
	if (cpu >= PERFETTO_MAX_CPUS && !perfetto->warned_of_cpus) {
		pr_warn("Perfetto cannot import CPUs from %u up (choose others with --cpu)",
			PERFETTO_MAX_CPUS);
		perfetto->warned_of_cpus = true;
	}
	perfetto->lanes[cpu] = xmalloc(sizeof(struct lane));
	*perfetto->lanes[cpu] = (struct lane){ .running.tid = TID_UNKNOWN,
					       .bundle = { &perfetto->out, cpu } };
	return perfetto->lanes[cpu];
}

static struct lane *get_lane(struct perfetto *perfetto, u16 cpu)
{
	return perfetto->lanes[cpu] ?: add_lane(perfetto, cpu);
}

static void add_full(struct lane *lane, u64 time_ns, u32 current, struct full_event *full)
{
	full->event.timestamp = time_ns;
	full->event.pid = pid_of(current);
	bundle_add_full(&lane->bundle, &full->event);
}

void add_to_cpu(struct perfetto *perfetto, u16 cpu, u64 time_ns, struct full_event *full)
{
	struct lane *lane = get_lane(perfetto, cpu);

	add_full(lane, time_ns, lane->running.tid, full);
}

/* Of a task that may not be known, and is then taken as idle. */
static const char *name_of(const struct task *task)
{
	static const char none[TASK_NAME_SIZE];

	return task ? task->name : none;
}

static struct compact_event *add_compact(struct lane *lane, enum form form,
					 const struct event *event, const struct task *task)
{
	struct compact_event *compact = bundle_add(&lane->bundle, form, event->time_ns);

	memcpy(compact->name, name_of(task), TASK_NAME_SIZE);
	compact->pid = event->tid;
	compact->prio = prio_of(task);
	return compact;
}

static void add_death(struct lane *lane, const struct event *event, const struct task *task)
{
	struct full_event full;
	Pf__Free *body = set_body(&full, sched_process_free, free);

	body->comm = text_of(name_of(task));
	body->pid = event->current;
	body->prio = prio_of(task);
	add_full(lane, event->time_ns, event->tid, &full);
}

static void add_switch(struct lane *lane, const struct event *event, const struct task *prev,
		       const struct task *next, Pf__MadeUp made_up)
{
	u16 state = state_bits[min(event->state, (u8)STATE_UNKNOWN)];
	struct running *running = &lane->running;

	if (event->current == running->tid && !made_up && prio_of(prev) == running->prio &&
	    !memcmp(name_of(prev), running->name, TASK_NAME_SIZE)) {
		add_compact(lane, COMPACT_SWITCH, event, next)->prev_state = state;
	} else {
		struct full_event full;
		Pf__Switch *body = set_body(&full, sched_switch, switch);

		body->prev_comm = text_of(name_of(prev));
		body->prev_pid = event->current;
		body->prev_prio = prio_of(prev);
		body->prev_state = state;
		body->next_comm = text_of(name_of(next));
		body->next_pid = event->tid;
		body->next_prio = prio_of(next);
		body->has_made_up = !!made_up;
		body->made_up = made_up;
		add_full(lane, event->time_ns, event->current, &full);
	}
	running->task = next;
	running->tid = event->tid;
	running->prio = prio_of(next);
	memcpy(running->name, name_of(next), TASK_NAME_SIZE);
	if (event->state == STATE_DEAD && event->current != TID_IDLE)
		add_death(lane, event, prev);
}

/*
 * Perfetto learns what a CPU runs only from a switch, so this makes one up, even from idle to idle.
 * Without @task, it ends the slice and leaves the CPU blank.
 */
static void make_switch(struct lane *lane, const struct event *event, const struct task *task,
			Pf__MadeUp why)
{
	struct event made = *event;

	made.current = pid_of(lane->running.tid);
	made.tid = task ? task->bound_tid : TID_IDLE;
	made.state = made.current == TID_IDLE ? STATE_RUNNABLE : STATE_UNKNOWN;
	if (why == PF__MADE_UP__PREV_UNKNOWN ||
	    lane->running.tid != (task ? made.tid : TID_UNKNOWN))
		add_switch(lane, &made, lane->running.task, task, why);
	if (!task)
		lane->running.tid = TID_UNKNOWN;
}

static u16 target_of(const struct event *event)
{
	return event->target_cpu < MAX_CPUS ? event->target_cpu : event->cpu;
}

/* Perfetto goes by sched_waking alone, so that is whichever event ended the sleep. */
static void add_full_wakeup(struct lane *lane, const struct excerpt_event *from)
{
	const struct event *event = &from->event;
	const struct task *task = from->tasks.task;
	/* In this form, Perfetto takes the task that was interrupted for the waker. */
	u32 waker = context_flags[event->context] ? TID_IDLE : event->current;
	struct full_event full;
	Pf__Waking *body = from->wakes ? set_body(&full, sched_waking, waking) :
					 set_body(&full, sched_wakeup, waking);

	full.event.has_common_flags = event->context != CONTEXT_UNKNOWN && waker != TID_UNKNOWN;
	full.event.common_flags = context_flags[event->context];
	body->comm = text_of(task->name);
	body->pid = event->tid;
	body->prio = prio_of(task);
	body->target_cpu = target_of(event);
	body->has_is_new = event->type == EVENT_WAKEUP_NEW;
	body->is_new = true;
	add_full(lane, event->time_ns, waker, &full);
}

static void add_wakeup(struct lane *lane, const struct excerpt_event *from)
{
	const struct event *event = &from->event;
	struct compact_event *compact;

	if (!from->wakes || event->type == EVENT_WAKEUP_NEW || event->context == CONTEXT_UNKNOWN ||
	    event->current != lane->running.tid || event->current == TID_UNKNOWN)
		return add_full_wakeup(lane, from);
	compact = add_compact(lane, COMPACT_WAKING, event, from->tasks.task);
	compact->target_cpu = target_of(event);
	compact->common_flags = context_flags[event->context];
}

static void add_migration(struct lane *lane, const struct event *event, const struct task *task)
{
	bundle_add_migration(&lane->bundle, &(struct migration){
		event->time_ns, pid_of(event->current), task->name, event->tid, prio_of(task),
		event->from_cpu < MAX_CPUS ? event->from_cpu : event->cpu, target_of(event),
	});
}

static void add_exec(struct lane *lane, const struct event *event)
{
	bool has_old = event->identity && event->identity->known & IDENTITY_OLD_TID;
	struct full_event full;
	Pf__Exec *body = set_body(&full, sched_process_exec, exec);

	body->pid = event->tid;
	body->old_pid = has_old ? event->identity->old_tid : event->tid;
	add_full(lane, event->time_ns, event->tid, &full);
}

static void add_fork(struct lane *lane, const struct event *event, const struct task *task)
{
	struct full_event full;

	/* The clone flags would claim to know its process. */
	if (!task->process) {
		Pf__Fork *body = set_body(&full, sched_process_fork, fork);

		body->parent_pid = pid_of(event->current);
		body->child_comm = text_of(task->name);
		body->child_pid = event->tid;
	} else {
		Pf__NewTask *body = set_body(&full, task_newtask, new_task);

		body->pid = event->tid;
		body->comm = text_of(task->name);
		body->clone_flags = task->process->pid != event->tid ? CLONE_THREAD : 0;
	}
	add_full(lane, event->time_ns, event->current, &full);
}

static void add_rename(struct lane *lane, const struct excerpt_event *from)
{
	const struct event *event = &from->event;
	struct full_event full;
	Pf__Rename *body = set_body(&full, task_rename, rename);

	body->pid = event->tid;
	body->oldcomm = text_of(from->old_name);
	body->newcomm = text_of(from->tasks.task->name);
	add_full(lane, event->time_ns, event->current, &full);
}

static void add_loss(struct lane *lane, const struct event *event)
{
	make_switch(lane, event, NULL, PF__MADE_UP__LOST_SIGHT);
	bundle_flush(&lane->bundle);
	lane->bundle.lost = true;
	lane->nr_lost += event->loss ? event->loss->events : 0;
}

void bundle_event(struct perfetto *perfetto, const struct excerpt_event *from)
{
	const struct task *task = from->tasks.task, *current = from->tasks.current;
	const struct event *event = &from->event;
	struct lane *lane = get_lane(perfetto, event->cpu);

	if (event->type == EVENT_SWITCH && task && event->current != TID_UNKNOWN)
		add_switch(lane, event, current, task, PF__MADE_UP__REAL);
	else if (event->type == EVENT_SWITCH && task)
		make_switch(lane, event, task, PF__MADE_UP__PREV_UNKNOWN);
	else if (is_wakeup_type(event->type) && task)
		add_wakeup(lane, from);
	else if (event->type == EVENT_MIGRATE && task)
		add_migration(lane, event, task);
	else if (event->type == EVENT_RUNNING && current)
		make_switch(lane, event, current, PF__MADE_UP__FOUND_RUNNING);
	else if (event->type == EVENT_RUNNING || event->type == EVENT_OFFLINE)
		make_switch(lane, event, NULL, PF__MADE_UP__LOST_SIGHT);
	else if (event->type == EVENT_LOSS)
		add_loss(lane, event);
	/* A second one for the same fork would start another thread. */
	else if (event->type == EVENT_FORK && task && task->first_ns == event->time_ns)
		add_fork(lane, event, task);
	else if (from->changed & CHANGED_NAME && task)
		add_rename(lane, from);
	if (event->type == EVENT_EXEC && task)
		add_exec(lane, event);
}

static void write_losses(struct perfetto *perfetto, const struct lane *lane)
{
	Pf__CpuStats counts = PF__CPU_STATS__INIT;
	Pf__Packet packet = PF__PACKET__INIT;
	Pf__Stats stats = PF__STATS__INIT;

	counts.cpu = lane->bundle.cpu;
	counts.overrun = lane->nr_lost;
	stats.phase = PHASE_END;
	stats.cpu_stats = &counts;
	packet.ftrace_stats = &stats;
	write_packet(perfetto, &packet);
}

void flush_bundles(struct perfetto *perfetto)
{
	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++) {
		struct lane *lane = perfetto->lanes[cpu];

		if (lane)
			bundle_flush(&lane->bundle);
		if (lane && lane->nr_lost)
			write_losses(perfetto, lane);
	}
}

void free_bundles(struct perfetto *perfetto)
{
	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (perfetto->lanes[cpu])
			bundle_free(&perfetto->lanes[cpu]->bundle);
		free(perfetto->lanes[cpu]);
	}
}
