// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "base/error.h"
#include "import/sorter.h"
#include "io/outfile.h"

/* How many points of each run are in memory. Each run is a lane of the merge. */
#define BLOCK_POINTS	256
#define MAX_RUNS	MAX_CPUS

void sorter_add(struct sorter *sorter, const struct tracepoint *point)
{
	typeof(sorter->window) *window = &sorter->window;

	sorter->unsorted |= window->nr &&
			    point->event.time_ns < array_last(window)->event.time_ns;
	array_push(window, *point);
	array_last(window)->order = window->nr;
}

static int compare_points(const void *left, const void *right)
{
	const struct tracepoint *a = left, *b = right;

	return compare_numbers(a->event.time_ns, b->event.time_ns) ?:
	       compare_numbers(a->order, b->order);
}

/* Makes the window a run, or more of the last one. */
static int add_run(struct sorter *sorter)
{
	u64 first_ns;

	if (sorter->unsorted)
		array_sort(&sorter->window, compare_points);
	sorter->unsorted = false;
	first_ns = sorter->window.items->event.time_ns;
	if (!sorter->runs.nr || first_ns < sorter->last_written_ns)
		array_push(&sorter->runs, { sorter->nr_written, sorter->nr_written, first_ns });
	array_last(&sorter->runs)->end += sorter->window.nr;
	if (sorter->runs.nr > MAX_RUNS)
		return pr_err("%s goes back in time too often: the limit is %d stretches of "
			      "%d events", sorter->name, MAX_RUNS, SORTER_WINDOW);
	return 0;
}

static int write_window(struct sorter *sorter)
{
	if (add_run(sorter))
		return -1;
	if (!sorter->nr_written)
		sorter->fd = open_scratch_file();
	if (sorter->fd < 0)
		return -1;
	sorter->nr_written += sorter->window.nr;
	sorter->last_written_ns = array_last(&sorter->window)->event.time_ns;
	if (write_all(sorter->fd, sorter->window.items,
		      sorter->window.nr * sizeof(struct tracepoint)))
		return pr_err("cannot keep the events of %s in a temporary file: %s (set TMPDIR)",
			      sorter->name, errno_text(errno));
	sorter->window.nr = 0;
	return 0;
}

int sorter_make_room(struct sorter *sorter)
{
	return sorter->window.nr < SORTER_WINDOW ? 0 : write_window(sorter);
}

/* The last window is never written: it follows the file. */
static int load_block(struct sorter *sorter, struct sorted_run *run)
{
	bool in_file = run->next < sorter->nr_written;
	u64 end = in_file ? min(run->end, sorter->nr_written) : run->end;
	size_t nr = min(end - run->next, (u64)BLOCK_POINTS);
	ssize_t size = nr * sizeof(struct tracepoint);
	u16 lane = run - sorter->runs.items;
	struct event *events = merge_reserve(sorter->merge, lane, nr);
	struct tracepoint *points = arena_alloc(merge_arena(sorter->merge, lane), size);

	if (!in_file)
		memcpy(points, sorter->window.items + (run->next - sorter->nr_written), size);
	else if (pread(sorter->fd, points, size, run->next * sizeof(*points)) != size)
		return pr_errno("cannot read the events of %s from a temporary file", sorter->name);
	for (size_t i = 0; i < nr; i++) {
		events[i] = points[i].event;
		events[i].detail = &points[i];
	}
	merge_commit(sorter->merge, lane, nr);
	run->next += nr;
	run->next_ns = points[nr - 1].event.time_ns;
	return 0;
}

int sorter_read(struct sorter *sorter, const struct event **events)
{
	if (!sorter->merge) {
		sorter->merge = merge_new();
		if (sorter->window.nr && add_run(sorter))
			return -1;
	}
	for (;;) {
		struct sorted_run *first = NULL;
		int nr = 0;

		array_for_each(run, &sorter->runs) {
			if (run->next < run->end && (!first || run->next_ns < first->next_ns))
				first = run;
		}
		if (!first || first->next_ns)
			nr = merge_read(sorter->merge, first ? first->next_ns - 1 : U64_MAX,
					events);
		if (nr || !first)
			return nr;
		if (load_block(sorter, first))
			return -1;
	}
}

void sorter_free(struct sorter *sorter)
{
	if (sorter->nr_written)
		close(sorter->fd);
	merge_free(sorter->merge);
	array_free(&sorter->window);
	array_free(&sorter->runs);
}
