// SPDX-License-Identifier: GPL-2.0-only
/* The order of top's rows. */
#include "cli/top/top.h"

const char *const top_sort_names[] = { "tid", "name", "run", "wait", "waits", "p99", "max", NULL };

static u64 figure(const struct interval_task *task, enum top_sort column)
{
	const u64 figures[NR_SORTS] = {
		task->tid, 0, task->run_ns, task->wait_ns, task->waits, task->wait_p99_ns,
		task->wait_max_ns,
	};

	return figures[column];
}

static int compare_tasks(const void *left, const void *right, void *context)
{
	const struct interval_task *a = left, *b = right;
	const struct top_view *view = context;
	int order = compare_numbers(figure(b, view->sort), figure(a, view->sort));

	if (view->sort == SORT_NAME)
		order = strcasecmp(a->name, b->name);
	else if (view->sort == SORT_TID)
		order = -order;
	return (view->reverse ? -order : order) ?: compare_numbers(a->tid, b->tid);
}

void top_sort_tasks(struct interval *interval, const struct top_view *view)
{
	if (interval->tasks.nr)
		qsort_r(interval->tasks.items, interval->tasks.nr, sizeof(struct interval_task),
			compare_tasks, (void *)view);
}
