// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "base/error.h"
#include "import/import.h"
#include "import/perfetto/bundle.h"
#include "import/perfetto/packets.h"
#include "import/perfetto/perfetto.h"

#define PHASE_START		1
#define CLOCK_ID_REAL_TIME	1
#define CLOCK_ID_BOOT_TIME	6

/* What the kernel's ring has lost, by its own count: the oldest events, and the newest. */
struct ring_losses {
	u64 overrun, dropped;
};

struct cpu_losses {
	bool seen, has_start;
	struct ring_losses start, end;
	u64 last_gap_ns;		/* where a bundle last told of one */
};

struct perfetto_reader {
	struct import import;
	struct packets packets;
	struct bundle_reader bundle;
	u64 time_ns;			/* of the last event, for packets that have none */
	struct map ftrace_sequences;	/* a set */
	struct map symbols;
	bool other_clock;		/* some bundle's times are not boot time */
	u32 nr_cpus;
	struct cpu_losses cpus[MAX_CPUS];
	char kernel[65], machine[65];
};

static void take_system(struct perfetto_reader *reader, const Pfin__Utsname *utsname)
{
	struct trace_info *info = &reader->import.source.info;

	snprintf(reader->kernel, sizeof(reader->kernel), "%s", utsname->release);
	snprintf(reader->machine, sizeof(reader->machine), "%s", utsname->machine);
	info->kernel = *reader->kernel ? reader->kernel : NULL;
	info->machine = *reader->machine ? reader->machine : NULL;
	dialect_learn_release(&reader->import.translator.dialect, reader->kernel);
}

static void take_tree(struct perfetto_reader *reader, const Pfin__ProcessTree *tree, u64 time_ns)
{
	struct roster *roster = &reader->import.translator.roster;

	for (size_t i = 0; i < tree->n_processes; i++) {
		const Pfin__Process *process = tree->processes[i];

		roster_add(roster, process->pid, time_ns, process->pid, process->ppid, "");
	}
	for (size_t i = 0; i < tree->n_threads; i++) {
		const Pfin__Thread *thread = tree->threads[i];

		roster_add(roster, thread->tid, time_ns, thread->tgid, 0, thread->name);
	}
}

static void take_symbols(struct perfetto_reader *reader, const Pfin__Packet *packet)
{
	for (size_t i = 0; i < packet->interned_data->n_kernel_symbols; i++) {
		const Pfin__Symbol *symbol = packet->interned_data->kernel_symbols[i];

		free(map_put(&reader->symbols, symbol_key(packet->sequence_id, symbol->iid),
			     xcheck(strndup(symbol->str, TRACEPOINT_TEXT_SIZE))));
	}
}

static void take_stats(struct perfetto_reader *reader, const Pfin__Stats *stats)
{
	for (size_t i = 0; i < stats->n_cpu_stats; i++) {
		const Pfin__CpuStats *counts = stats->cpu_stats[i];
		struct ring_losses losses = { counts->overrun, counts->dropped_events };
		struct cpu_losses *cpu;

		if (counts->cpu >= MAX_CPUS)
			continue;
		cpu = &reader->cpus[counts->cpu];
		if (stats->phase != PHASE_START) {
			cpu->end = losses;
		} else if (!cpu->has_start) {
			cpu->start = losses;
			cpu->has_start = true;
		}
	}
}

static void take_clocks(struct import *import, const Pfin__ClockSnapshot *snapshot)
{
	struct trace_info *info = &import->source.info;
	const Pfin__Bound *bound = snapshot->bound;
	u64 real_ns = 0, boot_ns = U64_MAX;

	for (size_t i = 0; i < snapshot->n_clocks; i++) {
		if (snapshot->clocks[i]->clock_id == CLOCK_ID_REAL_TIME)
			real_ns = snapshot->clocks[i]->timestamp;
		else if (snapshot->clocks[i]->clock_id == CLOCK_ID_BOOT_TIME)
			boot_ns = snapshot->clocks[i]->timestamp;
	}
	if (real_ns > boot_ns && real_ns <= TRACE_MAX_TIME_NS && !info->wall_offset_ns)
		info->wall_offset_ns = real_ns - boot_ns;
	if (bound && bound->timestamp <= TRACE_MAX_TIME_NS) {
		import_add_tick(import, bound->timestamp);
		info->has |= bound->has_every_event ? TRACE_HAS_EVERY_EVENT : 0;
	}
}

static void add_gap(struct perfetto_reader *reader, u16 cpu)
{
	reader->cpus[cpu].last_gap_ns = import_add_loss(&reader->import, 0, cpu, 0);
}

/* A sequence's first packet always says that those before it are missing. */
static void take_dropped_packets(struct perfetto_reader *reader, u32 sequence_id)
{
	if (!map_remove(&reader->ftrace_sequences, sequence_id))
		return;
	for (u32 cpu = 0; cpu < reader->nr_cpus; cpu++) {
		if (reader->cpus[cpu].seen)
			add_gap(reader, cpu);
		reader->cpus[cpu].seen = false;
	}
}

static int take_bundle(struct perfetto_reader *reader, const Pfin__Packet *packet)
{
	const Pfin__Bundle *bundle = packet->ftrace_events;

	if (bundle->cpu >= MAX_CPUS)
		return packets_damaged(&reader->packets, "is of a CPU beyond the limit");
	map_put(&reader->ftrace_sequences, packet->sequence_id, reader);
	reader->nr_cpus = max(reader->nr_cpus, bundle->cpu + 1);
	reader->cpus[bundle->cpu].seen = true;
	reader->other_clock |= bundle->ftrace_clock;
	if (bundle->lost_events)
		add_gap(reader, bundle->cpu);
	reader->bundle = (struct bundle_reader){ bundle, &reader->symbols, packet->sequence_id };
	return 1;
}

static int take_packet(struct perfetto_reader *reader, const Pfin__Packet *packet)
{
	if (packet->previous_packet_dropped)
		take_dropped_packets(reader, packet->sequence_id);
	if (packet->system_info && packet->system_info->utsname)
		take_system(reader, packet->system_info->utsname);
	if (packet->process_tree)
		take_tree(reader, packet->process_tree, packet->timestamp ?: reader->time_ns);
	if (packet->interned_data)
		take_symbols(reader, packet);
	if (packet->ftrace_stats)
		take_stats(reader, packet->ftrace_stats);
	if (packet->clock_snapshot)
		take_clocks(&reader->import, packet->clock_snapshot);
	return packet->ftrace_events ? take_bundle(reader, packet) : 1;
}

/* The counts come last, and do not say which gap they were in. */
static int finish(struct perfetto_reader *reader)
{
	struct import *import = &reader->import;

	if (!import->has_scheduling)
		return pr_err("%s is a Perfetto trace with no scheduler events from ftrace (record "
			      "linux.ftrace, with sched/sched_switch and sched/sched_waking)",
			      import->source.info.name);
	for (u32 id = 0; id < reader->nr_cpus; id++) {
		const struct cpu_losses *cpu = &reader->cpus[id];

		if (cpu->end.overrun > cpu->start.overrun)
			import_add_loss_at(import, id, cpu->end.overrun - cpu->start.overrun,
					   cpu->last_gap_ns);
		if (cpu->end.dropped > cpu->start.dropped)
			import_add_loss(import, 0, id, cpu->end.dropped - cpu->start.dropped);
	}
	if (reader->other_clock)
		import->source.info.wall_offset_ns = 0;
	import->source.info.incomplete = reader->packets.cut_short;
	return 0;
}

static int perfetto_fetch(struct import *import)
{
	struct perfetto_reader *reader = container_of(import, struct perfetto_reader, import);
	const Pfin__Packet *packet;
	struct tracepoint point;
	int ret = reader->bundle.bundle ? bundle_next(&reader->bundle, &point) : 0;

	if (ret < 0)
		return packets_damaged(&reader->packets, "has an event that cannot be real");
	if (ret) {
		reader->time_ns = point.event.time_ns;
		import_add(import, &point);
		return 1;
	}
	reader->bundle.bundle = NULL;
	ret = packets_next(&reader->packets, &packet);
	return ret > 0 ? take_packet(reader, packet) : ret ?: finish(reader);
}

static void perfetto_release(struct import *import)
{
	struct perfetto_reader *reader = container_of(import, struct perfetto_reader, import);

	packets_free(&reader->packets);
	map_free(&reader->ftrace_sequences);
	map_free_values(&reader->symbols);
}

struct source *perfetto_open(struct input *input)
{
	struct perfetto_reader *reader = xzalloc(sizeof(*reader));

	import_init(&reader->import, input_name(input), "perfetto");
	reader->import.fetch = perfetto_fetch;
	reader->import.release = perfetto_release;
	reader->import.any_order = true;
	reader->packets.input = input;
	return &reader->import.source;
}
