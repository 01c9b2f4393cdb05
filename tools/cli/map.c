// SPDX-License-Identifier: GPL-2.0-only
/* schedmon map: what ran where, with a column for each CPU and a symbol for each thread. */
#include "analysis/occupancy.h"
#include "base/error.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/common/reading.h"
#include "output/escape.h"
#include "output/table.h"

#define SYMBOL_SIZE	12
#define LETTERS		26
#define MAX_CELLS	10000000

struct cpu_map {
	struct reading reading;
	struct occupancy occupancy;
	u32 *labels;			/* by utid; from 1, in the order in which they are shown */
	u32 nr_labels;
};

static u64 interval_ns;

static bool is_chosen(const struct cpu_map *map, const struct task *task)
{
	return occupancy_shows(&map->occupancy, task);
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
		return format_symbol(text, map->labels[task->utid]);
	return !task ? "?" : task->idle ? "." : "-";
}

static void give_labels(struct cpu_map *map)
{
	map->labels = xcalloc(map->reading.model->tasks.nr + 1, sizeof(*map->labels));
	array_for_each(cell, &map->occupancy.list) {
		if (is_chosen(map, cell->task) && !map->labels[cell->task->utid])
			map->labels[cell->task->utid] = ++map->nr_labels;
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

	array_for_each(cell, &map->occupancy.list) {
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

		if (!is_chosen(map, task) || map->labels[task->utid] <= line->nr_explained)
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

	array_for_each(cell, &map->occupancy.list) {
		bool ends_line = cell == array_last(&map->occupancy.list) ||
				 cell[1].start_ns != cell->start_ns || cell[1].cpu == cell->cpu;
		bool notable = !filter->by_task || is_chosen(map, cell->task) ||
			       is_chosen(map, line->cpus[cell->cpu].task);

		line->cpus[cell->cpu].task = cell->task;
		line->cpus[cell->cpu].starts = !interval_ns && notable && cell->task;
		news |= notable || interval_ns;
		if (news && ends_line) {
			print_line(map, line, cell->start_ns);
			news = false;
		}
	}
	free(line);
}

/* Of a finished reading. */
static int check_size(const struct filter *filter)
{
	u64 nr_intervals = filter_length_ns(filter) / interval_ns;
	u64 nr_cpus = 0;

	model_for_each_cpu(cpu, filter->observer.model)
		nr_cpus += filter_cpu(filter, cpu->id);
	if (nr_intervals <= MAX_CELLS / (nr_cpus ?: 1))
		return 0;
	return pr_err("that is more than %s cells (use a longer --interval, or --from and --to)",
		      count_text(MAX_CELLS));
}

/* A gap is found only afterwards, so nothing can be printed until the end. */
static int read_map(struct cpu_map *map, const char *path)
{
	struct reading *reading = &map->reading;

	if (reading_open(reading, path, interval_ns ? READ_PREVIEW : 0) ||
	    (interval_ns && check_size(reading->earlier->filter)))
		return -1;
	occupancy_attach(&map->occupancy, reading->filter, interval_ns);
	return reading_run(reading);
}

static int run_map(int argc, char **argv)
{
	struct cpu_map map = {};
	int ret = read_map(&map, argv[0]);

	if (!ret && chosen_format == OUTPUT_TEXT)
		print_text(&map);
	else if (!ret)
		print_rows(&map);
	reading_close(&map.reading);
	occupancy_free(&map.occupancy);
	free(map.labels);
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
