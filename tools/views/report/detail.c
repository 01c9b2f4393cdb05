// SPDX-License-Identifier: GPL-2.0-only
#include "views/report/detail.h"

#define DENSITY_TIMES	(1 << 18)

static void count_slice(struct observer *observer, struct slice slice)
{
	struct density *density = container_of(observer, struct density, observer);

	if (!filter_slice(density->filter, &slice) || density->nr_slices++ & (density->stride - 1))
		return;
	if (density->times_ns.nr == DENSITY_TIMES) {
		density->times_ns.nr /= 2;
		density->stride *= 2;
		for (size_t i = 0; i < density->times_ns.nr; i++)
			density->times_ns.items[i] = density->times_ns.items[2 * i];
	}
	array_push(&density->times_ns, observer->model->now_ns);
}

static void on_slice(struct observer *observer, const struct slice *slice)
{
	count_slice(observer, *slice);
}

static void on_segment(struct observer *observer, const struct segment *segment)
{
	if (reason_info[segment->reason].status == TASK_RUNNING &&
	    segment->reason != REASON_RUNNING)
		count_slice(observer, (struct slice){ segment->task, segment->start_ns,
						      segment->end_ns, segment->cpu });
}

void density_attach(struct density *density, const struct filter *filter)
{
	*density = (struct density){
		.observer = { .slice = on_slice, .segment = on_segment },
		.filter = filter,
		.stride = 1,
	};
	model_observe(filter->observer.model, &density->observer);
}

void density_free(struct density *density)
{
	array_free(&density->times_ns);
}

/* The stretch around @time_ns with about @reach of the density's times on either side. */
static struct window window_around(const struct density *density, u64 time_ns, size_t reach)
{
	const u64 *times_ns = density->times_ns.items;
	size_t rank = count_up_to(times_ns, density->times_ns.nr, time_ns);

	return (struct window){
		rank > reach ? times_ns[rank - reach - 1] + 1 : 0,
		rank + reach < density->times_ns.nr ? times_ns[rank + reach] : U64_MAX,
	};
}

static int compare_windows(const void *left, const void *right)
{
	const struct window *a = left, *b = right;

	return compare_numbers(a->start_ns, b->start_ns);
}

static void merge_windows(struct detail *detail)
{
	struct window *windows = detail->exact.items;
	size_t nr = 0;

	array_sort(&detail->exact, compare_windows);
	array_for_each(window, &detail->exact) {
		window->start_ns = max(window->start_ns, detail->start_ns);
		window->end_ns = min(window->end_ns, detail->end_ns + 1);
		if (nr && window->start_ns <= windows[nr - 1].end_ns)
			windows[nr - 1].end_ns = max(windows[nr - 1].end_ns, window->end_ns);
		else if (window->start_ns < window->end_ns)
			windows[nr++] = *window;
	}
	detail->exact.nr = nr;
}

void detail_choose(struct detail *detail, const struct density *density, u64 max_slices,
		   const struct window *incidents, size_t nr_incidents)
{
	*detail = (struct detail){
		.start_ns = filter_start_ns(density->filter),
		.end_ns = filter_end_ns(density->filter),
		.nr_slices = density->nr_slices,
		.max_slices = max_slices,
	};
	if (detail_is_full(detail)) {
		array_push(&detail->exact, { 0, U64_MAX });
		nr_incidents = 0;
	}
	for (size_t i = 0; i < nr_incidents; i++) {
		/* An incident's share goes to both sides of both of its ends. */
		size_t reach = max_slices / 2 / nr_incidents / 4 / density->stride;

		array_push(&detail->exact, window_around(density, incidents[i].start_ns, reach));
		array_push(&detail->exact, window_around(density, incidents[i].end_ns, reach));
	}
	merge_windows(detail);
}

void detail_free(struct detail *detail)
{
	array_free(&detail->exact);
}

u64 detail_cell_end(const struct detail *detail, u64 time_ns)
{
	u64 next_ns = U64_MAX;

	array_for_each(window, &detail->exact) {
		if (time_ns >= window->end_ns)
			continue;
		if (time_ns >= window->start_ns)
			return 0;
		next_ns = window->start_ns;
		break;
	}
	return min(next_ns,
		   time_ns - (time_ns - detail->start_ns) % detail->cell_ns + detail->cell_ns);
}
