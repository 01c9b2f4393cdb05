// SPDX-License-Identifier: GPL-2.0-only
#include "output/escape.h"
#include "output/table.h"
#include "views/map.h"

#define SYMBOL_SIZE	(1 + UNIT_TEXT_SIZE)
#define LETTERS		26
#define TIME_WIDTH	10

/* Only the columns that change are written again for each line. */
struct map_text {
	FILE *file;
	struct occupancy *occupancy;
	u32 *labels;			/* by utid; from 1, in the order in which they are shown */
	u32 nr_labels;
	size_t width;			/* of a CPU's column */
	struct strbuf columns;
	struct strbuf line, legend;
	ARRAY(char *) stars;		/* in @columns, for this line alone */
	struct { size_t offset; bool chosen; } cpus[MAX_CPUS];
};

static void print_rows(struct output *out, struct occupancy *occupancy)
{
	static const struct column columns[] = {
		{ "start_ns" }, { "duration_ns" }, { "cpu" }, { "state" }, { "utid" }, { "tid" },
		{ "name" }, { "run_ns" },
	};
	struct table *table = table_open(out, NULL, columns, ARRAY_SIZE(columns), 0);

	spool_for_each(struct cpu_turn, turn, &occupancy->turns) {
		const struct task *task = turn->task;
		bool chosen = occupancy_shows(occupancy, task);

		if (ferror_unlocked(out->file))
			break;
		if (occupancy->filter->by_task && !chosen)
			continue;
		table_u64(table, turn->start_ns);
		table_u64(table, turn->length_ns);
		table_u64(table, turn->cpu);
		table_text(table, chosen ? "busy" : task ? "idle" : "unknown");
		table_u64_if(table, chosen, chosen ? task->utid : 0);
		table_u64_if(table, chosen, chosen ? task->tid : 0);
		table_text(table, chosen ? task_name(task) : NULL);
		table_u64(table, turn->run_ns);
	}
	table_close(table);
}

/* A0 to Z0, then A1... */
static const char *format_symbol(char text[SYMBOL_SIZE], u32 label)
{
	text[0] = 'A' + (label - 1) % LETTERS;
	format_number(text + 1, (label - 1) / LETTERS);
	return text;
}

/* Adds a thread to the line's legend when it first appears. */
static const char *symbol_of(struct map_text *map, const struct task *task, char text[SYMBOL_SIZE])
{
	if (!occupancy_shows(map->occupancy, task))
		return !task ? "?" : task->idle ? "." : "-";
	if (map->labels[task->utid])
		return format_symbol(text, map->labels[task->utid]);

	map->labels[task->utid] = ++map->nr_labels;
	strbuf_strings(&map->legend, map->legend.bytes.nr ? ", " : "  ",
		       format_symbol(text, map->nr_labels), " = ",
		       printable(task_name(task) ?: "?"), " (", number_text(task->tid), ")");
	return text;
}

/* Returns whether that calls for a line. */
static bool put_turn(struct map_text *map, const struct cpu_turn *turn)
{
	const struct occupancy *occupancy = map->occupancy;
	char *column = map->columns.bytes.items + map->cpus[turn->cpu].offset, text[SYMBOL_SIZE];
	bool chosen = occupancy_shows(occupancy, turn->task);
	bool notable = !occupancy->filter->by_task || chosen || map->cpus[turn->cpu].chosen;
	const char *symbol = symbol_of(map, turn->task, text);
	size_t length = strlen(symbol);
	char *start = column + map->width - length;

	memset(column, ' ', map->width);
	memcpy(start, symbol, length);
	if (!occupancy->interval_ns && notable && turn->task) {
		start[-1] = '*';
		array_push(&map->stars, start - 1);
	}
	map->cpus[turn->cpu].chosen = chosen;
	return notable || occupancy->interval_ns;
}

static void print_line(struct map_text *map, u64 time_ns)
{
	const char *time = seconds_text(time_ns - map->occupancy->observer.model->start_ns, 6);

	strbuf_pad(&map->line, ' ', strlen(time), TIME_WIDTH);
	strbuf_string(&map->line, time);
	strbuf_char(&map->line, ' ');
	strbuf_write(&map->line, map->file);
	fwrite_unlocked(map->columns.bytes.items, 1, map->columns.bytes.nr, map->file);
	strbuf_char(&map->legend, '\n');
	strbuf_write(&map->legend, map->file);
	array_for_each(star, &map->stars)
		**star = ' ';
	map->stars.nr = 0;
}

static void print_heading(struct map_text *map)
{
	const struct occupancy *occupancy = map->occupancy;
	const struct model *model = occupancy->observer.model;
	char text[SYMBOL_SIZE];

	format_symbol(text, occupancy_count_threads(occupancy) ?: 1);
	map->width = 2 + max(strlen(text), count_digits(model->nr_cpus - 1));
	fprintf(map->file, "%s  . idle  ? unknown%s\n%*s ",
		occupancy->interval_ns ? "Who ran longest in each interval:" : "* starts to run",
		occupancy->filter->by_task ? "  - another thread" : "", TIME_WIDTH, "time, cpu");
	model_for_each_cpu(cpu, model) {
		if (!filter_cpu(occupancy->filter, cpu->id))
			continue;
		fprintf(map->file, "%*u", (int)map->width, cpu->id);
		map->cpus[cpu->id].offset = map->columns.bytes.nr;
		strbuf_pad(&map->columns, ' ', 1, map->width);
		strbuf_char(&map->columns, '?');
	}
	fputc('\n', map->file);
}

static void print_text(FILE *file, struct occupancy *occupancy)
{
	struct map_text *map = xzalloc(sizeof(*map));
	struct cpu_turn last = {};
	bool news = false;

	map->file = file;
	map->occupancy = occupancy;
	map->labels = xcalloc(occupancy->observer.model->tasks.nr + 1, sizeof(*map->labels));
	print_heading(map);
	spool_for_each(struct cpu_turn, turn, &occupancy->turns) {
		if (ferror_unlocked(file))
			break;
		if (news && (turn->start_ns != last.start_ns || turn->cpu == last.cpu)) {
			print_line(map, last.start_ns);
			news = false;
		}
		news |= put_turn(map, turn);
		last = *turn;
	}
	if (news)
		print_line(map, last.start_ns);

	strbuf_free(&map->columns);
	strbuf_free(&map->line);
	strbuf_free(&map->legend);
	array_free(&map->stars);
	free(map->labels);
	free(map);
}

int print_map(struct output *out, struct occupancy *occupancy)
{
	if (spool_check(&occupancy->turns))
		return -1;
	if (out->format == OUTPUT_TEXT)
		print_text(out->file, occupancy);
	else
		print_rows(out, occupancy);
	return spool_check(&occupancy->turns);
}
