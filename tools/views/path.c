// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/doubts.h"
#include "analysis/shares.h"
#include "analysis/sites.h"
#include "base/units.h"
#include "output/escape.h"
#include "output/table.h"
#include "views/path.h"

#define DETAIL_WIDTH	60

struct printer {
	struct output *out;
	const struct path *path;
	struct table *table;
	size_t top;
	ARRAY(struct node) longest;
};

static u64 path_ns(const struct path *path)
{
	return path->window.end_ns - path->window.start_ns;
}

static u32 count_cpus(const struct model *model)
{
	return model_count_cpus(model) ?: model->info->nr_cpus;
}

/* "behind hog (12)", "in fdatasync on nullb0", to be freed; or NULL. */
static char *step_detail(const struct node *step)
{
	char *site = site_text(step->site), *detail;

	if (site) {
		detail = xasprintf("in %s", site);
		free(site);
		return detail;
	}
	if (step->cgroup)
		return xasprintf("of %s", cgroup_text(step->cgroup));
	if (step->other && step->ending == ENDED_UNSEEN)
		return xasprintf("%s %s", step->reason == REASON_INTERRUPTED ? "by" : "behind",
				 task_text(step->other));
	if (step->reason == REASON_ASLEEP && step->ending == ENDED_BY_INTERRUPT)
		return xstrdup("until a timer or a device woke it");
	return NULL;
}

static void put_reason(const struct printer *printer, enum reason reason)
{
	bool text = printer->out->format == OUTPUT_TEXT;

	table_text(printer->table, text ? reason_info[reason].label : reason_info[reason].key);
}

static void put_detail(struct table *table, const struct node *step)
{
	char *detail = step_detail(step);

	table_text(table, detail);
	free(detail);
}

static void print_totals(struct printer *printer)
{
	static const struct column columns[] = {
		{ "name", "on the critical path" },
		{ "reason", "reason" },
		{ "ns", "time", COLUMN_DURATION },
		{ NULL, "share", COLUMN_SHARE },
		{ "steps", "steps", COLUMN_COUNT },
		{ "longest_start_ns" },
		{ "longest_ns" },
		{ "arguments", "the longest ran with", .max_width = DETAIL_WIDTH / 2,
		  .optional = true },
		{ "detail", "the longest was", .max_width = DETAIL_WIDTH, .optional = true },
	};
	const struct path *path = printer->path;
	size_t nr = min(printer->top ?: SIZE_MAX, path->totals.nr);
	u64 rest_ns = path_ns(path);

	printer->table = table_open(printer->out, "totals", columns, ARRAY_SIZE(columns), 0);
	for (const struct path_total *total = path->totals.items; nr--; total++) {
		table_text(printer->table, task_name(total->longest.task));
		put_reason(printer, total->longest.reason);
		table_u64(printer->table, total->ns);
		table_real(printer->table, (double)total->ns / path_ns(path));
		table_u64(printer->table, total->nr_steps);
		table_u64(printer->table, total->longest.start_ns);
		table_u64(printer->table, total->longest.end_ns - total->longest.start_ns);
		table_text(printer->table, task_arguments(total->longest.task));
		put_detail(printer->table, &total->longest);
		rest_ns -= total->ns;
	}
	table_close(printer->table);
	if (rest_ns)
		fprintf(printer->out->file, "The other %s come to %s.\n",
			count_text(path->totals.nr - printer->top), duration_text(rest_ns));
}

static const struct column step_columns[] = {
	{ "start_ns" },
	{ NULL, "at", COLUMN_SECONDS, 10 },
	{ "ns", "time", COLUMN_DURATION, 7 },
	{ "utid" },
	{ "tid", "tid", COLUMN_NUMBER, 7 },
	{ "name", "name", COLUMN_TEXT, TASK_NAME_SIZE - 1 },
	{ "reason", "reason", COLUMN_TEXT, 18 },
	{ "culprit_tid" },
	{ "function" },
	{ "arguments", "arguments", .max_width = DETAIL_WIDTH, .optional = true },
	{ "detail", "detail", .optional = true },
};

static void put_step(void *context, const struct node *step)
{
	const struct printer *printer = context;
	const struct task *culprit = step->ending == ENDED_UNSEEN ? step->other : NULL;
	struct table *table = printer->table;

	table_u64(table, step->start_ns);
	table_u64(table, step->start_ns - printer->path->observer.model->start_ns);
	table_u64(table, step->end_ns - step->start_ns);
	table_u64(table, step->task->utid);
	table_u64(table, step->task->tid);
	table_text(table, task_name(step->task));
	put_reason(printer, step->reason);
	table_u64_if(table, culprit && !culprit->interrupt, culprit ? culprit->tid : 0);
	table_text(table, site_function(step->site));
	table_text(table, task_arguments(step->task));
	put_detail(table, step);
}

static void print_all_steps(struct printer *printer)
{
	printer->table = table_open(printer->out, "steps", step_columns, ARRAY_SIZE(step_columns),
				    TABLE_STREAM);
	path_visit(printer->path, put_step, printer);
	table_close(printer->table);
}

static int compare_starts(const void *left, const void *right)
{
	const struct node *a = left, *b = right;

	return compare_numbers(a->start_ns, b->start_ns);
}

static int compare_lengths(const void *left, const void *right)
{
	const struct node *a = left, *b = right;

	return compare_numbers(b->end_ns - b->start_ns, a->end_ns - a->start_ns) ?:
	       compare_starts(a, b);
}

static void drop_short_steps(struct printer *printer)
{
	array_sort(&printer->longest, compare_lengths);
	printer->longest.nr = min(printer->longest.nr, printer->top);
}

static void keep_step(void *context, const struct node *step)
{
	struct printer *printer = context;

	array_push(&printer->longest, *step);
	if (printer->longest.nr / 2 >= printer->top)
		drop_short_steps(printer);
}

static void print_longest_steps(struct printer *printer)
{
	path_visit(printer->path, keep_step, printer);
	drop_short_steps(printer);
	array_sort(&printer->longest, compare_starts);
	printer->table = table_open(printer->out, NULL, step_columns, ARRAY_SIZE(step_columns), 0);
	array_for_each(step, &printer->longest)
		put_step(printer, step);
	table_close(printer->table);
	array_free(&printer->longest);
}

static void print_text(struct printer *printer, const char *doubts)
{
	const struct path *path = printer->path;
	const struct model *model = path->observer.model;
	const char *command = path->of_command ? model->info->command : NULL;
	double own_cpus = (double)path->own_cpu_ns / path_ns(path);
	double other_cpus = (double)(path->all_cpu_ns - path->own_cpu_ns) / path_ns(path);
	FILE *file = printer->out->file;

	fprintf(file, "%s: %s, using %.1f of %u CPU%s", printable(command ?: task_text(path->task)),
		duration_text(path_ns(path)), own_cpus, count_cpus(model),
		plural(count_cpus(model)));
	if (other_cpus >= 0.05)
		fprintf(file, ", while other programs used %.1f", other_cpus);
	fputc('\n', file);
	if (path->nr_chosen > 1)
		fprintf(file, "That is one of %s chosen threads (--tid chooses another).\n",
			count_text(path->nr_chosen));
	if (doubts)
		fprintf(file, "%s\n", printable(doubts));
	fputc('\n', file);
	print_totals(printer);

	if (printer->top && printer->top < path->nr_steps)
		fprintf(file, "\nThe %s longest of %s steps, in order (--top 0 shows all)\n",
			count_text(printer->top), count_text(path->nr_steps));
	else
		fputs("\nThe steps, in order\n", file);
	if (printer->top)
		print_longest_steps(printer);
	else
		print_all_steps(printer);
}

static void print_members(struct printer *printer)
{
	const struct path *path = printer->path;
	const struct model *model = path->observer.model;
	struct output *out = printer->out;

	json_write(out, "utid", json_u64(path->task->utid));
	json_write(out, "tid", json_u64(path->task->tid));
	json_write(out, "name", json_text(task_name(path->task)));
	json_write(out, "command", json_text(path->of_command ? model->info->command : NULL));
	json_write(out, "start_ns", json_u64(path->window.start_ns));
	json_write(out, "duration_ns", json_u64(path_ns(path)));
	json_write(out, "cpus", json_u64(count_cpus(model)));
	json_write(out, "own_cpu_ns", json_u64(path->own_cpu_ns));
	json_write(out, "all_cpu_ns", json_u64(path->all_cpu_ns));
	print_totals(printer);
}

static void print_json(struct printer *printer, const char *doubts)
{
	json_begin_object(printer->out, NULL);
	json_write(printer->out, "doubts", json_text(doubts));
	print_members(printer);
	print_all_steps(printer);
	json_end(printer->out);
}

void path_print_summary(struct output *out, const char *key, const struct path *path)
{
	json_begin_object(out, key);
	print_members(&(struct printer){ out, path });
	json_end(out);
}

void path_print(struct output *out, const struct path *path, size_t top)
{
	struct printer printer = { out, path, .top = out->format == OUTPUT_TEXT ? top : 0 };
	char *doubts = trace_doubts(path->observer.model);

	if (out->format == OUTPUT_TEXT)
		print_text(&printer, doubts);
	else if (out->format == OUTPUT_JSON)
		print_json(&printer, doubts);
	else
		print_all_steps(&printer);
	free(doubts);
}
