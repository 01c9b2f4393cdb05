// SPDX-License-Identifier: GPL-2.0-only
/* The order of top's rows. */
#include "views/top/top.h"

const char *const top_sort_names[] = { "tid", "name", "run", "wait", "waits", "p99", "max", NULL };

struct order {
	const struct top_view *view;
	enum grouping by;
};

u32 top_row_number(const struct interval_task *task, enum grouping by)
{
	return by == BY_THREAD ? task->tid : by == BY_PROCESS ? task->pid : task->nr_threads;
}

const char *top_row_name(const struct interval_task *task, enum grouping by)
{
	return by == BY_CGROUP && task->cgroup ? task->cgroup->text : task->name;
}

static u64 figure(const struct interval_task *task, const struct order *order)
{
	const u64 figures[NR_SORTS] = {
		top_row_number(task, order->by), 0, task->run_ns, task->wait_ns, task->waits,
		task->wait_p99_ns, task->wait_max_ns,
	};

	return figures[order->view->sort];
}

static int compare_tasks(const void *left, const void *right, void *context)
{
	const struct interval_task *a = left, *b = right;
	const struct order *order = context;
	int result = compare_numbers(figure(b, order), figure(a, order));

	if (order->view->sort == SORT_NAME)
		result = strcasecmp(top_row_name(a, order->by), top_row_name(b, order->by));
	else if (order->view->sort == SORT_TID)
		result = -result;
	return (order->view->reverse ? -result : result) ?: compare_numbers(a->tid, b->tid);
}

void top_sort_tasks(struct interval *interval, const struct top_view *view)
{
	if (interval->tasks.nr)
		qsort_r(interval->tasks.items, interval->tasks.nr, sizeof(struct interval_task),
			compare_tasks, &(struct order){ view, interval->by });
}

static int compare_reasons(const void *left, const void *right, void *context)
{
	const struct times *time = context;
	const u8 *a = left, *b = right;

	return compare_numbers(time->ns[*b], time->ns[*a]) ?: compare_numbers(*a, *b);
}

void top_rank_reasons(const struct times *time, u8 ranked[NR_REASONS])
{
	for_each_reason(reason)
		ranked[reason] = reason;
	qsort_r(ranked, NR_REASONS, sizeof(*ranked), compare_reasons, (void *)time);
}
