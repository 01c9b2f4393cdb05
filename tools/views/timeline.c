// SPDX-License-Identifier: GPL-2.0-only
#include "base/units.h"
#include "output/table.h"
#include "views/timeline.h"

#define DETAIL_SIZE	128

/* What a row does not have is null. */
struct row {
	const char *event;
	u64 time_ns;
	u16 cpu;
	const struct task *task;
	const struct slice *slice;
	const struct last_wait *wait;
	const struct wakeup *wakeup;
	u16 target_cpu;
	bool has_priority;
	u8 policy;
	s16 prio;
	char detail[DETAIL_SIZE];
};

static const struct column columns[] = {
	{ NULL, "time", COLUMN_SECONDS, 10 },
	{ "time_ns" },
	{ "cpu", "cpu", COLUMN_NUMBER },
	{ "utid" },
	{ "tid", "tid", COLUMN_NUMBER, 7 },
	{ "name", "name", COLUMN_TEXT, TASK_NAME_SIZE - 1 },
	{ "event", "event", COLUMN_TEXT, 9 },
	{ "start_ns" },
	{ "wait_ns", "waited", COLUMN_DURATION, 7 },
	{ "duration_ns", "length", COLUMN_DURATION, 7 },
	{ "end_state" },
	{ "reason" },
	{ "policy" },
	{ "priority" },
	{ "target_cpu" },
	{ "context" },
	{ "waker_utid" },
	{ "waker_tid" },
	{ NULL, "detail" },
};

/* Each task's data: the wait before its present slice. */
struct last_wait {
	u64 ns, end_ns;
	bool known;
};

/* Not before the first row, so that a trace that cannot be used prints nothing. */
static struct table *get_table(struct timeline *timeline)
{
	if (!timeline->table)
		timeline->table = table_open(timeline->out, NULL, columns,
					     ARRAY_SIZE(columns), TABLE_STREAM);
	return timeline->table;
}

/* In text, a cell that does not apply is blank. */
static void put_optional(struct timeline *timeline, bool present, u64 value)
{
	if (!present && timeline->out->format == OUTPUT_TEXT)
		table_text(timeline->table, "");
	else
		table_u64_if(timeline->table, present, value);
}

static void print_row(struct timeline *timeline, const struct row *row)
{
	const struct task *task = row->task, *waker = wakeup_waker(row->wakeup);
	const struct slice *slice = row->slice;
	bool ended = slice && slice->end_state != STATE_UNKNOWN;
	struct table *table = get_table(timeline);

	table_u64(table, row->time_ns - timeline->observer.model->start_ns);
	table_u64(table, row->time_ns);
	put_optional(timeline, row->cpu != CPU_UNKNOWN, row->cpu);
	put_optional(timeline, task, task ? task->utid : 0);
	put_optional(timeline, task, task ? task->tid : 0);
	table_text(table, task				       ? task_name(task) :
			  timeline->out->format == OUTPUT_TEXT ? "" :
								 NULL);
	table_text(table, row->event);
	put_optional(timeline, slice, slice ? slice->start_ns : 0);
	put_optional(timeline, row->wait, row->wait ? row->wait->ns : 0);
	put_optional(timeline, slice, slice ? slice->end_ns - slice->start_ns : 0);
	table_text(table, ended ? state_info[slice->end_state].letters : NULL);
	table_text(table, ended ? state_info[slice->end_state].word : NULL);
	table_text(table, row->has_priority ? policy_name(row->policy) : NULL);
	if (row->has_priority && row->prio != PRIO_UNKNOWN)
		table_s64(table, row->prio);
	else
		table_null(table);
	table_u64_if(table, row->target_cpu != CPU_UNKNOWN, row->target_cpu);
	table_text(table, row->wakeup ? context_name(row->wakeup->context) : NULL);
	table_u64_if(table, waker, waker ? waker->utid : 0);
	table_u64_if(table, waker, waker ? waker->tid : 0);
	table_text(table, row->detail);
}

static struct timeline *timeline_of(struct observer *observer)
{
	return container_of(observer, struct timeline, observer);
}

/* Starts a row for something that happens now. Returns false if the filter leaves it out. */
static bool begin_row(struct observer *observer, struct row *row, const char *event,
		      const struct task *task, u16 cpu, u16 target_cpu)
{
	const struct filter *filter = timeline_of(observer)->filter;

	*row = (struct row){ event, observer->model->now_ns, cpu, task, .target_cpu = target_cpu };
	return filter_task(filter, task) && filter_time(filter, row->time_ns) &&
	       (filter_cpu(filter, cpu) || filter_cpu(filter, target_cpu));
}

static void on_wait(struct observer *observer, const struct wait *wait)
{
	struct last_wait *last = task_data(observer, wait->task);

	*last = (struct last_wait){ wait->end_ns - wait->start_ns, wait->end_ns, wait->known };
}

static void describe_slice(struct observer *observer, struct row *row, const struct slice *slice)
{
	const struct last_wait *last = task_data(observer, slice->task);
	const char *priority = priority_text(slice->policy, slice->prio);
	const char *end = state_info[slice->end_state].word;

	row->event = "slice";
	if (last->known && last->end_ns == slice->start_ns)
		row->wait = last;
	row->has_priority = true;
	row->policy = slice->policy;
	row->prio = slice->prio;
	if (slice->end_state == STATE_UNKNOWN)
		end = slice->open ? "still running" : "end not known";
	if (!slice->task->idle)
		snprintf(row->detail, DETAIL_SIZE, "%s%s%s", priority ?: "", priority ? ", " : "",
			 end);
}

static void on_slice(struct observer *observer, const struct slice *slice)
{
	struct timeline *timeline = timeline_of(observer);
	const struct filter *filter = timeline->filter;
	struct slice clipped = *slice;
	struct row row;

	if (slice->task ? !filter_task(filter, slice->task) : filter->by_task)
		return;
	if ((slice->task && slice->task->idle && !timeline->with_idle) ||
	    !filter_slice(filter, &clipped))
		return;
	row = (struct row){ "gap", clipped.end_ns, slice->cpu, slice->task, &clipped,
			    .target_cpu = CPU_UNKNOWN };
	if (slice->task)
		describe_slice(observer, &row, slice);
	else
		strcpy(row.detail, "what ran is not known");
	print_row(timeline, &row);
}

static void on_wakeup(struct observer *observer, struct task *task, const struct wakeup *wakeup,
		      const struct event *event)
{
	const struct task *waker = wakeup_waker(wakeup), *current = wakeup->current;
	const char *news = event->type == EVENT_WAKEUP_NEW ? "new, " : "";
	struct row row;

	if (!begin_row(observer, &row, "wakeup", task, event->cpu, event->target_cpu))
		return;
	row.wakeup = wakeup;
	if (waker || (wakeup->context == CONTEXT_UNKNOWN && current && !current->idle))
		snprintf(row.detail, DETAIL_SIZE, "%s%s %s (%u)", news, waker ? "by" : "during",
			 task_name(current) ?: "?", current->tid);
	else if (wakeup->context == CONTEXT_SOFTIRQ || wakeup->context == CONTEXT_HARDIRQ)
		snprintf(row.detail, DETAIL_SIZE, "by a %s", context_name(wakeup->context));
	print_row(timeline_of(observer), &row);
}

static void on_migration(struct observer *observer, struct task *task, u16 from, u16 to)
{
	struct row row;

	if (!begin_row(observer, &row, "migration", task, from, to))
		return;
	snprintf(row.detail, DETAIL_SIZE, "to CPU %u", to);
	print_row(timeline_of(observer), &row);
}

static void on_change(struct observer *observer, struct task *task, unsigned int changed,
		      const struct task *before)
{
	bool inherits = task->asked.normal_prio != PRIO_UNKNOWN &&
			task->prio < task->asked.normal_prio;
	struct row row;
	int length;

	/* Learning a priority or a policy for the first time is no news. */
	if (before->prio == PRIO_UNKNOWN ||
	    (task->prio == before->prio &&
	     (task->policy == before->policy || before->policy == POLICY_UNKNOWN)) ||
	    !begin_row(observer, &row, "priority", task, task->cpu, CPU_UNKNOWN))
		return;
	row.has_priority = true;
	row.policy = task->policy;
	row.prio = task->prio;
	length = snprintf(row.detail, DETAIL_SIZE, "%s -> %s%s",
			  priority_text(before->policy, before->prio),
			  priority_text(task->policy, task->prio), inherits ? ", lent" : "");
	if (inherits && task->asked.donor_tid != TID_UNKNOWN)
		snprintf(row.detail + length, DETAIL_SIZE - length, " by %u",
			 task->asked.donor_tid);
	print_row(timeline_of(observer), &row);
}

void timeline_attach(struct timeline *timeline, const struct filter *filter, struct output *out,
		     bool with_idle)
{
	*timeline = (struct timeline){
		.observer = {
			.slice = on_slice,
			.wait = on_wait,
			.wakeup = on_wakeup,
			.migration = on_migration,
			.change = on_change,
			.task_data_size = sizeof(struct last_wait),
		},
		.filter = filter,
		.out = out,
		.with_idle = with_idle,
	};
	model_observe(filter->observer.model, &timeline->observer);
}

void timeline_close(struct timeline *timeline, bool failed)
{
	if (!failed || timeline->table)
		table_close(get_table(timeline));
}
