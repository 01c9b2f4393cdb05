// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "base/error.h"
#include "import/sorter.h"
#include "io/outfile.h"

/* Each run is a lane of the merge. */
#define MAX_RUNS	MAX_CPUS

void sorter_add(struct sorter *sorter, const struct tracepoint *point)
{
	typeof(sorter->window) *window = &sorter->window;

	sorter->unsorted |= window->nr && point->event.time_ns < array_last(window)->time_ns;
	array_reserve(window, window->nr + 1);
	pack_point(&sorter->packer, point, &window->items[window->nr++]);
	array_last(window)->order = window->nr;
}

static int compare_points(const void *left, const void *right)
{
	const struct packed_point *a = left, *b = right;

	return compare_numbers(a->time_ns, b->time_ns) ?: compare_numbers(a->order, b->order);
}

/* Makes the window a run, or more of the last one. */
static int add_run(struct sorter *sorter)
{
	u64 first_ns;

	if (sorter->unsorted)
		array_sort(&sorter->window, compare_points);
	sorter->unsorted = false;
	first_ns = sorter->window.items->time_ns;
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
	sorter->last_written_ns = array_last(&sorter->window)->time_ns;
	if (write_all(sorter->fd, sorter->window.items,
		      sorter->window.nr * sizeof(struct packed_point)))
		return pr_err("cannot keep the events of %s in a temporary file: %s (set TMPDIR)",
			      sorter->name, errno_text(errno));
	sorter->window.nr = 0;
	return 0;
}

int sorter_make_room(struct sorter *sorter)
{
	return sorter->window.nr < SORTER_WINDOW ? 0 : write_window(sorter);
}

/* Returns how many it has read, or -1. The last window is never written: it follows the file. */
static int read_block(struct sorter *sorter, struct sorted_run *run, struct packed_point *points)
{
	bool in_file = run->next < sorter->nr_written;
	u64 end = in_file ? min(run->end, sorter->nr_written) : run->end;
	size_t nr = min(end - run->next, (u64)SORTER_BLOCK);
	ssize_t size = nr * sizeof(*points);

	if (!nr)
		return 0;
	if (!in_file)
		memcpy(points, sorter->window.items + (run->next - sorter->nr_written), size);
	else if (pread(sorter->fd, points, size, run->next * sizeof(*points)) != size)
		return pr_errno("cannot read the events of %s from a temporary file", sorter->name);
	run->next += nr;
	run->next_ns = points[nr - 1].time_ns;
	return nr;
}

static int load_block(struct sorter *sorter, struct sorted_run *run)
{
	u16 lane = run - sorter->runs.items;
	struct event *events = merge_reserve(sorter->merge, lane, SORTER_BLOCK);
	struct packed_point *points = arena_alloc(merge_arena(sorter->merge, lane),
						  SORTER_BLOCK * sizeof(*points));
	int nr = read_block(sorter, run, points);

	for (int i = 0; i < nr; i++)
		events[i] = (struct event){ .time_ns = points[i].time_ns, .detail = &points[i] };
	merge_commit(sorter->merge, lane, max(nr, 0));
	return min(nr, 0);
}

static int merge_runs(struct sorter *sorter, const struct event **events)
{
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

int sorter_read(struct sorter *sorter, struct tracepoint **points)
{
	struct packed_point block[SORTER_BLOCK];
	const struct event *merged = NULL;
	int nr;

	if (!sorter->merge) {
		sorter->merge = merge_new();
		if (sorter->window.nr && add_run(sorter))
			return -1;
	}
	nr = sorter->runs.nr == 1 ? read_block(sorter, sorter->runs.items, block) :
				    merge_runs(sorter, &merged);
	array_reserve(&sorter->batch, (size_t)max(nr, 0));
	for (int i = 0; i < nr; i++)
		unpack_point(&sorter->packer, merged ? merged[i].detail : &block[i],
			     &sorter->batch.items[i]);
	*points = sorter->batch.items;
	return nr;
}

void sorter_free(struct sorter *sorter)
{
	if (sorter->nr_written)
		close(sorter->fd);
	merge_free(sorter->merge);
	array_free(&sorter->window);
	array_free(&sorter->runs);
	array_free(&sorter->batch);
	packer_free(&sorter->packer);
}
