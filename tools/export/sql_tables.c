// SPDX-License-Identifier: GPL-2.0-only
/* The schema, and the cells of each table. */
#include "analysis/delay.h"
#include "export/sql_internal.h"

static const struct model *model_of(const struct rows *rows)
{
	return rows->observer.model;
}

static bool trace_has(const struct rows *rows, u32 fact)
{
	return model_of(rows)->info->has & fact;
}

static void put_interval(struct inserter *to, const struct interval_row *row, bool with_cpu)
{
	put_number(to, row_start_ns(row));
	put_number(to, row->length_ns);
	put_number_if(to, with_cpu, row_cpu(row));
}

static void put_utid(struct inserter *to, u32 utid)
{
	put_number_if(to, utid != NO_UTID, utid);
}

/* Returns it. */
static u64 put_id(struct inserter *to)
{
	put_key(to, to->nr_rows + 1);
	return to->key;
}

static void put_waker(struct inserter *to, const struct state_row *row)
{
	put_utid(to, row->waker_utid);
	put_number_if(to, row->context != CONTEXT_UNKNOWN, row->context != CONTEXT_TASK);
}

static const char *function_of(const struct site *site)
{
	return site && site->kernel && site->kernel->nr_frames ? site->kernel->frames[0] : NULL;
}

static void fill_sched(struct inserter *to, struct rows *rows)
{
	spool_for_each(struct slice_row, row, &rows->spools[SLICES]) {
		const struct state_info *state = &state_info[row->end_state];
		bool ended = row->end_state != STATE_UNKNOWN;

		put_interval(to, &row->interval, true);
		put_number(to, row_utid(&row->interval));
		put_word(to, ended ? state->letters : NULL);
		put_number_if(to, row->prio != PRIO_UNKNOWN, row->prio);
		put_word(to, policy_name(row->policy));
		put_word(to, ended && row_utid(&row->interval) != IDLE_UTID ? state->word : NULL);
		put_id(to);
		end_row(to);
	}
}

static void fill_thread_state(struct inserter *to, struct rows *rows)
{
	/* By utid: its latest slice. */
	struct {
		u64 id, end_ns;
	} *slices = xcalloc(model_of(rows)->last_utid + 1, sizeof(*slices));
	bool has_io_wait = trace_has(rows, TRACE_HAS_IO_WAIT);

	spool_for_each(struct state_row, row, &rows->spools[STATES]) {
		const struct interval_row *interval = &row->interval;
		bool running = row->status == TASK_RUNNING;
		bool blocked = !running && state_info[row->state].kind == SWITCH_BLOCKED;
		bool has_slice = row->starts_at_wakeup && row->waker_utid != NO_UTID &&
				 slices[row->waker_utid].id &&
				 slices[row->waker_utid].end_ns >= row_start_ns(interval);
		u64 id;

		put_interval(to, interval, running);
		put_number(to, row_utid(interval));
		put_word(to, running ? "Running" : state_info[row->state].letters);
		put_number_if(to, blocked && has_io_wait, row->state == STATE_IO_WAIT);
		put_waker(to, row);
		id = put_id(to);
		put_number_if(to, has_slice, has_slice ? slices[row->waker_utid].id : 0);
		put_name(to, function_of(row->site) ?: row->site ? row->site->call : NULL);
		end_row(to);
		if (!running)
			continue;
		slices[row_utid(interval)].id = id;
		slices[row_utid(interval)].end_ns = row_start_ns(interval) + interval->length_ns;
	}
	free(slices);
}

static void put_idle_thread(struct inserter *to, const struct rows *rows)
{
	put_key(to, IDLE_UTID);
	put_number(to, TID_IDLE);
	put_word(to, "swapper");
	put_number(to, 0);
	put_null(to);
	put_null(to);
	put_number(to, true);
	put_number(to, true);
	put_null(to);
	put_number(to, !rows->filter->by_task);
	end_row(to);
}

static void fill_thread(struct inserter *to, struct rows *rows)
{
	put_idle_thread(to, rows);
	model_for_each_task(task, model_of(rows)) {
		const struct process *process = task->process;

		if (task->idle)
			continue;
		put_key(to, task->utid);
		put_number_if(to, !task->interrupt, task->tid);
		put_name(to, task_name(task));
		put_number_if(to, process, process ? process->upid : 0);
		put_number_if(to, task->forked, task->first_ns);
		put_number_if(to, task->status == TASK_DEAD, task->since_ns);
		put_number_if(to, process, process && process->pid == task->tid);
		put_number(to, false);
		put_number_if(to, task->cgroup, task->cgroup ? task->cgroup->id : 0);
		put_number(to, filter_lists(rows->filter, task));
		end_row(to);
	}
}

/* @first_by_pid has the first process of each pid: any later one's children are seen to fork. */
static const struct process *parent_of(const struct task *leader, const struct map *first_by_pid)
{
	if (!leader)
		return NULL;
	if (leader->parent)
		return leader->parent->process != leader->process ? leader->parent->process : NULL;
	return leader->parent_pid ? map_get(first_by_pid, leader->parent_pid) : NULL;
}

static void put_command(struct inserter *to, const char *name, const char *arguments)
{
	char *command = name && arguments && *arguments ? xasprintf("%s %s", name, arguments) :
							  NULL;

	put_name(to, command ?: name);
	free(command);
}

static void fill_process(struct inserter *to, struct rows *rows)
{
	struct map first_by_pid = {};

	array_for_each(slot, &model_of(rows)->processes) {
		if (!map_get(&first_by_pid, (*slot)->pid))
			map_put(&first_by_pid, (*slot)->pid, *slot);
	}
	put_key(to, 0);
	put_number(to, TID_IDLE);
	for (int i = 0; i < 4; i++)
		put_null(to);
	end_row(to);
	array_for_each(slot, &model_of(rows)->processes) {
		const struct task *leader = (*slot)->leader;
		const struct process *parent = parent_of(leader, &first_by_pid);
		const char *name = leader ? task_name(leader) : NULL;

		put_key(to, (*slot)->upid);
		put_number(to, (*slot)->pid);
		put_name(to, name);
		put_number_if(to, leader && leader->forked, leader ? leader->first_ns : 0);
		put_number_if(to, parent, parent ? parent->upid : 0);
		put_command(to, name, (*slot)->arguments);
		end_row(to);
	}
	map_free(&first_by_pid);
}

static void fill_cpu(struct inserter *to, struct rows *rows)
{
	model_for_each_cpu(cpu, model_of(rows)) {
		put_key(to, cpu->id);
		put_number(to, cpu->id);
		end_row(to);
	}
}

static void put_stat(struct inserter *to, const char *name, const char *severity, bool known,
		     u64 value)
{
	put_word(to, name);
	put_number_if(to, known, min(value, (u64)INT64_MAX));
	put_null(to);
	put_word(to, severity);
	end_row(to);
}

static void fill_stats(struct inserter *to, struct rows *rows)
{
	const struct model *model = model_of(rows);
	const struct trace_info *info = model->info;
	bool has_cost = trace_has(rows, TRACE_HAS_COST);
	u64 unknown_waits = 0;

	model_for_each_task(task, model) {
		if (filter_lists(rows->filter, task))
			unknown_waits += task_totals(&rows->totals, task)->unknown_waits;
	}
	put_stat(to, "duration_ns", "info", true,
		 filter_end_ns(rows->filter) - filter_start_ns(rows->filter));
	put_stat(to, "events", "info", true, rows->totals.events);
	put_stat(to, "switches", "info", true, rows->totals.switches);
	put_stat(to, "lost", "data_loss", true, model->lost);
	put_stat(to, "gaps", "data_loss", true, model->gaps);
	put_stat(to, "out_of_order", "error", true, model->out_of_order);
	put_stat(to, "mismatched_switches", "error", true, model->mismatched_switches);
	put_stat(to, "skipped_lines", "error", true, info->skipped_lines);
	put_stat(to, "unknown_waits", "info", true, unknown_waits);
	put_stat(to, "incomplete", "data_loss", true, info->incomplete);
	put_stat(to, "probe_ns", "info", has_cost, max(info->cost.probe_ns, model->cost.probe_ns));
	put_stat(to, "reader_ns", "info", has_cost,
		 max(info->cost.reader_ns, model->cost.reader_ns));
}

static void fill_trace_bounds(struct inserter *to, struct rows *rows)
{
	put_number(to, filter_start_ns(rows->filter));
	put_number(to, filter_end_ns(rows->filter));
	end_row(to);
}

static const char *origin_of(const struct wait_row *wait)
{
	if (wait->origin == WAIT_RUNNABLE)
		return state_info[wait->state.state].word;
	return wait->origin == WAIT_NEW ? "new" : "woken";
}

static void fill_waits(struct inserter *to, struct rows *rows)
{
	u32 has = model_of(rows)->info->has;

	spool_for_each(struct wait_row, wait, &rows->spools[WAITS]) {
		put_interval(to, &wait->state.interval, true);
		put_number(to, row_utid(&wait->state.interval));
		put_word(to, origin_of(wait));
		put_waker(to, &wait->state);
		put_number(to, wait->open);
		for (int cause = 0; cause < NR_CAUSES; cause++)
			put_number_if(to, cause_is_shown(cause, has, wait->causes.ns[cause]),
				      wait->causes.ns[cause]);
		put_id(to);
		end_row(to);
	}
}

static void fill_segments(struct inserter *to, struct rows *rows)
{
	spool_for_each(struct segment_row, row, &rows->spools[SEGMENTS]) {
		bool asleep = reason_info[row->reason].status == TASK_SLEEPING;

		put_interval(to, &row->interval, row_cpu(&row->interval) != CPU_UNKNOWN);
		put_number(to, row_utid(&row->interval));
		put_word(to, reason_info[row->reason].key);
		put_utid(to, asleep ? NO_UTID : row->other_utid);
		put_number_if(to, row->has_cgroup, row->object_id);
		put_utid(to, asleep ? row->other_utid : NO_UTID);
		put_name(to, row->site ? row->site->call : NULL);
		put_name(to, row->site ? row->site->object : NULL);
		put_number_if(to, !row->has_cgroup && row->object_id, row->object_id);
		put_name(to, function_of(row->site));
		put_id(to);
		end_row(to);
	}
}

static void fill_reasons(struct inserter *to, struct rows *rows)
{
	struct times times = {};

	model_for_each_task(task, model_of(rows)) {
		if (filter_lists(rows->filter, task))
			times_add(&times, &task_totals(&rows->totals, task)->time);
	}
	for_each_reason(reason) {
		put_word(to, reason_info[reason].key);
		put_word(to, reason_info[reason].label);
		put_word(to, reason_state(reason));
		put_number_if(to,
			      reason_is_shown(reason, model_of(rows)->info->has, times.ns[reason]),
			      times.ns[reason]);
		end_row(to);
	}
}

static void fill_blame(struct inserter *to, struct rows *rows)
{
	rows_sum_blame(rows);
	spool_for_each(struct spool_key, row, &rows->spools[BLAME]) {
		put_number(to, row->second >> 32);
		put_number(to, (u32)row->second);
		put_number(to, ~row->first);
		end_row(to);
	}
}

static void fill_migrations(struct inserter *to, struct rows *rows)
{
	spool_for_each(struct migration_row, row, &rows->spools[MIGRATIONS]) {
		put_number(to, row->key.first);
		put_number(to, row->utid);
		put_number_if(to, row->from != CPU_UNKNOWN, row->from);
		put_number(to, row->to);
		end_row(to);
	}
}

static int compare_cgroups(const void *left, const void *right)
{
	const struct cgroup *const *a = left, *const *b = right;

	return compare_numbers((s64)(*a)->id, (s64)(*b)->id);
}

static void fill_cgroups(struct inserter *to, struct rows *rows)
{
	ARRAY(const struct cgroup *) cgroups = {};

	map_for_each(entry, &model_of(rows)->cgroups)
		array_push(&cgroups, entry->value);
	array_sort(&cgroups, compare_cgroups);
	array_for_each(slot, &cgroups) {
		const struct cgroup *cgroup = *slot;

		put_key(to, cgroup->id);
		put_name(to, cgroup->path);
		put_number_if(to, cgroup->parent, cgroup->parent ? cgroup->parent->id : 0);
		put_number_if(to, cgroup->quota_us, cgroup->quota_us);
		put_number_if(to, cgroup->period_us, cgroup->period_us);
		put_number_if(to, cgroup->weight, cgroup->weight);
		end_row(to);
	}
	array_free(&cgroups);
}

static void fill_throttles(struct inserter *to, struct rows *rows)
{
	spool_for_each(struct throttle_row, row, &rows->spools[THROTTLES]) {
		put_interval(to, &row->interval, true);
		put_number(to, row->cgroup_id);
		end_row(to);
	}
}

static void fill_gaps(struct inserter *to, struct rows *rows)
{
	spool_for_each(struct interval_row, row, &rows->spools[GAPS]) {
		put_interval(to, row, true);
		end_row(to);
	}
}

static void fill_cost(struct inserter *to, struct rows *rows)
{
	array_for_each(row, &rows->costs) {
		put_number(to, row->time_ns);
		put_number(to, row->cost.probe_ns);
		put_number(to, row->cost.reader_ns);
		end_row(to);
	}
}

static void fill_probes(struct inserter *to, struct rows *rows)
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
		end_row(to);
	}
}

#define PLACE		"ts INTEGER, dur INTEGER, cpu INTEGER"
#define WAKER		"waker_utid INTEGER, irq_context INTEGER"
#define UCPU		"ucpu INTEGER AS (cpu)"
#define ID		"id INTEGER PRIMARY KEY"
#define CAUSE(name)	"SELECT id, utid, '" name "', " name "_ns FROM waits WHERE " name "_ns"

const struct sql_table sql_tables[] = {
	{ "sched",
	  "(" PLACE ", utid INTEGER, end_state TEXT, priority INTEGER, policy TEXT, "
	  "reason TEXT, " ID ", " UCPU ", ts_end INTEGER AS (ts + dur))",
	  NEED_SLICES, fill_sched },
	{ "sched_slice", "AS SELECT * FROM sched", .view_of = "sched" },
	{ "thread_state",
	  "(" PLACE ", utid INTEGER, state TEXT, io_wait INTEGER, " WAKER ", " ID ", "
	  "waker_id INTEGER, blocked_function TEXT, " UCPU ")",
	  NEED_STATES, fill_thread_state },
	{ "thread",
	  "(utid INTEGER PRIMARY KEY, tid INTEGER, name TEXT, upid INTEGER, "
	  "start_ts INTEGER, end_ts INTEGER, is_main_thread INTEGER, is_idle INTEGER, "
	  "cgroup_id INTEGER, is_chosen INTEGER, id INTEGER AS (utid))",
	  0, fill_thread },
	{ "process",
	  "(upid INTEGER PRIMARY KEY, pid INTEGER, name TEXT, id INTEGER AS (upid), "
	  "start_ts INTEGER, parent_upid INTEGER, cmdline TEXT)",
	  0, fill_process },
	{ "cpu", "(" ID ", cpu INTEGER, " UCPU ")", 0, fill_cpu },
	{ "stats", "(name TEXT, value INTEGER, idx INTEGER, severity TEXT)", NEED_TOTALS,
	  fill_stats },
	{ "trace_bounds", "(start_ts INTEGER, end_ts INTEGER)", 0, fill_trace_bounds },

	{ "segments",
	  "(" PLACE ", utid INTEGER, reason TEXT, culprit_utid INTEGER, "
	  "quota_cgroup_id INTEGER, waker_utid INTEGER, call TEXT, object TEXT, "
	  "object_id INTEGER, function TEXT, " ID ")",
	  NEED_SEGMENTS, fill_segments },
	{ "reasons", "(reason TEXT, label TEXT, state TEXT, total_ns INTEGER)", NEED_TOTALS,
	  fill_reasons },
	{ "waits",
	  "(" PLACE ", utid INTEGER, origin TEXT, " WAKER ", is_open INTEGER, "
	  "throttled_ns INTEGER, contended_ns INTEGER, idle_cpu_ns INTEGER, "
	  "unknown_ns INTEGER, " ID ")",
	  NEED_WAITS, fill_waits },
	{ "causes",
	  "(wait_id, utid, cause, dur) AS " CAUSE("throttled") " UNION ALL " CAUSE(
		  "contended") " UNION ALL " CAUSE("idle_cpu") " UNION ALL " CAUSE("unknown"),
	  .view_of = "waits" },
	{ "blame", "(utid INTEGER, blamed_utid INTEGER, dur INTEGER)", NEED_BLAME, fill_blame },
	{ "migrations", "(ts INTEGER, utid INTEGER, from_cpu INTEGER, to_cpu INTEGER)",
	  NEED_MIGRATIONS, fill_migrations },
	{ "cgroups",
	  "(cgroup_id INTEGER PRIMARY KEY, path TEXT, parent_id INTEGER, "
	  "quota_us INTEGER, period_us INTEGER, weight INTEGER)",
	  0, fill_cgroups },
	{ "throttles", "(" PLACE ", cgroup_id INTEGER)", NEED_THROTTLES, fill_throttles },
	{ "gaps", "(" PLACE ")", NEED_GAPS, fill_gaps },
	{ "cost", "(ts INTEGER, probe_ns INTEGER, reader_ns INTEGER)", NEED_COST, fill_cost },
	{ "probes", "(probe TEXT, cpu INTEGER, calls INTEGER, cycles INTEGER, ns INTEGER)", 0,
	  fill_probes },
	{}
};
