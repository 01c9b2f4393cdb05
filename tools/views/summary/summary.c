// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/delay.h"
#include "analysis/doubts.h"
#include "base/units.h"
#include "output/json.h"
#include "output/table.h"
#include "views/reasons.h"
#include "views/summary/summary.h"

#define NAME_WIDTH	22
#define SHARES_WIDTH	64

/* Which groupings have a column, and which of the tables of the text. */
#define THREADS		BIT(BY_THREAD)
#define PROCESSES	(BIT(BY_PROCESS) | BIT(BY_POOL))
#define CGROUPS		BIT(BY_CGROUP)
#define ALL		(THREADS | PROCESSES | CGROUPS)
#define WAITS		BIT(0)
#define SWITCHES	BIT(1)
#define TIMES		BIT(2)
#define TEXT		(WAITS | SWITCHES | TIMES)

static const struct {
	unsigned int groupings, tables;
	struct column column;
} group_columns[] = {
	{ THREADS, 0, { "utid" } },
	{ THREADS, TEXT, { "tid", "tid", COLUMN_NUMBER } },
	{ THREADS, 0, { "pid" } },
	{ PROCESSES, TEXT, { "pid", "pid", COLUMN_NUMBER } },
	{ THREADS | PROCESSES, TEXT, { "name", "name", .max_width = NAME_WIDTH } },
	{ CGROUPS, TIMES, { NULL, "cgroup", .shrinks = true } },
	{ ALL, 0, { "cgroup" } },
	{ PROCESSES | CGROUPS, 0, { "threads" } },
	{ PROCESSES | CGROUPS, SWITCHES, { NULL, "tasks", COLUMN_COUNT } },
	{ THREADS, SWITCHES, { NULL, "priority" } },
	{ THREADS, 0, { "policy" } },
	{ THREADS, 0, { "priority" } },
	{ ALL, WAITS, { "run_ns", "ran", COLUMN_DURATION } },
	{ ALL, WAITS, { "wait_ns", "waited", COLUMN_DURATION } },
	{ ALL, WAITS, { "throttled_ns", "throttled", COLUMN_DURATION, .optional = true } },
	{ ALL, WAITS, { "waits", "waits", COLUMN_COUNT } },
	{ ALL, WAITS, { "wait_p50_ns", "p50", COLUMN_DURATION } },
	{ ALL, WAITS, { "wait_p99_ns", "p99", COLUMN_DURATION } },
	{ ALL, WAITS, { "wait_max_ns", "max", COLUMN_DURATION } },
	{ ALL, 0, { "unknown_waits" } },
	{ ALL, SWITCHES, { "switches", "switches", COLUMN_COUNT } },
	/* In the order of enum switch_kind. */
	{ ALL, SWITCHES, { "preempted", "preempt", COLUMN_COUNT } },
	{ ALL, SWITCHES, { "yielded", "yield", COLUMN_COUNT, .optional = true } },
	{ ALL, SWITCHES, { "throttled", "quota", COLUMN_COUNT, .optional = true } },
	{ ALL, SWITCHES, { "slept", "sleep", COLUMN_COUNT } },
	{ ALL, SWITCHES, { "blocked", "block", COLUMN_COUNT, .optional = true } },
	{ ALL, SWITCHES, { "other", "other", COLUMN_COUNT, .optional = true } },
	{ ALL, SWITCHES, { "migrations", "moved", COLUMN_COUNT } },
	{ CGROUPS, WAITS | SWITCHES, { NULL, "cgroup", .shrinks = true } },
	{ ALL, TIMES, { "life_ns", "life", COLUMN_DURATION } },
	/* An object in JSON, and in CSV a column for each reason. */
	{ ALL, TIMES, { "time", "mostly" } },
};

#define TIME_COLUMN	(ARRAY_SIZE(group_columns) - 1)

static const struct column cpu_columns[] = {
	{ "cpu", "cpu", COLUMN_NUMBER },
	{ "busy_ns", "busy", COLUMN_DURATION },
	{ NULL, "share", COLUMN_SHARE },
	{ "idle_ns", "idle", COLUMN_DURATION },
	{ "unknown_ns", "unknown", COLUMN_DURATION },
	{ "switches", "switches", COLUMN_COUNT },
	{ "migrations_in", "moved in", COLUMN_COUNT },
	{ "migrations_out", "moved out", COLUMN_COUNT },
	{ "hardirq_ns", "hardirq", COLUMN_DURATION, .optional = true },
	{ "softirq_ns", "softirq", COLUMN_DURATION, .optional = true },
	{ "steal_ns", "steal", COLUMN_DURATION, .optional = true },
};

static void put_identity(struct table *table, const struct group *group, const char *cgroup)
{
	const struct task *task = group->task;

	table_u64(table, task->utid);
	table_u64(table, task->tid);
	table_u64_if(table, task->process, task_pid(task));
	table_u64_if(table, task->process, task_pid(task));
	table_text(table, group->name);
	table_text(table, cgroup);
	table_text(table, group->cgroup ? group->cgroup->path : NULL);
	table_u64(table, group->nr_tasks);
	table_u64(table, group->nr_tasks);
	table_text(table, priority_text(task->policy, task->prio));
	table_text(table, policy_name(task->policy));
	if (task->prio == PRIO_UNKNOWN)
		table_null(table);
	else
		table_s64(table, task->prio);
}

static void put_figures(struct table *table, const struct task_totals *totals,
			const struct trace_info *info)
{
	const struct histogram *waits = &totals->waits;
	u32 has = info->has;

	table_u64(table, totals->run_ns);
	table_u64(table, waits->sum);
	table_u64_if(table, cause_is_shown(CAUSE_THROTTLED, has, totals->throttled_ns),
		     totals->throttled_ns);
	table_u64(table, waits->count);
	table_u64_if(table, waits->count, histogram_percentile(waits, 50));
	table_u64_if(table, waits->count, histogram_percentile(waits, 99));
	table_u64_if(table, waits->count, waits->max);
	table_u64(table, totals->unknown_waits);
	table_u64(table, task_switches(totals));
	for (int kind = 0; kind < NR_SWITCH_KINDS; kind++) {
		u32 needs = kind == SWITCH_YIELDED ? TRACE_HAS_YIELDS :
			    kind == SWITCH_THROTTLED ? TRACE_HAS_THROTTLING : 0;

		table_u64_if(table, (has & needs) == needs, totals->switches[kind]);
	}
	table_u64_if(table, !info->migrations_unrecorded, totals->migrations);
}

/* "poll 82.0%, disk 12.1%": the largest that fit. */
static void put_shares(struct table *table, const struct times *times)
{
	enum reason order[NR_REASONS];
	size_t nr = rank_reasons(times, order);
	struct strbuf text = {};

	for (size_t i = 0; i < nr; i++) {
		double share = (double)times->ns[order[i]] / times_sum(times);
		size_t length = text.bytes.nr;

		strbuf_strings(&text, i ? ", " : "", reason_info[order[i]].label, " ",
			       share_text(share));
		if (text.bytes.nr > SHARES_WIDTH || share < 0.001) {
			text.bytes.nr = length;
			break;
		}
	}
	table_text(table, strbuf_text(&text));
	strbuf_free(&text);
}

static void put_times(struct table *table, enum output_format format, const struct times *times,
		      u32 has)
{
	table_u64(table, times_sum(times));
	if (format == OUTPUT_TEXT) {
		put_shares(table, times);
	} else if (format == OUTPUT_JSON) {
		table_json(table, times_json(times, has));
	} else {
		for_each_reason(reason)
			table_u64_if(table, reason_is_shown(reason, has, times->ns[reason]),
				     times->ns[reason]);
	}
}

/* In text, @part says which table. */
static void print_groups(struct output *out, const char *key, const struct groups *groups,
			 const struct trace_info *info, enum grouping by, unsigned int part,
			 size_t nr_rows)
{
	struct column columns[TIME_COLUMN + NR_REASONS] = {};
	size_t nr_columns = ARRAY_SIZE(group_columns);
	struct table *table;

	for (size_t i = 0; i < nr_columns; i++) {
		if (group_columns[i].groupings & BIT(by))
			columns[i] = group_columns[i].column;
		if (!(group_columns[i].tables & part))
			columns[i].title = NULL;
	}
	if (out->format == OUTPUT_CSV) {
		nr_columns = TIME_COLUMN;
		for_each_reason(reason)
			columns[nr_columns++] = (struct column){ reason_csv_key(reason) };
	}
	table = table_open(out, key, columns, nr_columns, 0);
	for (size_t i = 0; i < nr_rows; i++) {
		const struct group *group = &groups->list.items[i];
		const char *cgroup = part && by == BY_CGROUP && group->cgroup ?
				     cgroup_text(group->cgroup) : NULL;

		put_identity(table, group, cgroup);
		put_figures(table, group->totals, info);
		table_text(table, cgroup);
		put_times(table, out->format, &group->totals->time, info->has);
	}
	table_close(table);
}

static void print_all_groups(struct output *out, const char *key, const struct totals *totals,
			     enum grouping by)
{
	struct groups groups;

	groups_build(&groups, totals, by);
	print_groups(out, key, &groups, totals->observer.model->info, by, 0, groups.list.nr);
	groups_free(&groups);
}

static void print_cpus(struct output *out, const struct totals *totals)
{
	struct table *table = table_open(out, "cpus", cpu_columns, ARRAY_SIZE(cpu_columns), 0);
	const struct trace_info *info = totals->observer.model->info;

	model_for_each_cpu(cpu, totals->observer.model) {
		const struct cpu_totals *own = &totals->cpus[cpu->id];
		u64 duration_ns = own->busy_ns + own->idle_ns + own->unknown_ns;

		if (!filter_cpu(totals->filter, cpu->id))
			continue;
		table_u64(table, cpu->id);
		table_u64(table, own->busy_ns);
		table_real(table, duration_ns ? (double)own->busy_ns / duration_ns : 0);
		table_u64(table, own->idle_ns);
		table_u64(table, own->unknown_ns);
		table_u64(table, own->switches);
		table_u64_if(table, !info->migrations_unrecorded, own->migrations_in);
		table_u64_if(table, !info->migrations_unrecorded, own->migrations_out);
		table_u64_if(table, info_has(info, TRACE_HAS_INTERRUPTS), own->hardirq_ns);
		table_u64_if(table, info_has(info, TRACE_HAS_INTERRUPTS), own->softirq_ns);
		table_u64_if(table, info_has(info, TRACE_HAS_STEAL), own->steal_ns);
	}
	table_close(table);
}

static void print_reasons(struct output *out, const struct times *times)
{
	static const struct column columns[] = {
		{ NULL, "state" }, { NULL, "reason" }, { NULL, "time", COLUMN_DURATION },
		{ NULL, "share", COLUMN_SHARE },
	};
	struct table *table = table_open(out, NULL, columns, ARRAY_SIZE(columns), 0);

	for_each_reason(reason) {
		if (!times->ns[reason])
			continue;
		table_text(table, reason_state(reason));
		table_text(table, reason_info[reason].label);
		table_u64(table, times->ns[reason]);
		table_real(table, (double)times->ns[reason] / times_sum(times));
	}
	table_close(table);
}

static void print_tasks(struct output *out, const struct totals *totals, enum grouping by,
			  u64 top)
{
	static const char *const plurals[] = { "threads", "processes", "cgroups", "pools" };
	const struct trace_info *info = totals->observer.model->info;
	struct times times = {};
	u64 unknown_waits = 0;
	struct groups groups;
	size_t nr, nr_shown;

	groups_build(&groups, totals, by);
	nr = groups.list.nr;
	nr_shown = top ? min((u64)nr, top) : nr;
	array_for_each(group, &groups.list) {
		unknown_waits += group->totals->unknown_waits;
		times_add(&times, &group->totals->time);
	}

	fprintf(out->file, "\nWaiting for a CPU, worst first");
	if (nr_shown < nr)
		fprintf(out->file, ": %zu of %s %s (--top 0 shows all)", nr_shown, count_text(nr),
		       plurals[by]);
	fputc('\n', out->file);
	print_groups(out, NULL, &groups, info, by, WAITS, nr_shown);
	if (unknown_waits)
		fprintf(out->file, "Left out: %s wait%s of unknown length.\n",
			count_text(unknown_waits), plural(unknown_waits));

	fputs("\nWhy they left the CPU, and how often they were moved to another\n", out->file);
	print_groups(out, NULL, &groups, info, by, SWITCHES, nr_shown);

	fputs("\nWhere their time went\n", out->file);
	print_groups(out, NULL, &groups, info, by, TIMES, nr_shown);
	fprintf(out->file, "\nWhere the time of all %s went\n", plurals[by]);
	print_reasons(out, &times);
	groups_free(&groups);
}

void print_summary_members(struct output *out, const struct totals *totals, enum grouping by,
			   const struct groups *threads, size_t nr_threads)
{
	print_trace_facts(out, totals);
	print_trace_cost(out, totals->filter);
	print_cpus(out, totals);
	json_write(out, "by", json_text(grouping_names[by]));
	if (by != BY_THREAD)
		print_all_groups(out, "groups", totals, by);
	print_groups(out, "tasks", threads, totals->observer.model->info, BY_THREAD, 0, nr_threads);
}

void print_summary(struct output *out, const struct totals *totals, enum grouping by, u64 top)
{
	if (out->format == OUTPUT_JSON) {
		struct groups threads;

		groups_build(&threads, totals, BY_THREAD);
		json_begin_object(out, NULL);
		print_summary_members(out, totals, by, &threads, threads.list.nr);
		json_end(out);
		groups_free(&threads);
	} else if (out->format == OUTPUT_CSV) {
		warn_of_doubts(totals->observer.model);
		print_all_groups(out, NULL, totals, by);
	} else {
		print_trace_facts(out, totals);
		print_tasks(out, totals, by, top);
		fputs("\nCPUs\n", out->file);
		print_cpus(out, totals);
		print_trace_cost(out, totals->filter);
	}
}
