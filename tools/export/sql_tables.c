// SPDX-License-Identifier: GPL-2.0-only
/* The schema, and the cells of each table. */
#include "export/sql_internal.h"

static const struct model *model_of(const struct rows *rows)
{
	return rows->observer.model;
}

static bool trace_has(const struct rows *rows, u32 fact)
{
	return model_of(rows)->info->has & fact;
}

static void put_place(struct inserter *to, const struct span *span, bool with_cpu)
{
	put_number(to, span->start_ns);
	put_number(to, span->length_ns);
	put_number_if(to, with_cpu, span->cpu);
}

static void put_waker(struct inserter *to, const struct span *span)
{
	put_number_if(to, span->waker_utid != NO_UTID, span->waker_utid);
	put_number_if(to, span->context != CONTEXT_UNKNOWN, span->context != CONTEXT_TASK);
}

static void fill_sched(struct inserter *to, const struct rows *rows)
{
	array_for_each(span, &rows->slices) {
		const struct state_info *state = &state_info[span->state];
		bool ended = span->state != STATE_UNKNOWN;

		put_place(to, span, true);
		put_number(to, span->utid);
		put_word(to, ended ? state->letters : NULL);
		put_number_if(to, span->prio != PRIO_UNKNOWN, span->prio);
		put_word(to, policy_name(span->policy));
		put_word(to, ended && span->utid != IDLE_UTID ? state->word : NULL);
	}
}

static void fill_thread_state(struct inserter *to, const struct rows *rows)
{
	bool has_io_wait = trace_has(rows, TRACE_HAS_IO_WAIT);

	array_for_each(span, &rows->states) {
		bool running = span->status == TASK_RUNNING;
		bool blocked = !running && state_info[span->state].kind == SWITCH_BLOCKED;

		put_place(to, span, running);
		put_number(to, span->utid);
		put_word(to, running ? "Running" : state_info[span->state].letters);
		put_number_if(to, blocked && has_io_wait, span->state == STATE_IO_WAIT);
		put_waker(to, span);
	}
}

static void put_idle_thread(struct inserter *to, const struct rows *rows)
{
	put_number(to, IDLE_UTID);
	put_number(to, TID_IDLE);
	put_word(to, "swapper");
	put_number(to, 0);
	put_null(to);
	put_null(to);
	put_number(to, true);
	put_number(to, true);
	put_null(to);
	put_number(to, !rows->filter->by_task);
}

static void fill_thread(struct inserter *to, const struct rows *rows)
{
	put_idle_thread(to, rows);
	model_for_each_task(task, model_of(rows)) {
		const struct process *process = task->process;

		if (task->idle)
			continue;
		put_number(to, task->utid);
		put_number(to, task->tid);
		put_name(to, task_name(task));
		put_number_if(to, process, process ? process->upid : 0);
		put_number_if(to, task->forked, task->first_ns);
		put_number_if(to, task->status == TASK_DEAD, task->since_ns);
		put_number_if(to, process, process && process->pid == task->tid);
		put_number(to, false);
		put_number_if(to, task->cgroup, task->cgroup ? task->cgroup->id : 0);
		put_number(to, filter_lists(rows->filter, task));
	}
}

static void fill_process(struct inserter *to, const struct rows *rows)
{
	put_number(to, 0);
	put_number(to, TID_IDLE);
	put_null(to);
	array_for_each(slot, &model_of(rows)->processes) {
		const struct process *process = *slot;

		put_number(to, process->upid);
		put_number(to, process->pid);
		put_name(to, process->leader ? task_name(process->leader) : NULL);
	}
}

static void put_stat(struct inserter *to, const char *name, bool known, u64 value)
{
	put_word(to, name);
	put_number_if(to, known, min(value, (u64)INT64_MAX));
}

static void fill_stats(struct inserter *to, const struct rows *rows)
{
	const struct model *model = model_of(rows);
	const struct trace_info *info = model->info;
	bool has_cost = trace_has(rows, TRACE_HAS_COST);
	u64 unknown_waits = 0;

	model_for_each_task(task, model) {
		if (filter_lists(rows->filter, task))
			unknown_waits += task_totals(&rows->totals, task)->unknown_waits;
	}
	put_stat(to, "duration_ns", true,
		 filter_end_ns(rows->filter) - filter_start_ns(rows->filter));
	put_stat(to, "events", true, rows->totals.events);
	put_stat(to, "switches", true, rows->totals.switches);
	put_stat(to, "lost", true, model->lost);
	put_stat(to, "gaps", true, model->gaps);
	put_stat(to, "out_of_order", true, model->out_of_order);
	put_stat(to, "mismatched_switches", true, model->mismatched_switches);
	put_stat(to, "skipped_lines", true, info->skipped_lines);
	put_stat(to, "unknown_waits", true, unknown_waits);
	put_stat(to, "incomplete", true, info->incomplete);
	put_stat(to, "probe_ns", has_cost, max(info->cost.probe_ns, model->cost.probe_ns));
	put_stat(to, "reader_ns", has_cost, max(info->cost.reader_ns, model->cost.reader_ns));
}

static void fill_trace_bounds(struct inserter *to, const struct rows *rows)
{
	put_number(to, filter_start_ns(rows->filter));
	put_number(to, filter_end_ns(rows->filter));
}

static const char *origin_of(const struct wait_row *wait)
{
	if (wait->origin == WAIT_RUNNABLE)
		return state_info[wait->span.state].word;
	return wait->origin == WAIT_NEW ? "new" : "woken";
}

static void fill_waits(struct inserter *to, const struct rows *rows)
{
	u32 has = model_of(rows)->info->has;

	array_for_each(wait, &rows->waits) {
		put_place(to, &wait->span, true);
		put_number(to, wait->span.utid);
		put_word(to, origin_of(wait));
		put_waker(to, &wait->span);
		put_number(to, wait->open);
		for (int cause = 0; cause < NR_CAUSES; cause++)
			put_number_if(to, cause_is_shown(cause, has, wait->causes.ns[cause]),
				      wait->causes.ns[cause]);
	}
}

static void fill_blame(struct inserter *to, const struct rows *rows)
{
	array_for_each(row, &rows->blame) {
		put_number(to, row->utid);
		put_number(to, row->blamed_utid);
		put_number(to, row->ns);
	}
}

static void fill_migrations(struct inserter *to, const struct rows *rows)
{
	array_for_each(row, &rows->migrations) {
		put_number(to, row->time_ns);
		put_number(to, row->utid);
		put_number_if(to, row->from != CPU_UNKNOWN, row->from);
		put_number(to, row->to);
	}
}

static void fill_cgroups(struct inserter *to, const struct rows *rows)
{
	map_for_each(entry, &model_of(rows)->cgroups) {
		const struct cgroup *cgroup = entry->value;

		put_number(to, cgroup->id);
		put_name(to, cgroup->path);
		put_number_if(to, cgroup->parent, cgroup->parent ? cgroup->parent->id : 0);
		put_number_if(to, cgroup->quota_us, cgroup->quota_us);
		put_number_if(to, cgroup->period_us, cgroup->period_us);
		put_number_if(to, cgroup->weight, cgroup->weight);
	}
}

static void fill_throttles(struct inserter *to, const struct rows *rows)
{
	array_for_each(row, &rows->throttles) {
		put_place(to, &row->span, true);
		put_number(to, row->cgroup_id);
	}
}

static void fill_gaps(struct inserter *to, const struct rows *rows)
{
	array_for_each(span, &rows->gaps)
		put_place(to, span, true);
}

static void fill_cost(struct inserter *to, const struct rows *rows)
{
	array_for_each(row, &rows->costs) {
		put_number(to, row->time_ns);
		put_number(to, row->cost.probe_ns);
		put_number(to, row->cost.reader_ns);
	}
}

static void fill_probes(struct inserter *to, const struct rows *rows)
{
	const struct trace_info *info = model_of(rows)->info;

	for (size_t i = 0; i < info->nr_probe_costs; i++) {
		const struct probe_cost *cost = &info->probe_costs[i];

		if (!filter_cpu(rows->filter, cost->cpu))
			continue;
		put_name(to, cost->probe);
		put_number(to, cost->cpu);
		put_number(to, cost->calls);
		put_number(to, cost->cycles);
		put_number(to, cost->ns);
	}
}

#define PLACE		"ts INTEGER, dur INTEGER, cpu INTEGER"
#define WAKER		"waker_utid INTEGER, irq_context INTEGER"
#define ID		"id INTEGER PRIMARY KEY"
#define CAUSE(name)	"SELECT id, utid, '" name "', " name "_ns FROM waits WHERE " name "_ns"

const struct sql_table sql_tables[] = {
	{ "sched", "(" PLACE ", utid INTEGER, end_state TEXT, priority INTEGER, policy TEXT, "
		   "reason TEXT, " ID ")",
	  NEED_SLICES, fill_sched },
	{ "sched_slice", "AS SELECT * FROM sched", .view_of = "sched" },
	{ "thread_state",
	  "(" PLACE ", utid INTEGER, state TEXT, io_wait INTEGER, " WAKER ", " ID ")",
	  NEED_STATES, fill_thread_state },
	{ "thread", "(utid INTEGER PRIMARY KEY, tid INTEGER, name TEXT, upid INTEGER, "
		    "start_ts INTEGER, end_ts INTEGER, is_main_thread INTEGER, is_idle INTEGER, "
		    "cgroup_id INTEGER, is_chosen INTEGER, id INTEGER AS (utid))",
	  0, fill_thread },
	{ "process", "(upid INTEGER PRIMARY KEY, pid INTEGER, name TEXT, id INTEGER AS (upid))",
	  0, fill_process },
	{ "stats", "(name TEXT, value INTEGER)", NEED_TOTALS, fill_stats },
	{ "trace_bounds", "(start_ts INTEGER, end_ts INTEGER)", 0, fill_trace_bounds },

	{ "waits", "(" PLACE ", utid INTEGER, origin TEXT, " WAKER ", is_open INTEGER, "
		   "throttled_ns INTEGER, contended_ns INTEGER, idle_cpu_ns INTEGER, "
		   "unknown_ns INTEGER, " ID ")",
	  NEED_WAITS, fill_waits },
	{ "causes", "(wait_id, utid, cause, dur) AS " CAUSE("throttled")
		    " UNION ALL " CAUSE("contended") " UNION ALL " CAUSE("idle_cpu")
		    " UNION ALL " CAUSE("unknown"),
	  .view_of = "waits" },
	{ "blame", "(utid INTEGER, blamed_utid INTEGER, dur INTEGER)", NEED_BLAME, fill_blame },
	{ "migrations", "(ts INTEGER, utid INTEGER, from_cpu INTEGER, to_cpu INTEGER)",
	  NEED_MIGRATIONS, fill_migrations },
	{ "cgroups", "(cgroup_id INTEGER PRIMARY KEY, path TEXT, parent_id INTEGER, "
		     "quota_us INTEGER, period_us INTEGER, weight INTEGER)",
	  0, fill_cgroups },
	{ "throttles", "(" PLACE ", cgroup_id INTEGER)", NEED_THROTTLES, fill_throttles },
	{ "gaps", "(" PLACE ")", NEED_GAPS, fill_gaps },
	{ "cost", "(ts INTEGER, probe_ns INTEGER, reader_ns INTEGER)", NEED_COST, fill_cost },
	{ "probes", "(probe TEXT, cpu INTEGER, calls INTEGER, cycles INTEGER, ns INTEGER)",
	  0, fill_probes },
	{}
};
