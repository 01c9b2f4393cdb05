// SPDX-License-Identifier: GPL-2.0-only
/* Each CPU's scheduling as Perfetto's bundles of ftrace events, in the compact forms if it can. */
#include <linux/sched.h>

#include "base/error.h"
#include "export/perfetto_internal.h"
#include "trace/arena.h"

#define BUNDLE_EVENTS		512
#define PERFETTO_MAX_CPUS	1024
#define PHASE_END		2

/* In the order in which Perfetto takes a bundle's events that have the same time. */
enum form { COMPACT_SWITCH, COMPACT_WAKING, IN_FULL };

/* Whom the last switch put on the CPU: the compact forms take that as given. */
struct running {
	const struct task *task;
	u32 tid;
	int prio;
	char name[TASK_NAME_SIZE];
};

struct bundle {
	u16 cpu;
	struct running running;
	u64 nr_lost;

	size_t nr_events;
	u64 last_ns[IN_FULL + 1];	/* 0 before the first of that form */
	bool lost;
	struct arena arena;		/* what @names and @full point at */
	ARRAY(char *) names;
	struct map name_index;		/* by tid: the place of its latest in @names, plus one */
	ARRAY(Pf__Event *) full;
	ARRAY(uint64_t) switch_timestamp, waking_timestamp;
	ARRAY(int64_t) switch_prev_state;
	ARRAY(int32_t) switch_next_pid, switch_next_prio;
	ARRAY(int32_t) waking_pid, waking_target_cpu, waking_prio;
	ARRAY(uint32_t) switch_next_comm_index, waking_comm_index, waking_common_flags;
};

#define ALL_ARRAYS(X)	X(names) X(full) COMPACT_COLUMNS(X)
#define COMPACT_COLUMNS(X)								\
	X(switch_timestamp) X(switch_prev_state) X(switch_next_pid) X(switch_next_prio)	\
	X(switch_next_comm_index) X(waking_timestamp) X(waking_pid) X(waking_target_cpu)\
	X(waking_prio) X(waking_comm_index) X(waking_common_flags)

static const u16 state_bits[NR_STATES] = {
	[STATE_SLEEPING] = 0x1, [STATE_BLOCKED] = 0x2, [STATE_IO_WAIT] = 0x2, [STATE_STOPPED] = 0x4,
	[STATE_TRACED] = 0x8, [STATE_DEAD] = 0x10, [STATE_PARKED] = 0x40, [STATE_IDLE] = 0x80,
	[STATE_PREEMPTED] = 0x100, [STATE_UNKNOWN] = 0x1,
};

static const u8 context_flags[CONTEXT_UNKNOWN + 1] = {
	[CONTEXT_HARDIRQ] = 0x08, [CONTEXT_SOFTIRQ] = 0x10,
};

static int prio_of(const struct task *task)
{
	return task && task->prio != PRIO_UNKNOWN ? task->prio : PRIO_NICE_0;
}

/* It keeps its room, as the next will be much the same. */
static void empty_bundle(struct bundle *bundle)
{
#define EMPTY_ARRAY(array) bundle->array.nr = 0;
	ALL_ARRAYS(EMPTY_ARRAY)
	arena_free(&bundle->arena);
	map_clear(&bundle->name_index);
	memset(bundle->last_ns, 0, sizeof(bundle->last_ns));
	bundle->nr_events = 0;
	bundle->lost = false;
}

static void flush_bundle(struct perfetto *perfetto, struct bundle *bundle)
{
	Pf__Compact compact = PF__COMPACT__INIT;
	Pf__Bundle message = PF__BUNDLE__INIT;
	Pf__Packet packet = PF__PACKET__INIT;

	if (!bundle->nr_events && !bundle->lost)
		return;
#define SET_COLUMN(column) ({			\
	compact.column = bundle->column.items;	\
	compact.n_##column = bundle->column.nr;	\
});
	COMPACT_COLUMNS(SET_COLUMN)
	compact.intern_table = bundle->names.items;
	compact.n_intern_table = bundle->names.nr;
	message.cpu = bundle->cpu;
	message.event = bundle->full.items;
	message.n_event = bundle->full.nr;
	message.has_lost_events = bundle->lost;
	message.lost_events = bundle->lost;
	message.compact_sched = bundle->nr_events > bundle->full.nr ? &compact : NULL;
	packet.ftrace_events = &message;
	write_packet(perfetto, &packet);
	empty_bundle(bundle);
}

static struct bundle *get_bundle(struct perfetto *perfetto, u16 cpu)
{
	if (cpu >= PERFETTO_MAX_CPUS && !perfetto->warned_of_cpus) {
		pr_warn("Perfetto cannot import CPUs from %u up (choose others with --cpu)",
			PERFETTO_MAX_CPUS);
		perfetto->warned_of_cpus = true;
	}
	if (!perfetto->bundles[cpu]) {
		perfetto->bundles[cpu] = xmalloc(sizeof(struct bundle));
		*perfetto->bundles[cpu] = (struct bundle){ cpu, .running.tid = TID_UNKNOWN };
	}
	return perfetto->bundles[cpu];
}

/* Makes room for an event. Returns the time since the bundle's last of that form. */
static u64 admit(struct perfetto *perfetto, struct bundle *bundle, enum form form, u64 time_ns)
{
	bool flush = bundle->nr_events == BUNDLE_EVENTS || time_ns < bundle->last_ns[form];
	u64 delta_ns;

	for (int later = form + 1; later <= IN_FULL; later++)
		flush |= bundle->last_ns[later] == time_ns;
	if (flush)
		flush_bundle(perfetto, bundle);
	delta_ns = time_ns - bundle->last_ns[form];
	bundle->last_ns[form] = time_ns;
	bundle->nr_events++;
	return delta_ns;
}

static u32 name_index(struct bundle *bundle, u32 tid, const char *name)
{
	uintptr_t place = (uintptr_t)map_get(&bundle->name_index, tid);
	const char *text = text_of(name);

	if (place && !strcmp(bundle->names.items[place - 1], text))
		return place - 1;
	array_push(&bundle->names, arena_copy(&bundle->arena, text, strlen(text) + 1));
	map_put(&bundle->name_index, tid, (void *)bundle->names.nr);
	return bundle->names.nr - 1;
}

/* The text lasts as long as the bundle's events. */
static char *keep_name(struct bundle *bundle, u32 tid, const char *name)
{
	u32 index = name_index(bundle, tid, name);

	return bundle->names.items[index];
}

static struct full_event *add_full(struct perfetto *perfetto, struct bundle *bundle, u64 time_ns,
				   u32 current)
{
	struct full_event *full;

	admit(perfetto, bundle, IN_FULL, time_ns);
	full = arena_alloc(&bundle->arena, sizeof(*full));
	pf__event__init(&full->event);
	full->event.timestamp = time_ns;
	full->event.pid = current == TID_UNKNOWN ? TID_IDLE : current;
	array_push(&bundle->full, &full->event);
	return full;
}

struct full_event *add_to_cpu(struct perfetto *perfetto, u16 cpu, u64 time_ns)
{
	struct bundle *bundle = get_bundle(perfetto, cpu);

	return add_full(perfetto, bundle, time_ns, bundle->running.tid);
}

char *keep_text(struct perfetto *perfetto, u16 cpu, const char *text)
{
	return keep_name(perfetto->bundles[cpu], TID_UNKNOWN, text);
}

/* Of a task that may not be known, and is then taken as idle. */
static const char *name_of(const struct task *task)
{
	return task ? task->name : "";
}

static void add_death(struct perfetto *perfetto, struct bundle *bundle, const struct event *event,
		      const struct task *task)
{
	struct full_event *full = add_full(perfetto, bundle, event->time_ns, event->tid);
	Pf__Free *body = set_body(full, sched_process_free, free);

	body->comm = keep_name(bundle, event->current, name_of(task));
	body->pid = event->current;
	body->prio = prio_of(task);
}

static void add_switch(struct perfetto *perfetto, const struct event *event,
		       const struct task *prev, const struct task *next, Pf__MadeUp made_up)
{
	struct bundle *bundle = get_bundle(perfetto, event->cpu);
	u16 state = state_bits[min(event->state, (u8)STATE_UNKNOWN)];

	if (event->current == bundle->running.tid && !made_up &&
	    prio_of(prev) == bundle->running.prio && !strcmp(name_of(prev), bundle->running.name)) {
		u64 delta_ns = admit(perfetto, bundle, COMPACT_SWITCH, event->time_ns);

		array_push(&bundle->switch_timestamp, delta_ns);
		array_push(&bundle->switch_prev_state, state);
		array_push(&bundle->switch_next_pid, event->tid);
		array_push(&bundle->switch_next_prio, prio_of(next));
		array_push(&bundle->switch_next_comm_index,
			   name_index(bundle, event->tid, name_of(next)));
	} else {
		struct full_event *full = add_full(perfetto, bundle, event->time_ns,
						   event->current);
		Pf__Switch *body = set_body(full, sched_switch, switch);

		body->prev_comm = keep_name(bundle, event->current, name_of(prev));
		body->prev_pid = event->current;
		body->prev_prio = prio_of(prev);
		body->prev_state = state;
		body->next_comm = keep_name(bundle, event->tid, name_of(next));
		body->next_pid = event->tid;
		body->next_prio = prio_of(next);
		body->has_made_up = !!made_up;
		body->made_up = made_up;
	}
	bundle->running = (struct running){ next, event->tid, prio_of(next) };
	strcpy(bundle->running.name, name_of(next));
	if (event->state == STATE_DEAD && event->current != TID_IDLE)
		add_death(perfetto, bundle, event, prev);
}

/*
 * Perfetto learns what a CPU runs only from a switch, so this makes one up, even from idle to idle.
 * Without @task, it ends the slice and leaves the CPU blank.
 */
static void make_switch(struct perfetto *perfetto, const struct event *event,
			const struct task *task, Pf__MadeUp why)
{
	struct bundle *bundle = get_bundle(perfetto, event->cpu);
	struct event made = *event;

	made.current = bundle->running.tid == TID_UNKNOWN ? TID_IDLE : bundle->running.tid;
	made.tid = task ? task->bound_tid : TID_IDLE;
	made.state = made.current == TID_IDLE ? STATE_RUNNABLE : STATE_UNKNOWN;
	if (why == PF__MADE_UP__PREV_UNKNOWN ||
	    bundle->running.tid != (task ? made.tid : TID_UNKNOWN))
		add_switch(perfetto, &made, bundle->running.task, task, why);
	if (!task)
		bundle->running.tid = TID_UNKNOWN;
}

static u16 target_of(const struct event *event)
{
	return event->target_cpu < MAX_CPUS ? event->target_cpu : event->cpu;
}

/* Perfetto goes by sched_waking alone, so that is whichever event ended the sleep. */
static void add_full_wakeup(struct perfetto *perfetto, struct bundle *bundle,
			    const struct excerpt_event *from)
{
	const struct event *event = &from->event;
	const struct task *task = from->tasks.task;
	/* In this form, Perfetto takes the task that was interrupted for the waker. */
	u32 waker = context_flags[event->context] ? TID_IDLE : event->current;
	struct full_event *full = add_full(perfetto, bundle, event->time_ns, waker);
	Pf__Waking *body = from->wakes ? set_body(full, sched_waking, waking) :
					 set_body(full, sched_wakeup, waking);

	full->event.has_common_flags = event->context != CONTEXT_UNKNOWN &&
				       waker != TID_UNKNOWN;
	full->event.common_flags = context_flags[event->context];
	body->comm = keep_name(bundle, event->tid, task->name);
	body->pid = event->tid;
	body->prio = prio_of(task);
	body->target_cpu = target_of(event);
	body->has_is_new = event->type == EVENT_WAKEUP_NEW;
	body->is_new = true;
}

static void add_wakeup(struct perfetto *perfetto, const struct excerpt_event *from)
{
	const struct event *event = &from->event;
	const struct task *task = from->tasks.task;
	struct bundle *bundle = get_bundle(perfetto, event->cpu);
	u64 delta_ns;

	if (!from->wakes || event->type == EVENT_WAKEUP_NEW || event->context == CONTEXT_UNKNOWN ||
	    event->current != bundle->running.tid || event->current == TID_UNKNOWN)
		return add_full_wakeup(perfetto, bundle, from);
	delta_ns = admit(perfetto, bundle, COMPACT_WAKING, event->time_ns);
	array_push(&bundle->waking_timestamp, delta_ns);
	array_push(&bundle->waking_pid, event->tid);
	array_push(&bundle->waking_target_cpu, target_of(event));
	array_push(&bundle->waking_prio, prio_of(task));
	array_push(&bundle->waking_comm_index, name_index(bundle, event->tid, task->name));
	array_push(&bundle->waking_common_flags, context_flags[event->context]);
}

static void add_migration(struct perfetto *perfetto, const struct event *event,
			  const struct task *task)
{
	struct bundle *bundle = get_bundle(perfetto, event->cpu);
	struct full_event *full = add_full(perfetto, bundle, event->time_ns, event->current);
	Pf__Migrate *body = set_body(full, sched_migrate_task, migrate);

	body->comm = keep_name(bundle, event->tid, task->name);
	body->pid = event->tid;
	body->prio = prio_of(task);
	body->orig_cpu = event->from_cpu < MAX_CPUS ? event->from_cpu : event->cpu;
	body->dest_cpu = target_of(event);
}

static void add_exec(struct perfetto *perfetto, const struct event *event)
{
	struct bundle *bundle = get_bundle(perfetto, event->cpu);
	struct full_event *full = add_full(perfetto, bundle, event->time_ns, event->tid);
	Pf__Exec *body = set_body(full, sched_process_exec, exec);
	bool has_old = event->identity && event->identity->known & IDENTITY_OLD_TID;

	body->pid = event->tid;
	body->old_pid = has_old ? event->identity->old_tid : event->tid;
}

static void add_fork(struct perfetto *perfetto, const struct event *event, const struct task *task)
{
	struct bundle *bundle = get_bundle(perfetto, event->cpu);
	struct full_event *full = add_full(perfetto, bundle, event->time_ns, event->current);
	Pf__NewTask *body;

	/* The clone flags would claim to know its process. */
	if (!task->process) {
		set_body(full, sched_process_fork, fork)->parent_pid = full->event.pid;
		full->sched_process_fork.child_comm = keep_name(bundle, event->tid, task->name);
		full->sched_process_fork.child_pid = event->tid;
		return;
	}
	body = set_body(full, task_newtask, new_task);
	body->pid = event->tid;
	body->comm = keep_name(bundle, event->tid, task->name);
	body->clone_flags = task->process->pid != event->tid ? CLONE_THREAD : 0;
}

static void add_rename(struct perfetto *perfetto, const struct excerpt_event *from)
{
	const struct event *event = &from->event;
	struct bundle *bundle = get_bundle(perfetto, event->cpu);
	struct full_event *full = add_full(perfetto, bundle, event->time_ns, event->current);
	Pf__Rename *body = set_body(full, task_rename, rename);

	body->pid = event->tid;
	body->oldcomm = keep_name(bundle, event->tid, from->old_name);
	body->newcomm = keep_name(bundle, event->tid, from->tasks.task->name);
}

static void add_loss(struct perfetto *perfetto, const struct event *event)
{
	struct bundle *bundle = get_bundle(perfetto, event->cpu);

	make_switch(perfetto, event, NULL, PF__MADE_UP__LOST_SIGHT);
	flush_bundle(perfetto, bundle);
	bundle->lost = true;
	bundle->nr_lost += event->loss ? event->loss->events : 0;
}

void bundle_event(struct perfetto *perfetto, const struct excerpt_event *from)
{
	const struct task *task = from->tasks.task, *current = from->tasks.current;
	const struct event *event = &from->event;

	if (event->type == EVENT_SWITCH && task && event->current != TID_UNKNOWN)
		add_switch(perfetto, event, current, task, PF__MADE_UP__REAL);
	else if (event->type == EVENT_SWITCH && task)
		make_switch(perfetto, event, task, PF__MADE_UP__PREV_UNKNOWN);
	else if (is_wakeup_type(event->type) && task)
		add_wakeup(perfetto, from);
	else if (event->type == EVENT_MIGRATE && task)
		add_migration(perfetto, event, task);
	else if (event->type == EVENT_RUNNING && current)
		make_switch(perfetto, event, current, PF__MADE_UP__FOUND_RUNNING);
	else if (event->type == EVENT_RUNNING || event->type == EVENT_OFFLINE)
		make_switch(perfetto, event, NULL, PF__MADE_UP__LOST_SIGHT);
	else if (event->type == EVENT_LOSS)
		add_loss(perfetto, event);
	/* A second one for the same fork would start another thread. */
	else if (event->type == EVENT_FORK && task && task->first_ns == event->time_ns)
		add_fork(perfetto, event, task);
	else if (from->changed & CHANGED_NAME && task)
		add_rename(perfetto, from);
	if (event->type == EVENT_EXEC && task)
		add_exec(perfetto, event);
}

static void write_losses(struct perfetto *perfetto, const struct bundle *bundle)
{
	Pf__CpuStats counts = PF__CPU_STATS__INIT;
	Pf__Packet packet = PF__PACKET__INIT;
	Pf__Stats stats = PF__STATS__INIT;

	counts.cpu = bundle->cpu;
	counts.overrun = bundle->nr_lost;
	stats.phase = PHASE_END;
	stats.cpu_stats = &counts;
	packet.ftrace_stats = &stats;
	write_packet(perfetto, &packet);
}

void flush_bundles(struct perfetto *perfetto)
{
	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++) {
		struct bundle *bundle = perfetto->bundles[cpu];

		if (bundle)
			flush_bundle(perfetto, bundle);
		if (bundle && bundle->nr_lost)
			write_losses(perfetto, bundle);
	}
}

void free_bundles(struct perfetto *perfetto)
{
	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++) {
		struct bundle *bundle = perfetto->bundles[cpu];

		if (!bundle)
			continue;
#define FREE_ARRAY(array) array_free(&bundle->array);
		ALL_ARRAYS(FREE_ARRAY)
		arena_free(&bundle->arena);
		map_free(&bundle->name_index);
		free(bundle);
	}
}
