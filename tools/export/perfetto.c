// SPDX-License-Identifier: GPL-2.0-only
/* Perfetto's protobuf trace: each CPU's scheduling in bundles, the processes, and some counters. */
#include <linux/sched.h>

#include "base/error.h"
#include "export/excerpt.h"
#include "export/perfetto.pb-c.h"
#include "output/escape.h"

#define BUNDLE_EVENTS		512
#define PERFETTO_MAX_CPUS	1024
#define SEQUENCE_ID		1
#define CLOCK_ID_MONOTONIC	3
#define CLOCK_ID_BOOT_TIME	6
#define TRACK_EVENT_COUNTER	4
/* States are written as since Linux 4.14, and Perfetto goes by the release to read them so. */
#define FIRST_MODERN_RELEASE	"4.14"

enum { TRACK_PROBES = 1, TRACK_READER, FIRST_THROTTLE_TRACK };

/* In the order in which Perfetto takes a bundle's events that have the same time. */
enum form { COMPACT_SWITCH, COMPACT_WAKING, IN_FULL };

struct full_event {
	Pf__Event event;
	union {
		Pf__Switch sched_switch;
		Pf__Waking sched_waking;
		Pf__NewTask task_newtask;
		Pf__Rename task_rename;
		Pf__Free sched_process_free;
	};
};

struct bundle {
	u16 cpu;
	/* Whom the last switch put on the CPU: the compact forms take that as given. */
	const struct task *running;
	u32 running_tid;

	size_t nr_events;
	u64 last_ns[IN_FULL + 1];	/* 0 before the first of that form */
	bool lost;
	ARRAY(char *) names;
	struct map name_index;		/* by tid: the place of its latest in @names, plus one */
	ARRAY(Pf__Event *) full;
	ARRAY(uint64_t) switch_timestamp, waking_timestamp;
	ARRAY(int64_t) switch_prev_state;
	ARRAY(int32_t) switch_next_pid, switch_next_prio;
	ARRAY(int32_t) waking_pid, waking_target_cpu, waking_prio;
	ARRAY(uint32_t) switch_next_comm_index, waking_comm_index, waking_common_flags;
};

#define COMPACT_COLUMNS(X)								\
	X(switch_timestamp) X(switch_prev_state) X(switch_next_pid) X(switch_next_prio)	\
	X(switch_next_comm_index) X(waking_timestamp) X(waking_pid) X(waking_target_cpu)\
	X(waking_prio) X(waking_comm_index) X(waking_common_flags)

struct perfetto {
	struct excerpt excerpt;
	FILE *file;
	ARRAY(u8) packed;
	struct map throttle_tracks;	/* by cgroup and CPU: the track's uuid */
	bool warned;
	struct bundle *bundles[MAX_CPUS];
};

static const u16 state_bits[NR_STATES] = {
	[STATE_SLEEPING] = 0x1, [STATE_BLOCKED] = 0x2, [STATE_IO_WAIT] = 0x2, [STATE_STOPPED] = 0x4,
	[STATE_TRACED] = 0x8, [STATE_DEAD] = 0x10, [STATE_PARKED] = 0x40, [STATE_IDLE] = 0x80,
	[STATE_PREEMPTED] = 0x100, [STATE_UNKNOWN] = 0x1,
};

static const u8 context_flags[CONTEXT_UNKNOWN + 1] = {
	[CONTEXT_HARDIRQ] = 0x08, [CONTEXT_SOFTIRQ] = 0x10,
};

static struct perfetto *perfetto_of(struct excerpt *excerpt)
{
	return container_of(excerpt, struct perfetto, excerpt);
}

static char *text_of(const char *bytes)
{
	return (char *)escape(ESCAPE_UTF8, bytes);
}

static int prio_of(const struct task *task)
{
	return task && task->prio != PRIO_UNKNOWN ? task->prio : PRIO_NICE_0;
}

/* Traces that are joined end to end are one trace. */
static void write_packet(struct perfetto *perfetto, Pf__Packet *packet)
{
	Pf__Trace trace = PF__TRACE__INIT;

	packet->trusted_packet_sequence_id = SEQUENCE_ID;
	trace.n_packet = 1;
	trace.packet = &packet;
	array_reserve(&perfetto->packed, pf__trace__get_packed_size(&trace));
	fwrite(perfetto->packed.items, 1, pf__trace__pack(&trace, perfetto->packed.items),
	       perfetto->file);
}

static Pf__Packet packet_at(u64 time_ns)
{
	Pf__Packet packet = PF__PACKET__INIT;

	packet.has_timestamp = true;
	packet.timestamp = time_ns;
	return packet;
}

static void empty_bundle(struct bundle *bundle)
{
	array_for_each(name, &bundle->names)
		free(*name);
	array_for_each(event, &bundle->full)
		free(*event);
	array_free(&bundle->names);
	array_free(&bundle->full);
	map_free(&bundle->name_index);
#define FREE_COLUMN(column) array_free(&bundle->column);
	COMPACT_COLUMNS(FREE_COLUMN)
	*bundle = (struct bundle){ bundle->cpu, bundle->running, bundle->running_tid };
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
	if (cpu >= PERFETTO_MAX_CPUS && !perfetto->warned) {
		pr_warn("Perfetto cannot import CPUs from %u up (choose others with --cpu)",
			PERFETTO_MAX_CPUS);
		perfetto->warned = true;
	}
	if (!perfetto->bundles[cpu]) {
		perfetto->bundles[cpu] = xmalloc(sizeof(struct bundle));
		*perfetto->bundles[cpu] = (struct bundle){ cpu, .running_tid = TID_UNKNOWN };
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
	array_push(&bundle->names, xstrdup(text));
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
	struct full_event *full = xmalloc(sizeof(*full));

	admit(perfetto, bundle, IN_FULL, time_ns);
	pf__event__init(&full->event);
	full->event.timestamp = time_ns;
	full->event.pid = current == TID_UNKNOWN ? TID_IDLE : current;
	array_push(&bundle->full, &full->event);
	return full;
}

/* Gives a full event its one body, and is worth that. */
#define set_body(full, field, type) ({		\
	pf__##type##__init(&(full)->field);	\
	(full)->event.field = &(full)->field;	\
})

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
		       const struct task *prev, const struct task *next)
{
	struct bundle *bundle = get_bundle(perfetto, event->cpu);
	u16 state = state_bits[min(event->state, (u8)STATE_UNKNOWN)];

	if (event->current == bundle->running_tid) {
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
	}
	bundle->running = next;
	bundle->running_tid = event->tid;
	if (event->state == STATE_DEAD && event->current != TID_IDLE)
		add_death(perfetto, bundle, event, prev);
}

/*
 * Perfetto learns what a CPU runs only from a switch, so this makes one up, even from idle to idle.
 * Without @task, it ends the slice and leaves the CPU blank.
 */
static void make_switch(struct perfetto *perfetto, const struct event *event,
			const struct task *task)
{
	struct bundle *bundle = get_bundle(perfetto, event->cpu);
	struct event made = *event;

	made.current = bundle->running_tid == TID_UNKNOWN ? TID_IDLE : bundle->running_tid;
	made.tid = task ? event->current : TID_IDLE;
	made.state = made.current == TID_IDLE ? STATE_RUNNABLE : STATE_UNKNOWN;
	if (made.tid != bundle->running_tid && (task || made.current != TID_IDLE))
		add_switch(perfetto, &made, bundle->running, task);
}

static void add_waking(struct perfetto *perfetto, const struct event *event,
		       const struct task *task)
{
	struct bundle *bundle = get_bundle(perfetto, event->cpu);
	u16 target_cpu = event->target_cpu < MAX_CPUS ? event->target_cpu : event->cpu;

	if (event->current == bundle->running_tid && event->current != TID_UNKNOWN) {
		u64 delta_ns = admit(perfetto, bundle, COMPACT_WAKING, event->time_ns);

		array_push(&bundle->waking_timestamp, delta_ns);
		array_push(&bundle->waking_pid, event->tid);
		array_push(&bundle->waking_target_cpu, target_cpu);
		array_push(&bundle->waking_prio, prio_of(task));
		array_push(&bundle->waking_comm_index, name_index(bundle, event->tid, task->name));
		array_push(&bundle->waking_common_flags, context_flags[event->context]);
	} else {
		/* This form cannot say that the current task was only interrupted. */
		u32 waker = context_flags[event->context] ? TID_IDLE : event->current;
		struct full_event *full = add_full(perfetto, bundle, event->time_ns, waker);
		Pf__Waking *body = set_body(full, sched_waking, waking);

		body->comm = keep_name(bundle, event->tid, task->name);
		body->pid = event->tid;
		body->prio = prio_of(task);
		body->target_cpu = target_cpu;
	}
}

static void add_fork(struct perfetto *perfetto, const struct event *event, const struct task *task)
{
	struct bundle *bundle = get_bundle(perfetto, event->cpu);
	struct full_event *full = add_full(perfetto, bundle, event->time_ns, event->current);
	Pf__NewTask *body = set_body(full, task_newtask, new_task);

	body->pid = event->tid;
	body->comm = keep_name(bundle, event->tid, task->name);
	body->clone_flags = task->process && task->process->pid != event->tid ? CLONE_THREAD : 0;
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

static void describe_task(struct perfetto *perfetto, u64 time_ns, const struct task *task)
{
	Pf__ProcessTree tree = PF__PROCESS_TREE__INIT;
	Pf__Process process = PF__PROCESS__INIT;
	Pf__Thread thread = PF__THREAD__INIT;
	Pf__Packet packet = packet_at(time_ns);

	thread.tid = task->tid;
	thread.tgid = task->process->pid;
	thread.name = task->named ? text_of(task->name) : NULL;
	process.pid = task->process->pid;
	process.ppid = task->parent_pid;
	process.cmdline = thread.name;
	tree.thread = &thread;
	tree.process = task->named && thread.tid == thread.tgid ? &process : NULL;
	packet.process_tree = &tree;
	write_packet(perfetto, &packet);
}

static void add_track(struct perfetto *perfetto, u64 uuid, const char *name)
{
	Pf__Counter counter = PF__COUNTER__INIT;
	Pf__Packet packet = PF__PACKET__INIT;
	Pf__Track track = PF__TRACK__INIT;

	track.uuid = uuid;
	track.name = text_of(name);
	track.counter = &counter;
	packet.track_descriptor = &track;
	write_packet(perfetto, &packet);
}

static void add_count(struct perfetto *perfetto, u64 uuid, u64 time_ns, s64 value)
{
	Pf__TrackEvent event = PF__TRACK_EVENT__INIT;
	Pf__Packet packet = packet_at(time_ns);

	event.type = TRACK_EVENT_COUNTER;
	event.track_uuid = uuid;
	event.counter_value = value;
	packet.track_event = &event;
	write_packet(perfetto, &packet);
}

static void add_throttle(struct perfetto *perfetto, const struct event *event)
{
	struct cgroup *cgroup = map_get(&perfetto->excerpt.observer.model->cgroups,
					event->cgroup->id);
	u64 key = cgroup->id * MAX_CPUS + event->target_cpu;
	uintptr_t uuid = (uintptr_t)map_get(&perfetto->throttle_tracks, key);

	if (!uuid) {
		char *name = xasprintf("%s throttled on CPU %u", cgroup->path ?: "a cgroup",
				       event->target_cpu);

		uuid = FIRST_THROTTLE_TRACK + perfetto->throttle_tracks.nr;
		map_put(&perfetto->throttle_tracks, key, (void *)uuid);
		add_track(perfetto, uuid, name);
		free(name);
	}
	add_count(perfetto, uuid, event->time_ns, event->type == EVENT_THROTTLE);
}

static void add_loss(struct perfetto *perfetto, const struct event *event)
{
	struct bundle *bundle = get_bundle(perfetto, event->cpu);

	make_switch(perfetto, event, NULL);
	flush_bundle(perfetto, bundle);
	bundle->lost = true;
	bundle->running_tid = TID_UNKNOWN;
}

static void write_on_cpu(struct perfetto *perfetto, const struct excerpt_event *from)
{
	const struct task *task = from->tasks.task, *current = from->tasks.current;
	const struct event *event = &from->event;

	if (event->type == EVENT_SWITCH && task && event->current != TID_UNKNOWN)
		add_switch(perfetto, event, current, task);
	else if (from->wakes && task)
		add_waking(perfetto, event, task);
	else if (event->type == EVENT_RUNNING)
		make_switch(perfetto, event, current);
	else if (event->type == EVENT_OFFLINE)
		make_switch(perfetto, event, NULL);
	else if (event->type == EVENT_LOSS)
		add_loss(perfetto, event);
	/* A second one for the same fork would start another thread. */
	else if (event->type == EVENT_FORK && task && task->first_ns == event->time_ns)
		add_fork(perfetto, event, task);
	else if (from->changed & CHANGED_NAME && task)
		add_rename(perfetto, from);
}

static void perfetto_write(struct excerpt *excerpt, const struct excerpt_event *from)
{
	struct perfetto *perfetto = perfetto_of(excerpt);
	const struct task *task = from->tasks.task;
	const struct event *event = &from->event;

	if (event->cpu < MAX_CPUS)
		write_on_cpu(perfetto, from);
	if ((event->type == EVENT_IDENTITY || event->type == EVENT_EXEC) && task && task->process)
		describe_task(perfetto, event->time_ns, task);
	if ((event->type == EVENT_THROTTLE || event->type == EVENT_UNTHROTTLE) && event->cgroup)
		add_throttle(perfetto, event);
	if (event->type == EVENT_COST && event->cost) {
		add_count(perfetto, TRACK_PROBES, event->time_ns, event->cost->probe_ns);
		add_count(perfetto, TRACK_READER, event->time_ns, event->cost->reader_ns);
	}
}

static void write_system(struct perfetto *perfetto, const struct trace_info *info)
{
	bool modern = info->kernel && strverscmp(info->kernel, FIRST_MODERN_RELEASE) >= 0;
	Pf__SystemInfo system = PF__SYSTEM_INFO__INIT;
	Pf__Utsname utsname = PF__UTSNAME__INIT;
	Pf__Packet packet = PF__PACKET__INIT;

	utsname.sysname = "Linux";
	utsname.release = modern ? text_of(info->kernel) : FIRST_MODERN_RELEASE ".0";
	utsname.machine = info->machine ? text_of(info->machine) : NULL;
	system.utsname = &utsname;
	packet.system_info = &system;
	write_packet(perfetto, &packet);
}

/* Perfetto takes times as boot time. Saying that the two clocks agree keeps them as they are. */
static void write_clocks(struct perfetto *perfetto, u64 time_ns)
{
	Pf__Clock monotonic = PF__CLOCK__INIT, boot = PF__CLOCK__INIT;
	Pf__ClockSnapshot snapshot = PF__CLOCK_SNAPSHOT__INIT;
	Pf__Clock *clocks[] = { &monotonic, &boot };
	Pf__Packet packet = PF__PACKET__INIT;

	monotonic.clock_id = CLOCK_ID_MONOTONIC;
	monotonic.timestamp = time_ns;
	boot.clock_id = CLOCK_ID_BOOT_TIME;
	boot.timestamp = time_ns;
	snapshot.clocks = clocks;
	snapshot.n_clocks = ARRAY_SIZE(clocks);
	packet.clock_snapshot = &snapshot;
	write_packet(perfetto, &packet);
}

static void perfetto_begin(struct excerpt *excerpt, u64 start_ns)
{
	const struct trace_info *info = excerpt->observer.model->info;
	struct perfetto *perfetto = perfetto_of(excerpt);

	write_clocks(perfetto, start_ns);
	write_system(perfetto, info);
	if (info->has & TRACE_HAS_COST) {
		add_track(perfetto, TRACK_PROBES, "schedmon: cost of the probes so far (ns)");
		add_track(perfetto, TRACK_READER, "schedmon: cost of the reader so far (ns)");
	}
}

static void perfetto_end(struct excerpt *excerpt)
{
	struct perfetto *perfetto = perfetto_of(excerpt);

	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (perfetto->bundles[cpu])
			flush_bundle(perfetto, perfetto->bundles[cpu]);
	}
}

static void perfetto_free(struct excerpt *excerpt)
{
	struct perfetto *perfetto = perfetto_of(excerpt);

	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (perfetto->bundles[cpu])
			empty_bundle(perfetto->bundles[cpu]);
		free(perfetto->bundles[cpu]);
	}
	array_free(&perfetto->packed);
	map_free(&perfetto->throttle_tracks);
	free(perfetto);
}

struct excerpt *perfetto_writer(FILE *file)
{
	struct perfetto *perfetto = xzalloc(sizeof(*perfetto));

	perfetto->excerpt = (struct excerpt){ perfetto_begin, perfetto_write, perfetto_end,
					      perfetto_free };
	perfetto->file = file;
	return &perfetto->excerpt;
}
