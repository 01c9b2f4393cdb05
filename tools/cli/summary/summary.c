// SPDX-License-Identifier: GPL-2.0-only
/* schedmon summary: who waited, what the CPUs did, what was lost, and what measuring cost. */
#include "analysis/doubts.h"
#include "base/error.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/summary/summary.h"
#include "output/json.h"
#include "output/table.h"
#include "views/reasons.h"

#define NAME_WIDTH	22

/* Which groupings have a column, and which of the two tables of the text. */
#define THREADS		BIT(BY_THREAD)
#define PROCESSES	(BIT(BY_PROCESS) | BIT(BY_POOL))
#define CGROUPS		BIT(BY_CGROUP)
#define ALL		(THREADS | PROCESSES | CGROUPS)
#define WAITS		BIT(0)
#define SWITCHES	BIT(1)
#define IN_JSON		BIT(2)

static const struct {
	unsigned int groupings, tables;
	struct column column;
} group_columns[] = {
	{ THREADS, 0, { "utid" } },
	{ THREADS, WAITS | SWITCHES, { "tid", "tid", COLUMN_NUMBER } },
	{ THREADS, 0, { "pid" } },
	{ PROCESSES, WAITS | SWITCHES, { "pid", "pid", COLUMN_NUMBER } },
	{ THREADS | PROCESSES, WAITS | SWITCHES, { "name", "name", .max_width = NAME_WIDTH } },
	{ ALL, 0, { "cgroup" } },
	{ PROCESSES | CGROUPS, SWITCHES, { "threads", "threads", COLUMN_COUNT } },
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
	{ ALL, IN_JSON, { "life_ns" } },
	{ ALL, IN_JSON, { "time" } },
	/* Last, since a path can be of any length. */
	{ CGROUPS, WAITS | SWITCHES, { NULL, "cgroup" } },
};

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

static int grouping = BY_THREAD;
static u64 top = 15;

static void put_identity(struct table *table, const struct group *group)
{
	const struct task *task = group->task;

	table_u64(table, task->utid);
	table_u64(table, task->tid);
	table_u64_if(table, task->process, task_pid(task));
	table_u64_if(table, task->process, task_pid(task));
	table_text(table, group->name);
	table_text(table, group->cgroup ? group->cgroup->path : NULL);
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
	table_u64(table, times_sum(&totals->time));
	table_json(table, times_json(&totals->time, has));
}

/* In text, @part says which of the two tables. */
static void print_groups(struct reading *reading, const char *key, const struct groups *groups,
			 enum grouping by, unsigned int part, size_t nr_rows)
{
	struct column columns[ARRAY_SIZE(group_columns)] = {};
	struct table *table;

	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		if (group_columns[i].groupings & BIT(by) &&
		    (group_columns[i].tables != IN_JSON || reading->output.format == OUTPUT_JSON))
			columns[i] = group_columns[i].column;
		if (!(group_columns[i].tables & part))
			columns[i].title = NULL;
	}
	table = table_open(&reading->output, key, columns, ARRAY_SIZE(columns), 0);
	for (size_t i = 0; i < nr_rows; i++) {
		put_identity(table, &groups->list.items[i]);
		put_figures(table, groups->list.items[i].totals, reading->info);
		table_text(table, groups->list.items[i].name);
	}
	table_close(table);
}

static void print_all_groups(struct reading *reading, const char *key, const struct totals *totals,
			     enum grouping by)
{
	struct groups groups;

	groups_build(&groups, totals, by);
	print_groups(reading, key, &groups, by, 0, groups.list.nr);
	groups_free(&groups);
}

static void print_cpus(struct reading *reading, const struct totals *totals)
{
	struct table *table = table_open(&reading->output, "cpus", cpu_columns,
					 ARRAY_SIZE(cpu_columns), 0);

	model_for_each_cpu(cpu, reading->model) {
		const struct cpu_totals *own = &totals->cpus[cpu->id];
		u64 duration_ns = own->busy_ns + own->idle_ns + own->unknown_ns;

		if (!filter_cpu(reading->filter, cpu->id))
			continue;
		table_u64(table, cpu->id);
		table_u64(table, own->busy_ns);
		table_real(table, duration_ns ? (double)own->busy_ns / duration_ns : 0);
		table_u64(table, own->idle_ns);
		table_u64(table, own->unknown_ns);
		table_u64(table, own->switches);
		table_u64_if(table, !reading->info->migrations_unrecorded, own->migrations_in);
		table_u64_if(table, !reading->info->migrations_unrecorded, own->migrations_out);
		table_u64_if(table, info_has(reading->info, TRACE_HAS_INTERRUPTS), own->hardirq_ns);
		table_u64_if(table, info_has(reading->info, TRACE_HAS_INTERRUPTS), own->softirq_ns);
		table_u64_if(table, info_has(reading->info, TRACE_HAS_STEAL), own->steal_ns);
	}
	table_close(table);
}

static void print_waiters(struct reading *reading, const struct totals *totals)
{
	static const char *const plurals[] = { "threads", "processes", "cgroups", "pools" };
	u64 unknown_waits = 0;
	struct groups groups;
	size_t nr, nr_shown;

	groups_build(&groups, totals, grouping);
	nr = groups.list.nr;
	nr_shown = top ? min((u64)nr, top) : nr;
	array_for_each(group, &groups.list)
		unknown_waits += group->totals->unknown_waits;

	printf("\nWaiting for a CPU, worst first");
	if (nr_shown < nr)
		printf(": %zu of %s %s (--top 0 shows all)", nr_shown, count_text(nr),
		       plurals[grouping]);
	putchar('\n');
	print_groups(reading, NULL, &groups, grouping, WAITS, nr_shown);
	if (unknown_waits)
		printf("Left out: %s wait%s of unknown length.\n", count_text(unknown_waits),
		       plural(unknown_waits));

	puts("\nWhy they left the CPU, and how often they were moved to another");
	print_groups(reading, NULL, &groups, grouping, SWITCHES, nr_shown);
	groups_free(&groups);
}

static void print_text(struct reading *reading, const struct totals *totals)
{
	print_trace_facts(&reading->output, totals);
	print_waiters(reading, totals);
	puts("\nCPUs");
	print_cpus(reading, totals);
	print_trace_cost(&reading->output, reading->filter);
}

void print_summary_members(struct reading *reading, const struct totals *totals,
			   const struct groups *threads, size_t nr_threads)
{
	struct output *out = &reading->output;

	print_trace_facts(out, totals);
	print_trace_cost(out, reading->filter);
	print_cpus(reading, totals);
	json_write(out, "by", json_text(grouping_names[grouping]));
	if (grouping != BY_THREAD)
		print_all_groups(reading, "groups", totals, grouping);
	print_groups(reading, "tasks", threads, BY_THREAD, 0, nr_threads);
}

static void print_json(struct reading *reading, const struct totals *totals)
{
	struct groups threads;

	groups_build(&threads, totals, BY_THREAD);
	json_begin_object(&reading->output, NULL);
	print_summary_members(reading, totals, &threads, threads.list.nr);
	json_end(&reading->output);
	groups_free(&threads);
}

static void print_csv(struct reading *reading, const struct totals *totals)
{
	char *doubts = trace_doubts(reading->model);

	if (doubts)
		pr_warn("%s is in doubt. %s", reading->info->name, doubts);
	free(doubts);
	print_all_groups(reading, NULL, totals, grouping);
}

static int run_summary(int argc, char **argv)
{
	struct totals totals = {};
	struct reading reading;
	int ret;

	ret = reading_open(&reading, argv[0], 0);
	if (ret)
		goto close;
	totals_attach(&totals, reading.filter);
	ret = reading_run(&reading);
	if (ret)
		goto close;

	if (chosen_format == OUTPUT_JSON)
		print_json(&reading, &totals);
	else if (chosen_format == OUTPUT_CSV)
		print_csv(&reading, &totals);
	else
		print_text(&reading, &totals);
close:
	reading_close(&reading);
	totals_free(&totals);
	return ret;
}

static const struct cli_option options[] = {
	OPT_CHOICE(0, "by", "a row for each of these (default: thread)", &grouping, grouping_names),
	OPT_NUMBER('n', "top", "N", "rows of text to show (default: 15; 0 for all)", &top, 0,
		   U32_MAX),
	OPT_JSON,
	OPT_CSV,
	OPT_FILTER,
	OPT_END
};

const struct command summary_command = {
	.name = "summary",
	.summary = "show who waited for a CPU, what was lost, and what measuring cost",
	.operands = "[FILE]",
	.description =
		"Show each thread's run time, waits and switches, the worst waiters first; then\n"
		"each CPU's time, and what measuring cost. A pool is the threads of a process\n"
		"whose names differ only by a number. FILE is " DEFAULT_TRACE_PATH " by default.\n",
	.examples =
		"schedmon summary\n"
		"schedmon summary --by pool --pid 1234\n"
		"schedmon summary --cpu 2-3 --from 1.5s --to 2s trace.dat\n"
		"schedmon summary --json | jq '.tasks[0]'\n",
	.options = options,
	.max_operands = 1,
	.run = run_summary,
};
