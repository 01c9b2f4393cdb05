// SPDX-License-Identifier: GPL-2.0-only
/* Collects from the model what the tables need. */
#include "export/sql_internal.h"

static struct rows *rows_of(struct observer *observer)
{
	return container_of(observer, struct rows, observer);
}

#define add_row(rows, spool, type, ...) \
	(*(struct type *)spool_add(&(rows)->spools[spool]) = (struct type){ __VA_ARGS__ })

static u32 utid_of(const struct task *task)
{
	return !task ? NO_UTID : task->idle ? IDLE_UTID : task->utid;
}

/* An empty one comes before the one that follows it. */
static struct interval_row interval_of(const struct task *task, u64 start_ns, u64 end_ns, u16 cpu)
{
	return (struct interval_row){
		{ start_ns, (u64)(end_ns > start_ns) << 48 | (u64)cpu << 32 | utid_of(task) },
		end_ns - start_ns,
	};
}

static void on_slice(struct observer *observer, const struct slice *whole)
{
	struct rows *rows = rows_of(observer);
	struct interval_row interval;
	struct slice slice = *whole;

	if (!filter_slice(rows->filter, &slice))
		return;
	interval = interval_of(slice.task, slice.start_ns, slice.end_ns, slice.cpu);
	if (!slice.task) {
		add_row(rows, GAPS, interval_row, interval.key, interval.length_ns);
		return;
	}
	if (!filter_task(rows->filter, slice.task))
		return;
	if (rows->needs & NEED_SLICES)
		add_row(rows, SLICES, slice_row, interval, slice.prio,
			slice.end_ns == whole->end_ns ? slice.end_state : STATE_UNKNOWN,
			slice.policy);
	if (rows->needs & NEED_STATES && !slice.task->idle)
		add_row(rows, STATES, state_row, interval, NULL, NO_UTID, TASK_RUNNING,
			.context = CONTEXT_UNKNOWN);
}

/* As in Perfetto, it is whoever was running if the trace does not tell. */
static u32 waker_utid_of(const struct wakeup *wakeup)
{
	if (wakeup && wakeup->context == CONTEXT_UNKNOWN && !wakeup_by_interrupt(wakeup))
		return utid_of(wakeup->current);
	return utid_of(wakeup_waker(wakeup));
}

struct blamer {
	struct rows *rows;
	u64 waiter_utid;
};

/* The pairs of threads on a large machine are too many to be summed in memory. */
static void add_blame(void *context, const struct slice *part)
{
	struct blamer *blamer = context;

	add_row(blamer->rows, BLAME_PARTS, spool_key, blamer->waiter_utid << 32 | part->task->utid,
		part->end_ns - part->start_ns);
}

static void on_wait(struct observer *observer, const struct wait *whole)
{
	struct rows *rows = rows_of(observer);
	struct wait wait = *whole;
	struct state_row state;

	if (!wait.known || !filter_task(rows->filter, wait.task) ||
	    !filter_wait(rows->filter, &wait))
		return;
	state = (struct state_row){
		.interval = interval_of(wait.task, wait.start_ns, wait.end_ns, wait.cpu),
		.waker_utid = waker_utid_of(wait.wakeup),
		.status = TASK_WAITING,
		.state = wait.origin == WAIT_RUNNABLE ? wait.state : STATE_RUNNABLE,
		.context = wait.wakeup ? wait.wakeup->context : CONTEXT_UNKNOWN,
		.starts_at_wakeup = wait.wakeup && wait.wakeup->time_ns == wait.start_ns,
	};
	if (rows->needs & NEED_STATES)
		*(struct state_row *)spool_add(&rows->spools[STATES]) = state;
	if (rows->needs & NEED_WAITS)
		add_row(rows, WAITS, wait_row, state, wait_causes(observer->model, &wait),
			wait.origin, wait.open);
	if (rows->needs & NEED_BLAME)
		wait_blame(observer->model, &wait, add_blame,
			   &(struct blamer){ rows, wait.task->utid });
}

static void on_sleep(struct observer *observer, const struct sleep *sleep)
{
	u64 start_ns = sleep->start_ns, end_ns = sleep->end_ns;
	struct rows *rows = rows_of(observer);
	const struct filter *filter = rows->filter;

	if (!sleep->known || start_ns == end_ns || !filter_task(filter, sleep->task) ||
	    !filter_cpu(filter, sleep->cpu) || !filter_interval(filter, &start_ns, &end_ns))
		return;
	add_row(rows, STATES, state_row, interval_of(sleep->task, start_ns, end_ns, sleep->cpu),
		sleep->task->sleep.site, NO_UTID, TASK_SLEEPING, sleep->state, CONTEXT_UNKNOWN);
}

static void on_segment(struct observer *observer, const struct segment *segment)
{
	struct rows *rows = rows_of(observer);
	u64 start_ns = max(segment->start_ns, rows->filter->from_ns);
	u64 ns = filter_segment_ns(rows->filter, segment, 0);
	bool asleep = reason_info[segment->reason].status == TASK_SLEEPING;

	if (!ns || !filter_task(rows->filter, segment->task) ||
	    (!segment->task->seen && !segment->task->idle))
		return;
	add_row(rows, SEGMENTS, segment_row,
		interval_of(segment->task, start_ns, start_ns + ns, segment->cpu), segment->site,
		segment->cgroup ? segment->cgroup->id : segment->object_id,
		utid_of(asleep ? wakeup_waker(segment->wakeup) : segment->culprit), segment->reason,
		segment->cgroup);
}

static void on_migration(struct observer *observer, struct task *task, u16 from, u16 to)
{
	struct rows *rows = rows_of(observer);
	const struct filter *filter = rows->filter;
	u64 now_ns = observer->model->now_ns;

	if (filter_task(filter, task) && filter_time(filter, now_ns) &&
	    (filter_cpu(filter, from) || filter_cpu(filter, to)))
		add_row(rows, MIGRATIONS, migration_row, { now_ns }, task->utid, from, to);
}

static void on_throttle(struct observer *observer, const struct throttle *throttle)
{
	u64 start_ns = throttle->start_ns, end_ns = observer->model->now_ns;
	struct rows *rows = rows_of(observer);

	if (filter_cpu(rows->filter, throttle->cpu) &&
	    filter_interval(rows->filter, &start_ns, &end_ns))
		add_row(rows, THROTTLES, throttle_row,
			interval_of(NULL, start_ns, end_ns, throttle->cpu), throttle->cgroup->id);
}

static void on_event(struct observer *observer, const struct event *event,
		     const struct event_tasks *tasks)
{
	const struct model *model = observer->model;
	struct rows *rows = rows_of(observer);

	if (event->type == EVENT_COST && filter_time(rows->filter, model->now_ns))
		array_push(&rows->costs, { model->now_ns, model->cost });
}

void rows_sum_blame(struct rows *rows)
{
	struct spool *parts = &rows->spools[BLAME_PARTS];

	for (const struct spool_key *part = spool_next(parts); part;) {
		u64 utids = part->first, ns = 0;

		for (; part && part->first == utids; part = spool_next(parts))
			ns += part->second;
		add_row(rows, BLAME, spool_key, ~ns, utids);
	}
}

void rows_attach(struct rows *rows, const struct filter *filter, unsigned int needs)
{
	*rows = (struct rows){
		.observer = {
			.slice = needs & (NEED_SLICES | NEED_STATES | NEED_GAPS) ? on_slice : NULL,
			.wait = needs & (NEED_STATES | NEED_WAITS | NEED_BLAME) ? on_wait : NULL,
			.sleep = needs & NEED_STATES ? on_sleep : NULL,
			.migration = needs & NEED_MIGRATIONS ? on_migration : NULL,
			.throttle = needs & NEED_THROTTLES ? on_throttle : NULL,
			.event = needs & NEED_COST ? on_event : NULL,
			.segment = needs & NEED_SEGMENTS ? on_segment : NULL,
			.needs_history = needs & (NEED_WAITS | NEED_BLAME),
		},
		.filter = filter,
		.needs = needs,
		.spools = {
			[SLICES] = { sizeof(struct slice_row) },
			[STATES] = { sizeof(struct state_row) },
			[GAPS] = { sizeof(struct interval_row) },
			[WAITS] = { sizeof(struct wait_row) },
			[SEGMENTS] = { sizeof(struct segment_row) },
			[MIGRATIONS] = { sizeof(struct migration_row) },
			[THROTTLES] = { sizeof(struct throttle_row) },
			[BLAME_PARTS] = { sizeof(struct spool_key) },
			[BLAME] = { sizeof(struct spool_key) },
		},
	};
	model_observe(filter->observer.model, &rows->observer);
	if (needs & NEED_TOTALS)
		totals_attach(&rows->totals, filter);
}

void rows_free(struct rows *rows)
{
	totals_free(&rows->totals);
	for (int i = 0; i < NR_SPOOLS; i++)
		spool_free(&rows->spools[i]);
	array_free(&rows->costs);
}
