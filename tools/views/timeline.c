// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/delay.h"
#include "output/table.h"
#include "views/timeline.h"

/* What a row does not have is null. */
struct row {
	const char *event;
	u64 time_ns;
	u16 cpu;
	const struct task *task;
	const struct slice *slice;
	const struct lead_up *lead_up;	/* for a slice of a thread */
	const struct wakeup *wakeup;
	u16 target_cpu;
	bool has_priority;
	u8 policy;
	s16 prio;
};

static const struct column text_columns[] = {
	{ NULL, "time", COLUMN_SECONDS, 10 },
	{ NULL, "cpu", COLUMN_NUMBER },
	{ NULL, "tid", COLUMN_NUMBER, 7 },
	{ NULL, "name", COLUMN_TEXT, TASK_NAME_SIZE - 1 },
	{ NULL, "event", COLUMN_TEXT, 9 },
	{ NULL, "waited", COLUMN_DURATION, 7 },
	{ NULL, "length", COLUMN_DURATION, 7 },
	{ NULL, "detail" },
}, data_columns[] = {
	{ "time_ns" }, { "cpu" }, { "utid" }, { "tid" }, { "name" }, { "event" }, { "start_ns" },
	{ "wait_ns" }, { "duration_ns" }, { "end_state" }, { "reason" }, { "policy" },
	{ "priority" }, { "target_cpu" }, { "context" }, { "waker_utid" }, { "waker_tid" },
	{ "time" }, { "sleep_call" },
};

/* Each task's data: its time since its last slice ended. */
struct lead_up {
	u64 wait_ns, wait_end_ns;
	const char *sleep_call;
	bool waited;			/* for a known time */
	u8 sleep_reason;		/* that @sleep_call is for */
	u8 nr;				/* of these two, in the order in which they first came */
	u8 reasons[NR_REASONS];
	struct named_number numbers[NR_REASONS];
};

/* Not before the first row, so that a trace that cannot be used prints nothing. */
static struct table *get_table(struct timeline *timeline)
{
	bool text = timeline->out->format == OUTPUT_TEXT;

	if (!timeline->table)
		timeline->table = table_open(
			timeline->out, NULL, text ? text_columns : data_columns,
			text ? ARRAY_SIZE(text_columns) : ARRAY_SIZE(data_columns), TABLE_STREAM);
	return timeline->table;
}

static void put_or_blank(struct table *table, bool present, u64 value)
{
	if (present)
		table_u64(table, value);
	else
		table_text(table, "");
}

static void put_text(struct table *table, struct timeline *timeline, const struct row *row)
{
	const struct slice *slice = row->slice;
	bool waited = row->lead_up && row->lead_up->waited;

	table_u64(table, row->time_ns - timeline->observer.model->start_ns);
	put_or_blank(table, row->cpu != CPU_UNKNOWN, row->cpu);
	put_or_blank(table, row->task, row->task ? row->task->tid : 0);
	table_text(table, row->task ? task_name(row->task) : "");
	table_text(table, row->event);
	put_or_blank(table, waited, waited ? row->lead_up->wait_ns : 0);
	put_or_blank(table, slice, slice ? slice->end_ns - slice->start_ns : 0);
	table_text(table, strbuf_text(&timeline->detail));
	strbuf_clear(&timeline->detail);
}

static void put_data(struct table *table, const struct row *row)
{
	const struct task *task = row->task, *waker = wakeup_waker(row->wakeup);
	const struct lead_up *lead_up = row->lead_up;
	const struct slice *slice = row->slice;
	bool ended = slice && slice->end_state != STATE_UNKNOWN;

	table_u64(table, row->time_ns);
	table_u64_if(table, row->cpu != CPU_UNKNOWN, row->cpu);
	table_u64_if(table, task, task ? task->utid : 0);
	table_u64_if(table, task, task ? task->tid : 0);
	table_text(table, task ? task_name(task) : NULL);
	table_text(table, row->event);
	table_u64_if(table, slice, slice ? slice->start_ns : 0);
	table_u64_if(table, lead_up && lead_up->waited, lead_up ? lead_up->wait_ns : 0);
	table_u64_if(table, slice, slice ? slice->end_ns - slice->start_ns : 0);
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
	if (lead_up)
		table_numbers(table, lead_up->numbers, lead_up->nr);
	else
		table_null(table);
	table_text(table, lead_up ? lead_up->sleep_call : NULL);
}

static void print_row(struct timeline *timeline, const struct row *row)
{
	if (timeline->out->format == OUTPUT_TEXT)
		put_text(get_table(timeline), timeline, row);
	else
		put_data(get_table(timeline), row);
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
	struct lead_up *lead_up = task_data(observer, wait->task);

	lead_up->wait_ns = wait->end_ns - wait->start_ns;
	lead_up->wait_end_ns = wait->end_ns;
	lead_up->waited = wait->known;
}

static void on_segment(struct observer *observer, const struct segment *segment)
{
	struct lead_up *lead_up = task_data(observer, segment->task);
	u64 ns = filter_segment_ns(timeline_of(observer)->filter, segment, 0);
	size_t i = 0;

	if (!ns)
		return;
	while (i < lead_up->nr && lead_up->reasons[i] != segment->reason)
		i++;
	if (i == lead_up->nr) {
		lead_up->reasons[lead_up->nr++] = segment->reason;
		lead_up->numbers[i] = (struct named_number){ reason_info[segment->reason].key };
	}
	lead_up->numbers[i].value += ns;
	if (segment->site && !lead_up->sleep_call) {
		lead_up->sleep_call = segment->site->call;
		lead_up->sleep_reason = segment->reason;
	}
}

/* Adds each of its strings to the row's detail, which only text has. */
#define say(timeline, ...) do {						\
	if ((timeline)->out->format == OUTPUT_TEXT)			\
		strbuf_strings(&(timeline)->detail, __VA_ARGS__);	\
} while (0)

/* Most slices have the priority of the one before. */
static const char *priority_of(struct timeline *timeline, const struct slice *slice)
{
	typeof(timeline->priority) *last = &timeline->priority;

	if (!last->text || last->policy != slice->policy || last->prio != slice->prio) {
		last->policy = slice->policy;
		last->prio = slice->prio;
		last->text = format_priority(last->buffer, slice->policy, slice->prio);
	}
	return last->text;
}

static void describe_slice(struct timeline *timeline, const struct slice *slice,
			   const struct lead_up *lead_up)
{
	const char *priority = slice->task->idle ? NULL : priority_of(timeline, slice);
	const char *end = state_info[slice->end_state].word, *separator = "; ";

	if (slice->end_state == STATE_UNKNOWN)
		end = slice->open ? "still running" : "end not known";
	if (!slice->task->idle)
		say(timeline, priority ?: "", priority ? ", " : "", end);
	else
		separator = "";
	for (size_t i = 0; i < lead_up->nr; i++) {
		enum reason reason = lead_up->reasons[i];
		bool has_call = lead_up->sleep_call && lead_up->sleep_reason == reason;

		if (reason_is_plain(reason) && !has_call)
			continue;
		say(timeline, separator, reason_info[reason].label, " ",
		    duration_text(lead_up->numbers[i].value));
		if (has_call)
			say(timeline, " in ", lead_up->sleep_call);
		separator = ", ";
	}
}

static void print_slice(struct timeline *timeline, struct slice slice, struct lead_up *lead_up)
{
	struct row row;

	if (lead_up && lead_up->wait_end_ns != slice.start_ns)
		lead_up->waited = false;
	if (!filter_slice(timeline->filter, &slice))
		return;
	row = (struct row){
		slice.task ? "slice" : "gap", slice.end_ns, slice.cpu, slice.task, &slice, lead_up,
		.target_cpu = CPU_UNKNOWN,
		.has_priority = slice.task,
		.policy = slice.policy,
		.prio = slice.prio,
	};
	if (!slice.task)
		say(timeline, "what ran is not known");
	else if (timeline->out->format == OUTPUT_TEXT)
		describe_slice(timeline, &slice, lead_up);
	print_row(timeline, &row);
}

static void on_slice(struct observer *observer, const struct slice *slice)
{
	struct timeline *timeline = timeline_of(observer);
	struct lead_up *lead_up;

	if (!slice->task) {
		if (!timeline->filter->by_task)
			print_slice(timeline, *slice, NULL);
		return;
	}
	lead_up = task_data(observer, slice->task);
	if (filter_task(timeline->filter, slice->task) &&
	    (timeline->with_idle || !slice->task->idle))
		print_slice(timeline, *slice, lead_up);
	lead_up->nr = 0;
	lead_up->sleep_call = NULL;
}

static void on_wakeup(struct observer *observer, struct task *task, const struct wakeup *wakeup,
		      const struct event *event)
{
	const struct task *waker = wakeup_waker(wakeup), *current = wakeup->current;
	struct timeline *timeline = timeline_of(observer);
	struct row row;

	if (!begin_row(observer, &row, "wakeup", task, event->cpu, event->target_cpu))
		return;
	row.wakeup = wakeup;
	if (waker || (wakeup->context == CONTEXT_UNKNOWN && current && !current->idle))
		say(timeline, event->type == EVENT_WAKEUP_NEW ? "new, " : "",
		    waker ? "by " : "during ", task_name(current) ?: "?", " (",
		    number_text(current->tid), ")");
	else if (wakeup->context == CONTEXT_SOFTIRQ || wakeup->context == CONTEXT_HARDIRQ)
		say(timeline, "by a ", context_name(wakeup->context));
	print_row(timeline, &row);
}

static void on_migration(struct observer *observer, struct task *task, u16 from, u16 to)
{
	struct row row;

	if (!begin_row(observer, &row, "migration", task, from, to))
		return;
	say(timeline_of(observer), "to CPU ", number_text(to));
	print_row(timeline_of(observer), &row);
}

static void on_change(struct observer *observer, struct task *task, unsigned int changed,
		      const struct task *before)
{
	bool inherits = task->asked.normal_prio != PRIO_UNKNOWN &&
			task->prio < task->asked.normal_prio;
	struct timeline *timeline = timeline_of(observer);
	struct row row;

	/* Learning a priority or a policy for the first time is no news. */
	if (before->prio == PRIO_UNKNOWN ||
	    (task->prio == before->prio &&
	     (task->policy == before->policy || before->policy == POLICY_UNKNOWN)) ||
	    !begin_row(observer, &row, "priority", task, task->cpu, CPU_UNKNOWN))
		return;
	row.has_priority = true;
	row.policy = task->policy;
	row.prio = task->prio;
	say(timeline, priority_text(before->policy, before->prio), " -> ",
	    priority_text(task->policy, task->prio), inherits ? ", lent" : "");
	if (inherits && task->asked.donor_tid != TID_UNKNOWN)
		say(timeline, " by ", number_text(task->asked.donor_tid));
	print_row(timeline, &row);
}

void timeline_attach(struct timeline *timeline, const struct filter *filter, struct output *out,
		     bool with_idle)
{
	*timeline = (struct timeline){
		.observer = {
			.segment = on_segment,
			.slice = on_slice,
			.wait = on_wait,
			.wakeup = on_wakeup,
			.migration = on_migration,
			.change = on_change,
			.task_data_size = sizeof(struct lead_up),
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
	strbuf_free(&timeline->detail);
}
