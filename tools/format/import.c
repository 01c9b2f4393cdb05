// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"
#include "format/import.h"

static void append(struct import *import, const struct tracepoint *point)
{
	if (import->window.nr && point->time_ns < array_last(&import->window)->time_ns)
		import->unsorted = true;
	array_reserve(&import->window, import->window.nr + 1);
	import->window.items[import->window.nr++] = *point;
}

void import_add(struct import *import, const struct tracepoint *point)
{
	if (unlikely(point->time_ns < import->last_ns[point->cpu])) {
		import->source.info.out_of_order++;
		return;
	}
	import->last_ns[point->cpu] = point->time_ns;
	import->has_scheduling |= point->type != EVENT_OTHER;
	translator_preview(&import->translator, point);
	append(import, point);
}

void import_add_loss(struct import *import, u16 cpu, u64 events)
{
	struct tracepoint point = TRACEPOINT_INIT;

	point.type = EVENT_LOSS;
	point.time_ns = import->last_ns[cpu];
	point.cpu = cpu;
	point.value = events;
	append(import, &point);
}

static int compare_points(const void *left, const void *right)
{
	const struct tracepoint *a = left, *b = right;

	return compare_numbers(a->time_ns, b->time_ns) ?: compare_numbers(a->order, b->order);
}

static void sort_window(struct import *import)
{
	array_for_each(point, &import->window)
		point->order = point - import->window.items;
	array_sort(&import->window, compare_points);
	import->unsorted = false;
}

/* A loss from before its CPU's first event has no time of its own. */
static u64 first_time(const struct import *import)
{
	array_for_each(point, &import->window)
		if (point->type != EVENT_LOSS)
			return point->time_ns;
	return 0;
}

static int move_window(struct import *import)
{
	typeof(import->window) *window = &import->window;

	if (import->ready) {
		window->nr -= import->ready;
		memmove(window->items, window->items + import->ready,
			window->nr * sizeof(*window->items));
	}
	while (!import->ended && window->nr < 2 * IMPORT_WINDOW) {
		int ret = import->fetch(import);

		if (ret < 0)
			return -1;
		import->ended = !ret;
	}
	if (import->unsorted)
		sort_window(import);
	import->now_ns = import->now_ns ?: first_time(import);
	import->next = 0;
	import->ready = window->nr - (import->ended ? 0 : IMPORT_WINDOW);

	if (dialect_is_shifted(&import->translator.dialect) && !import->warned_of_shift) {
		pr_warn("%s is from a kernel that reports each state as the next "
			"(S for R, D for S): that is corrected", import->source.info.name);
		import->warned_of_shift = true;
	}
	return 0;
}

static int import_read(struct source *source, const struct event **events)
{
	struct import *import = container_of(source, struct import, source);

	if (import->next == import->ready && move_window(import))
		return -1;
	import->translator.nr_events = 0;
	for (; import->next < import->ready; import->next++) {
		struct tracepoint *point = &import->window.items[import->next];

		if (point->type == EVENT_LOSS)
			point->time_ns = max(point->time_ns, import->now_ns);
		if (!translate(&import->translator, point))
			break;
		import->now_ns = point->time_ns;
	}
	source->info.migrations_unrecorded = import->translator.saw_move &&
					     !import->translator.saw_migration;
	*events = import->translator.events;
	return import->translator.nr_events;
}

static void import_close(struct source *source)
{
	struct import *import = container_of(source, struct import, source);

	import->release(import);
	translator_free(&import->translator);
	array_free(&import->window);
	free(import);
}

void import_init(struct import *import, const char *name, const char *format)
{
	import->source.info.name = name;
	import->source.info.format = format;
	import->source.read = import_read;
	import->source.close = import_close;
}
