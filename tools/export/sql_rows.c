// SPDX-License-Identifier: GPL-2.0-only
/* Collects from the model what the tables need. */
#include "export/sql_internal.h"

static struct rows *rows_of(struct observer *observer)
{
	return container_of(observer, struct rows, observer);
}

static struct span span_of(const struct task *task, u64 start_ns, u64 end_ns, u16 cpu)
{
	return (struct span){
		.start_ns = start_ns,
		.length_ns = end_ns - start_ns,
		.utid = !task ? NO_UTID : task->idle ? IDLE_UTID : task->utid,
		.waker_utid = NO_UTID,
		.cpu = cpu,
		.context = CONTEXT_UNKNOWN,
	};
}

static void on_slice(struct observer *observer, const struct slice *whole)
{
	struct rows *rows = rows_of(observer);
	struct slice slice = *whole;
	struct span span;

	if (!filter_slice(rows->filter, &slice))
		return;
	span = span_of(slice.task, slice.start_ns, slice.end_ns, slice.cpu);
	if (!slice.task) {
		array_push(&rows->gaps, span);
		return;
	}
	if (!filter_task(rows->filter, slice.task))
		return;
	span.status = TASK_RUNNING;
	span.state = slice.end_ns == whole->end_ns ? slice.end_state : STATE_UNKNOWN;
	span.prio = slice.prio;
	span.policy = slice.policy;
	if (rows->needs & NEED_SLICES)
		array_push(&rows->slices, span);
	if (rows->needs & NEED_STATES && !slice.task->idle)
		array_push(&rows->states, span);
}

static void note_waker(struct span *span, const struct wakeup *wakeup)
{
	bool interrupt = wakeup->context == CONTEXT_SOFTIRQ || wakeup->context == CONTEXT_HARDIRQ;

	span->context = wakeup->context;
	if (!interrupt && wakeup->current && !wakeup->current->idle)
		span->waker_utid = wakeup->current->utid;
}

static void on_wait(struct observer *observer, const struct wait *whole)
{
	struct rows *rows = rows_of(observer);
	struct wait wait = *whole;
	struct span span;

	if (!wait.known || !filter_task(rows->filter, wait.task) ||
	    !filter_wait(rows->filter, &wait))
		return;
	span = span_of(wait.task, wait.start_ns, wait.end_ns, wait.cpu);
	span.status = TASK_WAITING;
	span.state = wait.origin == WAIT_RUNNABLE ? wait.state : STATE_RUNNABLE;
	if (wait.wakeup)
		note_waker(&span, wait.wakeup);
	if (rows->needs & NEED_STATES)
		array_push(&rows->states, span);
	if (rows->needs & NEED_WAITS)
		array_push(&rows->waits, { span, wait_causes(observer->model, &wait), wait.origin,
					   wait.open });
}

static void on_sleep(struct observer *observer, const struct sleep *sleep)
{
	u64 start_ns = sleep->start_ns, end_ns = sleep->end_ns;
	struct rows *rows = rows_of(observer);
	const struct filter *filter = rows->filter;
	struct span span;

	if (!sleep->known || start_ns == end_ns || !filter_task(filter, sleep->task) ||
	    !filter_cpu(filter, sleep->cpu) || !filter_interval(filter, &start_ns, &end_ns))
		return;
	span = span_of(sleep->task, start_ns, end_ns, sleep->cpu);
	span.status = TASK_SLEEPING;
	span.state = sleep->state;
	array_push(&rows->states, span);
}

static void on_migration(struct observer *observer, struct task *task, u16 from, u16 to)
{
	struct rows *rows = rows_of(observer);
	const struct filter *filter = rows->filter;
	u64 now_ns = observer->model->now_ns;

	if (filter_task(filter, task) && filter_time(filter, now_ns) &&
	    (filter_cpu(filter, from) || filter_cpu(filter, to)))
		array_push(&rows->migrations, { now_ns, task->utid, from, to });
}

static void on_throttle(struct observer *observer, const struct throttle *throttle)
{
	u64 start_ns = throttle->start_ns, end_ns = observer->model->now_ns;
	struct rows *rows = rows_of(observer);

	if (filter_cpu(rows->filter, throttle->cpu) &&
	    filter_interval(rows->filter, &start_ns, &end_ns))
		array_push(&rows->throttles, { span_of(NULL, start_ns, end_ns, throttle->cpu),
					       throttle->cgroup->id });
}

static void on_event(struct observer *observer, const struct event *event,
		     const struct event_tasks *tasks)
{
	const struct model *model = observer->model;
	struct rows *rows = rows_of(observer);

	if (event->type == EVENT_COST && filter_time(rows->filter, model->now_ns))
		array_push(&rows->costs, { model->now_ns, model->cost });
}

/* For anything that begins with a span. An empty one comes before the one that follows it. */
static int compare_spans(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return compare_numbers(a->start_ns, b->start_ns) ?:
	       compare_numbers(!!a->length_ns, !!b->length_ns) ?:
	       compare_numbers(a->cpu, b->cpu) ?: compare_numbers(a->utid, b->utid);
}

static int compare_blame(const void *left, const void *right)
{
	const struct blame_row *a = left, *b = right;

	return compare_numbers(b->ns, a->ns) ?: compare_numbers(a->utid, b->utid) ?:
	       compare_numbers(a->blamed_utid, b->blamed_utid);
}

static void list_blame(struct rows *rows)
{
	model_for_each_task(task, rows->observer.model) {
		struct shares *blame = task_totals(&rows->totals, task)->blame;

		if (!blame)
			continue;
		shares_rank(blame);
		array_for_each(share, &blame->tasks)
			array_push(&rows->blame, { task->utid, share->task->utid, share->ns });
	}
}

static void on_end(struct observer *observer)
{
	struct rows *rows = rows_of(observer);

	if (rows->needs & NEED_BLAME)
		list_blame(rows);
	array_sort(&rows->slices, compare_spans);
	array_sort(&rows->states, compare_spans);
	array_sort(&rows->gaps, compare_spans);
	array_sort(&rows->waits, compare_spans);
	array_sort(&rows->throttles, compare_spans);
	array_sort(&rows->blame, compare_blame);
}

void rows_attach(struct rows *rows, const struct filter *filter, unsigned int needs)
{
	*rows = (struct rows){
		.observer = {
			.slice = needs & (NEED_SLICES | NEED_STATES | NEED_GAPS) ? on_slice : NULL,
			.wait = needs & (NEED_STATES | NEED_WAITS) ? on_wait : NULL,
			.sleep = needs & NEED_STATES ? on_sleep : NULL,
			.migration = needs & NEED_MIGRATIONS ? on_migration : NULL,
			.throttle = needs & NEED_THROTTLES ? on_throttle : NULL,
			.event = needs & NEED_COST ? on_event : NULL,
			.end = on_end,
			.needs_history = needs & NEED_WAITS,
		},
		.filter = filter,
		.needs = needs,
	};
	model_observe(filter->observer.model, &rows->observer);
	if (needs & (NEED_TOTALS | NEED_BLAME))
		totals_attach(&rows->totals, filter);
	rows->totals.with_blame = needs & NEED_BLAME;
}

void rows_free(struct rows *rows)
{
	totals_free(&rows->totals);
	array_free(&rows->slices);
	array_free(&rows->states);
	array_free(&rows->gaps);
	array_free(&rows->waits);
	array_free(&rows->migrations);
	array_free(&rows->throttles);
	array_free(&rows->costs);
	array_free(&rows->blame);
}
