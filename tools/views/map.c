// SPDX-License-Identifier: GPL-2.0-only
#include "base/units.h"
#include "output/escape.h"
#include "output/table.h"
#include "views/map.h"

#define SYMBOL_SIZE	12
#define LETTERS		26

struct cpu_map {
	struct output *out;
	const struct occupancy *occupancy;
	const struct model *model;
	u32 *labels;			/* by utid; from 1, in the order in which they are shown */
	u32 nr_labels;
};

static bool is_chosen(const struct cpu_map *map, const struct task *task)
{
	return occupancy_shows(map->occupancy, task);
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
	map->labels = xcalloc(map->model->tasks.nr + 1, sizeof(*map->labels));
	array_for_each(cell, &map->occupancy->list) {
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
	struct table *table = table_open(map->out, NULL, columns, ARRAY_SIZE(columns),
					 0);

	array_for_each(cell, &map->occupancy->list) {
		const struct task *task = cell->task;
		bool chosen = is_chosen(map, task);

		if (map->occupancy->filter->by_task && !chosen)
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
	const struct model *model = map->model;
	const char *separator = "  ";
	char text[SYMBOL_SIZE];

	fprintf(map->out->file, "%10s ", seconds_text(time_ns - model->start_ns, 6));
	model_for_each_cpu(cpu, model) {
		const char *symbol = symbol_of(map, line->cpus[cpu->id].task, text);

		if (filter_cpu(map->occupancy->filter, cpu->id))
			fprintf(map->out->file, "%*s%s", line->width - (int)strlen(symbol),
			       line->cpus[cpu->id].starts ? "*" : "", symbol);
		line->cpus[cpu->id].starts = false;
	}
	model_for_each_cpu(cpu, model) {
		const struct task *task = line->cpus[cpu->id].task;

		if (!is_chosen(map, task) || map->labels[task->utid] <= line->nr_explained)
			continue;
		line->nr_explained++;
		fprintf(map->out->file, "%s%s = %s (%u)", separator, symbol_of(map, task, text),
		       printable(task_name(task) ?: "?"), task->tid);
		separator = ", ";
	}
	fputc('\n', map->out->file);
}

static void print_text(struct cpu_map *map)
{
	const struct filter *filter = map->occupancy->filter;
	struct line *line = xzalloc(sizeof(*line));
	char text[SYMBOL_SIZE];
	u64 interval_ns = map->occupancy->interval_ns;
	bool news = false;

	give_labels(map);
	line->width = 2 + max(strlen(format_symbol(text, map->nr_labels ?: 1)),
			      (size_t)snprintf(NULL, 0, "%u", map->model->nr_cpus - 1));
	fprintf(map->out->file, "%s  . idle  ? unknown%s\n%10s ",
	       interval_ns ? "Who ran longest in each interval:" : "* starts to run",
	       filter->by_task ? "  - another thread" : "", "time, cpu");
	model_for_each_cpu(cpu, map->model) {
		if (filter_cpu(filter, cpu->id))
			fprintf(map->out->file, "%*u", line->width, cpu->id);
	}
	fputc('\n', map->out->file);

	array_for_each(cell, &map->occupancy->list) {
		bool ends_line = cell == array_last(&map->occupancy->list) ||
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

void print_map(struct output *out, const struct occupancy *occupancy)
{
	struct cpu_map map = { out, occupancy, occupancy->observer.model };

	if (out->format == OUTPUT_TEXT)
		print_text(&map);
	else
		print_rows(&map);
	free(map.labels);
}
