// SPDX-License-Identifier: GPL-2.0-only
/* Perfetto's protobuf trace: the system, its processes, and some counters. */
#include "export/perfetto_internal.h"

#define CLOCK_ID_REAL_TIME	1
#define CLOCK_ID_MONOTONIC	3
#define CLOCK_ID_BOOT_TIME	6
#define SEQUENCE_BEGINS		1
#define TRACK_EVENT_COUNTER	4
/* States are written as since Linux 4.14, and Perfetto goes by the release to read them so. */
#define FIRST_MODERN_RELEASE	"4.14"

/* The first two, in a trace that has its cost. */
enum { TRACK_PROBES = 1, TRACK_READER };

static struct perfetto *perfetto_of(struct excerpt *excerpt)
{
	return container_of(excerpt, struct perfetto, excerpt);
}

static Pf__Packet packet_at(u64 time_ns)
{
	Pf__Packet packet = PF__PACKET__INIT;

	packet.has_timestamp = true;
	packet.timestamp = time_ns;
	return packet;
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
	/* Perfetto would take a process whose parent has changed for a new one. */
	if (task->named && thread.tid == thread.tgid &&
	    !map_put(&perfetto->told_leaders, task->utid, perfetto))
		tree.process = &process;
	packet.process_tree = &tree;
	write_packet(perfetto, &packet);
}

u64 add_track(struct perfetto *perfetto, const char *name)
{
	Pf__Counter counter = PF__COUNTER__INIT;
	Pf__Packet packet = PF__PACKET__INIT;
	Pf__Track track = PF__TRACK__INIT;

	track.uuid = ++perfetto->nr_tracks;
	track.name = text_of(name);
	track.counter = &counter;
	packet.track_descriptor = &track;
	write_packet(perfetto, &packet);
	return track.uuid;
}

void add_count(struct perfetto *perfetto, u64 uuid, u64 time_ns, s64 value)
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

		uuid = add_track(perfetto, name);
		map_put(&perfetto->throttle_tracks, key, (void *)uuid);
		free(name);
	}
	add_count(perfetto, uuid, event->time_ns, event->type == EVENT_THROTTLE);
}

static void perfetto_write(struct excerpt *excerpt, const struct excerpt_event *from)
{
	struct perfetto *perfetto = perfetto_of(excerpt);
	const struct task *task = from->tasks.task;
	const struct event *event = &from->event;

	perfetto->end_ns = max(perfetto->end_ns, event->time_ns);
	if (event->cpu < MAX_CPUS)
		bundle_event(perfetto, from);
	add_reasons(perfetto, from);
	if (event->type == EVENT_FORK && task && task->process)
		map_put(&perfetto->told_leaders, task->utid, perfetto);
	if (event->type == EVENT_EXEC && task && task->process)
		describe_task(perfetto, event->time_ns, task);
	/* A task is named as it dies. At that very time, Perfetto would take it for a new one. */
	if (event->type == EVENT_IDENTITY && task && task->process && task->status != TASK_DEAD)
		describe_task(perfetto, event->time_ns - (event->time_ns > task->first_ns), task);
	if ((event->type == EVENT_THROTTLE || event->type == EVENT_UNTHROTTLE) && event->cgroup)
		add_throttle(perfetto, event);
	if (event->type == EVENT_COST && event->cost &&
	    info_has(excerpt->observer.model->info, TRACE_HAS_COST)) {
		add_count(perfetto, TRACK_PROBES, event->time_ns, event->cost->probe_ns);
		add_count(perfetto, TRACK_READER, event->time_ns, event->cost->reader_ns);
	}
	if (perfetto->out.bytes.nr >= EXPORT_WRITE_SIZE)
		strbuf_write(&perfetto->out, perfetto->file);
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
	/* Perfetto takes interned names only from a sequence that has begun so. */
	packet.has_sequence_flags = true;
	packet.sequence_flags = SEQUENCE_BEGINS;
	packet.system_info = &system;
	write_packet(perfetto, &packet);
}

/*
 * At the start and the end. Perfetto takes times as boot time, and saying that the two clocks agree
 * keeps them as they are.
 */
static void write_clocks(struct perfetto *perfetto, u64 time_ns)
{
	Pf__Clock monotonic = PF__CLOCK__INIT, boot = PF__CLOCK__INIT, real = PF__CLOCK__INIT;
	const struct trace_info *info = perfetto->excerpt.observer.model->info;
	Pf__ClockSnapshot snapshot = PF__CLOCK_SNAPSHOT__INIT;
	Pf__Clock *clocks[] = { &monotonic, &boot, &real };
	Pf__Packet packet = PF__PACKET__INIT;
	Pf__Bound bound = PF__BOUND__INIT;

	bound.timestamp = time_ns;
	bound.has_every_event = info_has(info, TRACE_HAS_EVERY_EVENT);
	snapshot.bound = &bound;
	monotonic.clock_id = CLOCK_ID_MONOTONIC;
	monotonic.timestamp = time_ns;
	boot.clock_id = CLOCK_ID_BOOT_TIME;
	boot.timestamp = time_ns;
	real.clock_id = CLOCK_ID_REAL_TIME;
	real.timestamp = time_ns + info->wall_offset_ns;
	snapshot.clocks = clocks;
	snapshot.n_clocks = ARRAY_SIZE(clocks) - !info->wall_offset_ns;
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
		add_track(perfetto, "schedmon: cost of the probes so far (ns)");
		add_track(perfetto, "schedmon: cost of the reader so far (ns)");
	}
}

static void perfetto_end(struct excerpt *excerpt)
{
	struct perfetto *perfetto = perfetto_of(excerpt);

	flush_bundles(perfetto);
	write_clocks(perfetto, perfetto->end_ns);
	strbuf_write(&perfetto->out, perfetto->file);
}

static void perfetto_free(struct excerpt *excerpt)
{
	struct perfetto *perfetto = perfetto_of(excerpt);

	free_bundles(perfetto);
	strbuf_free(&perfetto->out);
	map_free(&perfetto->throttle_tracks);
	map_free(&perfetto->told_leaders);
	map_free(&perfetto->symbols);
	map_free_values(&perfetto->untimed);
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
