// SPDX-License-Identifier: GPL-2.0-only
/* schedmon map: what ran where, with a column for each CPU and a symbol for each thread. */
#include "base/error.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/common/reading.h"
#include "output/escape.h"
#include "output/table.h"

#define SYMBOL_SIZE	12
#define LETTERS		26
#define MAX_CELLS	10000000

/* Each task's data. */
struct label {
	u32 number;			/* from 1, in the order in which they are first shown */
	u64 run_ns;			/* in the interval that is being summed */
};

/* From @start_ns, a CPU shows @task, which is NULL in a gap. */
struct cell {
	u64 start_ns, length_ns;
	u64 run_ns;			/* how much of that it really ran */
	struct task *task;
	u16 cpu;
	u32 order;
};

struct cells {
	ARRAY(struct cell) list;
};

struct cpu_map {
	struct observer observer;
	struct reading reading;
	struct cells cells;
	u32 nr_labels;
};

static u64 interval_ns;

static struct label *label_of(const struct cpu_map *map, const struct task *task)
{
	return task_data(&map->observer, task);
}

static bool is_chosen(const struct cpu_map *map, const struct task *task)
{
	return task && !task->idle && filter_task(map->reading.filter, task);
}

/* A gap is found only afterwards, so nothing can be printed until the end. */
static void on_slice(struct observer *observer, const struct slice *whole)
{
	struct cpu_map *map = container_of(observer, struct cpu_map, observer);
	struct slice slice = *whole;

	if (filter_slice(map->reading.filter, &slice))
		array_push(&map->cells.list, {
			slice.start_ns, slice.end_ns - slice.start_ns,
			slice.end_ns - slice.start_ns,
			slice.task, slice.cpu, map->cells.list.nr
		});
}

static int compare_by_time(const void *left, const void *right)
{
	const struct cell *a = left, *b = right;

	return compare_numbers(a->start_ns, b->start_ns) ?: compare_numbers(a->cpu, b->cpu) ?:
	       compare_numbers(a->order, b->order);
}

static int compare_by_cpu(const void *left, const void *right)
{
	const struct cell *a = left, *b = right;

	return compare_numbers(a->cpu, b->cpu) ?: compare_by_time(a, b);
}

/*
 * Gives @cell to whoever had most of it, where a chosen thread beats any that the filter leaves
 * out. @slice is the first of its CPU that overlaps it. Returns the first that outlasts it.
 */
static const struct cell *sum_interval(struct cpu_map *map, struct cell *cell,
				       const struct cell *slice)
{
	const struct cell *first = slice, *limit = map->cells.list.items + map->cells.list.nr;
	u64 end_ns = cell->start_ns + cell->length_ns, gap_ns = 0;
	bool by_task = map->reading.filter->by_task;

	for (; slice < limit && slice->cpu == cell->cpu && slice->start_ns < end_ns; slice++) {
		u64 *run_ns = slice->task ? &label_of(map, slice->task)->run_ns : &gap_ns;
		int rank = by_task ? is_chosen(map, slice->task) - is_chosen(map, cell->task) : 0;

		*run_ns += min(slice->start_ns + slice->length_ns, end_ns) -
			   max(slice->start_ns, cell->start_ns);
		if (rank > 0 || (!rank && *run_ns > cell->run_ns)) {
			cell->task = slice->task;
			cell->run_ns = *run_ns;
		}
	}
	for (const struct cell *done = first; done < slice; done++) {
		if (done->task)
			label_of(map, done->task)->run_ns = 0;
	}
	return slice - (slice > first && slice[-1].start_ns + slice[-1].length_ns > end_ns);
}

/* Replaces the slices by a cell for each CPU and interval. */
static int sum_intervals(struct cpu_map *map)
{
	u64 from_ns = filter_start_ns(map->reading.filter),
	    to_ns = filter_end_ns(map->reading.filter);
	const struct cell *slice, *limit;
	struct cells sums = {};
	u64 nr_cpus = 0;

	model_for_each_cpu(cpu, map->reading.model)
		nr_cpus += filter_cpu(map->reading.filter, cpu->id);
	if ((to_ns - from_ns) / interval_ns > MAX_CELLS / (nr_cpus ?: 1))
		return pr_err("that is more than %s cells "
			      "(use a longer --interval, or --from and --to)",
			      count_text(MAX_CELLS));
	if (!map->cells.list.nr)
		return 0;

	array_sort(&map->cells.list, compare_by_cpu);
	limit = map->cells.list.items + map->cells.list.nr;
	for (slice = map->cells.list.items; slice < limit;) {
		u16 cpu = slice->cpu;

		for (u64 start_ns = from_ns; start_ns < to_ns; start_ns += interval_ns) {
			array_push(&sums.list, { start_ns, min(interval_ns, to_ns - start_ns),
						 .cpu = cpu });
			slice = sum_interval(map, array_last(&sums.list), slice);
		}
		while (slice < limit && slice->cpu == cpu)
			slice++;
	}
	array_free(&map->cells.list);
	map->cells = sums;
	return 0;
}

/* A0 to Z0, then A1... */
static const char *format_symbol(char text[SYMBOL_SIZE], u32 number)
{
	snprintf(text, SYMBOL_SIZE, "%c%u", 'A' + (number - 1) % LETTERS, (number - 1) / LETTERS);
	return text;
}

static const char *symbol_of(const struct cpu_map *map, const struct task *task,
			     char text[SYMBOL_SIZE])
{
	if (is_chosen(map, task))
		return format_symbol(text, label_of(map, task)->number);
	return !task ? "?" : task->idle ? "." : "-";
}

static void give_labels(struct cpu_map *map)
{
	array_for_each(cell, &map->cells.list) {
		if (is_chosen(map, cell->task) && !label_of(map, cell->task)->number)
			label_of(map, cell->task)->number = ++map->nr_labels;
	}
}

static void print_rows(struct cpu_map *map)
{
	static const struct column columns[] = {
		{ "start_ns" }, { "duration_ns" }, { "cpu" }, { "state" }, { "utid" }, { "tid" },
		{ "name" }, { "run_ns" },
	};
	struct table *table = table_open(&map->reading.output, NULL, columns, ARRAY_SIZE(columns),
					 0);

	array_for_each(cell, &map->cells.list) {
		const struct task *task = cell->task;
		bool chosen = is_chosen(map, task);

		if (map->reading.filter->by_task && !chosen)
			continue;
		table_u64(table, cell->start_ns);
		table_u64(table, cell->length_ns);
		table_u64(table, cell->cpu);
		table_text(table, chosen ? "busy" : task ? "idle" : "unknown");
		table_u64_if(table, chosen, chosen ? task->utid : 0);
		table_u64_if(table, chosen, chosen ? task->tid : 0);
		table_text(table, chosen ? task_name(task) : NULL);
		table_u64(table, cell->run_ns);
	}
	table_close(table);
}

/* The present line of the text. */
struct line {
	int width;			/* of a CPU's column */
	u32 nr_explained;
	struct { const struct task *task; bool starts; } cpus[MAX_CPUS];
};

static void print_line(struct cpu_map *map, struct line *line, u64 time_ns)
{
	const struct model *model = map->reading.model;
	const char *separator = "  ";
	char text[SYMBOL_SIZE];

	printf("%10s ", seconds_text(time_ns - model->start_ns, 6));
	model_for_each_cpu(cpu, model) {
		const char *symbol = symbol_of(map, line->cpus[cpu->id].task, text);

		if (filter_cpu(map->reading.filter, cpu->id))
			printf("%*s%s", line->width - (int)strlen(symbol),
			       line->cpus[cpu->id].starts ? "*" : "", symbol);
		line->cpus[cpu->id].starts = false;
	}
	model_for_each_cpu(cpu, model) {
		const struct task *task = line->cpus[cpu->id].task;

		if (!is_chosen(map, task) || label_of(map, task)->number <= line->nr_explained)
			continue;
		line->nr_explained++;
		printf("%s%s = %s (%u)", separator, symbol_of(map, task, text),
		       printable(task_name(task) ?: "?"), task->tid);
		separator = ", ";
	}
	putchar('\n');
}

static void print_text(struct cpu_map *map)
{
	const struct filter *filter = map->reading.filter;
	struct line *line = xzalloc(sizeof(*line));
	char text[SYMBOL_SIZE];
	bool news = false;

	give_labels(map);
	line->width = 2 + max(strlen(format_symbol(text, map->nr_labels ?: 1)),
			      (size_t)snprintf(NULL, 0, "%u", map->reading.model->nr_cpus - 1));
	printf("%s  . idle  ? unknown%s\n%10s ",
	       interval_ns ? "Who ran longest in each interval:" : "* starts to run",
	       filter->by_task ? "  - another thread" : "", "time, cpu");
	model_for_each_cpu(cpu, map->reading.model) {
		if (filter_cpu(filter, cpu->id))
			printf("%*u", line->width, cpu->id);
	}
	putchar('\n');

	array_for_each(cell, &map->cells.list) {
		const struct cell *next = cell == array_last(&map->cells.list) ? NULL : cell + 1;
		bool notable = !filter->by_task || is_chosen(map, cell->task) ||
			       is_chosen(map, line->cpus[cell->cpu].task);

		line->cpus[cell->cpu].task = cell->task;
		line->cpus[cell->cpu].starts = !interval_ns && notable && cell->task;
		news |= notable || interval_ns;
		if (news && (!next || next->start_ns != cell->start_ns || next->cpu == cell->cpu)) {
			print_line(map, line, cell->start_ns);
			news = false;
		}
	}
	free(line);
}

static int run_map(int argc, char **argv)
{
	struct cpu_map map = {
		.observer = { .slice = on_slice, .task_data_size = sizeof(struct label) },
	};
	int ret;

	ret = reading_open(&map.reading, argv[0], 0);
	if (ret)
		goto close;
	model_observe(map.reading.model, &map.observer);
	ret = reading_run(&map.reading) ?: interval_ns ? sum_intervals(&map) : 0;
	if (ret)
		goto close;

	array_sort(&map.cells.list, compare_by_time);
	if (chosen_format == OUTPUT_TEXT)
		print_text(&map);
	else
		print_rows(&map);
close:
	reading_close(&map.reading);
	array_free(&map.cells.list);
	return ret;
}

static const struct cli_option options[] = {
	OPT_DURATION('i', "interval", "a line for each such interval, and not for each switch",
		     &interval_ns, 1),
	OPT_JSON,
	OPT_CSV,
	OPT_FILTER,
	OPT_END
};

const struct command map_command = {
	.name = "map",
	.summary = "show what ran on each CPU, side by side",
	.operands = "[FILE]",
	.description =
		"Show what ran where, with a column for each CPU and a line for each switch, in\n"
		"seconds since the trace began. A thread's symbol is explained where it first\n"
		"appears. FILE is " DEFAULT_TRACE_PATH " by default.\n",
	.examples =
		"schedmon map --from 4.58s --to 4.67s\n"
		"schedmon map --interval 100ms\n"
		"schedmon map --comm 'worker*' --cpu 0-7 | less\n",
	.options = options,
	.max_operands = 1,
	.run = run_map,
};
