// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"
#include "base/units.h"
#include "import/import.h"

/* No CPU switches this often, so a trace that does has its times in another unit. */
#define MIN_SWITCH_NS		100
#define MIN_SWITCHES_TO_JUDGE	16
/* The scheduler's tracepoints are of the types below this. */
#define NR_TYPES		(EVENT_PRIORITY + 1)

struct cpu_tally {
	u64 first_ns, last_ns;
	u64 counts[NR_TYPES];	/* 0 in the end, where another buffer's are used */
};

struct buffer_tally {
	bool has_points, used;
	struct cpu_tally cpus[MAX_CPUS];
};

static struct buffer_tally *get_buffer(struct import *import, u8 index)
{
	while (unlikely(import->nr_buffers <= index))
		import->buffers[import->nr_buffers++] = xzalloc(sizeof(struct buffer_tally));
	return import->buffers[index];
}

void import_add(struct import *import, const struct tracepoint *point)
{
	struct buffer_tally *buffer = get_buffer(import, point->buffer);
	struct cpu_tally *cpu = &buffer->cpus[point->event.cpu];

	if (unlikely(point->event.time_ns < cpu->last_ns) && !import->any_order) {
		import->source.info.out_of_order++;
		return;
	}
	buffer->has_points = true;
	cpu->first_ns = cpu->first_ns ?: point->event.time_ns;
	cpu->last_ns = max(cpu->last_ns, point->event.time_ns);
	if (point->event.type < NR_TYPES) {
		cpu->counts[point->event.type]++;
		import->has_scheduling = true;
	}
	import->nr_points++;
	import->nr_cpus = max(import->nr_cpus, point->event.cpu + 1U);
	import->start_ns = min(import->start_ns, point->event.time_ns);
	import->end_ns = max(import->end_ns, point->event.time_ns);
	translator_preview(&import->translator, point);
	sorter_add(&import->sorter, point);
}

static void add_loss(struct import *import, u8 buffer, u16 cpu, u64 events, u64 time_ns)
{
	struct tracepoint point;

	tracepoint_init(&point, EVENT_LOSS);
	point.event.time_ns = time_ns;
	point.buffer = buffer;
	point.event.cpu = cpu;
	point.value = events;
	sorter_add(&import->sorter, &point);
}

u64 import_add_loss(struct import *import, u8 buffer, u16 cpu, u64 events)
{
	u64 time_ns = get_buffer(import, buffer)->cpus[cpu].last_ns;

	add_loss(import, buffer, cpu, events, time_ns);
	return time_ns;
}

void import_add_loss_at(struct import *import, u16 cpu, u64 events, u64 time_ns)
{
	add_loss(import, 0, cpu, events, time_ns);
}

void import_add_stack(struct import *import, const struct tracepoint *at,
		      const struct frames *kernel, const struct frames *user)
{
	struct stack_table *stacks = &import->translator.stacks;
	struct tracepoint point;

	tracepoint_init(&point, EVENT_OTHER);
	point.event.time_ns = at->event.time_ns;
	point.event.cpu = at->event.cpu;
	point.buffer = at->buffer;
	point.extra = EXTRA_STACK;
	point.flags = TRACEPOINT_PART;
	point.value = stack_table_add(stacks, kernel->text.items, kernel->text.nr);
	if (user)
		point.value |= (u64)stack_table_add(stacks, user->text.items, user->text.nr) << 32;
	get_buffer(import, point.buffer);
	translator_preview(&import->translator, &point);
	sorter_add(&import->sorter, &point);
}

void import_add_tick(struct import *import, u64 time_ns)
{
	struct tracepoint point;

	tracepoint_init(&point, EVENT_TICK);
	point.event.time_ns = time_ns;
	point.event.cpu = 0;
	import->start_ns = min(import->start_ns, time_ns);
	sorter_add(&import->sorter, &point);
}

/*
 * Buffers that cover the same time may hold the same events. The first is used, unless another has
 * many more of them. Returns how many it has.
 */
static u64 choose_buffer(struct import *import, u32 cpu, enum event_type type)
{
	const struct cpu_tally *best = &import->buffers[0]->cpus[cpu];

	for (u32 i = 1; i < import->nr_buffers; i++) {
		const struct cpu_tally *tally = &import->buffers[i]->cpus[cpu];

		if (tally->counts[type] > best->counts[type] + best->counts[type] / 4)
			best = tally;
	}
	for (u32 i = 0; i < import->nr_buffers; i++) {
		struct cpu_tally *tally = &import->buffers[i]->cpus[cpu];

		if (!tally->counts[type])
			continue;
		if (tally == best || tally->first_ns > best->last_ns ||
		    tally->last_ns < best->first_ns)
			import->buffers[i]->used = true;
		else
			tally->counts[type] = 0;
	}
	return best->counts[type];
}

static bool is_chosen(const struct import *import, const struct tracepoint *point)
{
	const struct buffer_tally *buffer = import->buffers[point->buffer];

	if (point->event.type < NR_TYPES)
		return buffer->cpus[point->event.cpu].counts[point->event.type];
	return buffer->used || !buffer->has_points;
}

static int fetch_all(struct import *import)
{
	const char *name = import->source.info.name;
	u64 most_switches = 0;
	int ret;

	while ((ret = import->fetch(import)) > 0) {
		if (sorter_make_room(&import->sorter))
			return -1;
	}
	if (ret)
		return -1;
	for (u32 cpu = 0; cpu < import->nr_cpus; cpu++) {
		most_switches = max(most_switches, choose_buffer(import, cpu, EVENT_SWITCH));
		for (int type = EVENT_SWITCH + 1; type < NR_TYPES; type++)
			choose_buffer(import, cpu, type);
	}
	if (most_switches >= MIN_SWITCHES_TO_JUDGE &&
	    import->end_ns - import->start_ns < most_switches * MIN_SWITCH_NS)
		return pr_err("%s: the times are not in seconds, since one CPU would switch %s "
			      "times in %llu ns (record with the trace clock local or mono)", name,
			      count_text(most_switches), import->end_ns - import->start_ns);
	if (dialect_is_shifted(&import->translator.dialect))
		pr_warn("%s is from a kernel that reports each state as the next "
			"(S for R, D for S): that is corrected", name);
	if (import->translator.stacks.full)
		pr_warn("%s has more than the limit of %d MiB of different stacks: the rest are "
			"left out", name, STACKS_MAX_SIZE >> 20);
	import->source.info.has |= import->translator.has;
	import->fetched = true;
	return 0;
}

static int import_read(struct source *source, const struct event **events)
{
	struct import *import = container_of(source, struct import, source);
	struct translator *translator = &import->translator;

	if (!import->fetched && fetch_all(import))
		return -1;
	translator_clear(translator);
	while (import->has_scheduling && !translator_is_full(translator)) {
		struct tracepoint *point;

		if (import->next == import->end) {
			struct tracepoint *points;
			int nr = sorter_read(&import->sorter, &points);

			if (nr < 0)
				return -1;
			if (!nr)
				break;
			import->nr_sorted += nr;
			source->info.share_read = min(1.0, (double)import->nr_sorted /
							   import->nr_points);
			import->next = points;
			import->end = points + nr;
		}
		point = import->next++;
		/* A loss from before its CPU's first event has no time of its own. */
		point->event.time_ns = max(point->event.time_ns, import->start_ns);
		if (is_chosen(import, point))
			translate(translator, point);
	}
	source->info.migrations_unrecorded = translator->saw_move && !translator->saw_migration;
	*events = translator->events;
	return translator->nr_events;
}

static void import_close(struct source *source)
{
	struct import *import = container_of(source, struct import, source);

	import->release(import);
	translator_free(&import->translator);
	sorter_free(&import->sorter);
	for (u32 i = 0; i < import->nr_buffers; i++)
		free(import->buffers[i]);
	free(import);
}

void import_init(struct import *import, const char *name, const char *format)
{
	import->source.info.name = name;
	import->source.info.format = format;
	import->source.read = import_read;
	import->source.close = import_close;
	import->sorter.name = name;
	import->start_ns = U64_MAX;
}
