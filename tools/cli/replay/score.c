// SPDX-License-Identifier: GPL-2.0-only
/* Prints a replay's score. */
#include "base/error.h"
#include "base/units.h"
#include "cli/replay/print.h"
#include "output/escape.h"
#include "output/json.h"
#include "output/table.h"

#define NAME_WIDTH	16
#define CELL_SIZE	24

static const struct {
	enum metric metric;
	const char *key, *title;	/* without a title, it is not in the text */
	enum column_type type;
} figures[] = {
	{ METRIC_RUN, "run_ns", "ran", COLUMN_DURATION },
	{ METRIC_WAIT, "wait_ns", "waited", COLUMN_DURATION },
	{ METRIC_WAIT_P50, "wait_p50_ns", NULL, COLUMN_DURATION },
	{ METRIC_WAIT_P99, "wait_p99_ns", "p99", COLUMN_DURATION },
	{ METRIC_WAIT_MAX, "wait_max_ns", NULL, COLUMN_DURATION },
	{ METRIC_SWITCHES, "switches", "switches", COLUMN_COUNT },
};

#define for_each_figure(figure) \
	for (typeof(*figures) *figure = figures; figure < figures + ARRAY_SIZE(figures); figure++)

enum side { RECORDED, UNCHANGED, REPLAYED, NR_SIDES };

static const char *const side_keys[] = { "recorded", "unchanged", "replayed" };

struct row {
	const struct task *task;	/* NULL for the total */
	struct metrics means[NR_SIDES], spreads[NR_SIDES];
};

struct rows {
	ARRAY(struct row) list;		/* the most time runnable first */
	struct row total;
	const struct score *scores[NR_SIDES];
};

struct metrics recorded_metrics(const struct activities *activities, const struct task *task)
{
	return metrics_of(task_totals(&activities->totals, task));
}

static u64 runnable_ns(const struct row *row)
{
	return row->means[RECORDED].values[METRIC_RUN] + row->means[RECORDED].values[METRIC_WAIT];
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return compare_numbers(runnable_ns(b), runnable_ns(a)) ?:
	       compare_numbers(a->task->utid, b->task->utid);
}

/* Totals are over the tasks that were replayed, so that a removed one counts on neither side. */
static void build_rows(struct rows *rows, const struct replay_report *report)
{
	*rows = (struct rows){ .scores = { NULL, report->unchanged, report->replayed } };
	array_for_each(thread, &report->replayed->plan->threads) {
		struct row *row = array_add(&rows->list);

		row->task = thread->task;
		row->means[RECORDED] = recorded_metrics(report->activities, thread->task);
		for (int side = 0; side < NR_SIDES; side++) {
			if (rows->scores[side]) {
				const struct task_score *score = score_of(rows->scores[side],
									  thread->task);

				row->means[side] = task_score_means(score);
				row->spreads[side] = task_score_spreads(score);
			}
			metrics_add(&rows->total.means[side], &row->means[side]);
		}
	}
	rows->total.spreads[REPLAYED] = task_score_spreads(&report->replayed->total);
	array_sort(&rows->list, compare_rows);
}

void print_caveats(struct output *out, const struct caveats *caveats)
{
	if (out->format == OUTPUT_JSON) {
		json_begin_array(out, "not_reproduced");
		array_for_each(text, &caveats->list)
			json_write(out, NULL, json_text(*text));
		json_end(out);
		json_write(out, "doubts", json_text(caveats->doubts));
	} else if (out->format == OUTPUT_CSV && caveats->doubts) {
		pr_warn("these figures are in doubt. %s", caveats->doubts);
	} else if (out->format == OUTPUT_TEXT && caveats->list.nr) {
		puts("\nNot reproduced");
		array_for_each(text, &caveats->list)
			printf("  %s\n", printable(*text));
	}
}

void print_doubts(const struct caveats *caveats)
{
	if (caveats->doubts)
		printf("These figures are in doubt. %s\n", caveats->doubts);
}

static const char *format_change(char text[CELL_SIZE], u64 old, u64 new)
{
	double percent = old ? 100 * ((double)new - old) / old : 0;

	if (!old && new)
		return NULL;
	if (percent >= 900)
		snprintf(text, CELL_SIZE, "%.0fx", (double)new / old);
	else
		snprintf(text, CELL_SIZE, "%+.1f%%", percent);
	return text;
}

static const char *format_spread(char text[CELL_SIZE], u64 mean, u64 spread)
{
	snprintf(text, CELL_SIZE, "+-%.1f%%", mean ? 100.0 * spread / mean : 0);
	return text;
}

/* Right-aligned, which a column of text is not. */
static void put_percent(struct table *table, const char *text)
{
	char padded[CELL_SIZE + 8];

	snprintf(padded, sizeof(padded), "%7s", text ?: "-");
	table_text(table, padded);
}

static void put_comparison(struct table *table, const struct row *row, enum side old, enum side new,
			   enum metric metric)
{
	bool had = metric_known(&row->means[old], metric);
	bool has = metric_known(&row->means[new], metric);
	u64 was = row->means[old].values[metric], is = row->means[new].values[metric];
	char text[CELL_SIZE];

	table_u64_if(table, had, was);
	table_u64_if(table, has, is);
	put_percent(table, had && has ? format_change(text, was, is) : NULL);
	put_percent(table, metric_known(&row->spreads[new], metric) ?
			   format_spread(text, is, row->spreads[new].values[metric]) : NULL);
}

/* Two figures side by side are as many as fit in a terminal. */
static void print_pair(struct output *out, const struct rows *rows, size_t nr_rows, enum side old,
		       const enum metric pair[2], bool repeated)
{
	struct column columns[2 + 2 * 4] = {
		{ NULL, "tid", COLUMN_NUMBER }, { NULL, "name", .max_width = NAME_WIDTH },
	};
	struct column *column = columns + 2;
	struct table *table;

	for (int i = 0; i < 2; i++) {
		for_each_figure(figure) {
			if (figure->metric != pair[i])
				continue;
			*column++ = (struct column){ NULL, figure->title, figure->type };
			*column++ = (struct column){ NULL, old == RECORDED ? "replay" : "what if",
						     figure->type };
			*column++ = (struct column){ NULL, old == RECORDED ? "  error" :
									     " change" };
			*column++ = (struct column){ NULL, repeated ? " spread" : NULL };
		}
	}
	putchar('\n');
	table = table_open(out, NULL, columns, ARRAY_SIZE(columns), 0);
	for (size_t i = 0; i < nr_rows + (rows->list.nr > 1); i++) {
		const struct row *row = i < nr_rows ? &rows->list.items[i] : &rows->total;

		table_u64_if(table, row->task, row->task ? row->task->tid : 0);
		table_text(table, row->task ? task_name(row->task) : "(all)");
		put_comparison(table, row, old, REPLAYED, pair[0]);
		put_comparison(table, row, old, REPLAYED, pair[1]);
	}
	table_close(table);
}

static void print_wall(const char *label, const struct statistic *wall_ns, u64 old_ns)
{
	char text[CELL_SIZE];

	printf(", %s %s (%s", label, duration_text(statistic_mean(wall_ns)),
	       format_change(text, old_ns, statistic_mean(wall_ns)) ?: "-");
	if (wall_ns->count > 1)
		printf(", spread %s",
		       format_spread(text, statistic_mean(wall_ns), statistic_spread(wall_ns)));
	putchar(')');
}

/* How far a what-if can be trusted. */
static void print_fidelity(const struct row *total)
{
	const struct metrics *was = &total->means[RECORDED], *is = &total->means[UNCHANGED];
	const char *separator = "Unchanged, against the recording:";
	char text[CELL_SIZE];

	for_each_figure(figure) {
		enum metric metric = figure->metric;

		if (!metric_known(is, metric))
			continue;
		printf("%s %s %s", separator, figure->title,
		       format_change(text, was->values[metric], is->values[metric]) ?: "-");
		separator = ",";
	}
	putchar('\n');
}

static void print_heading(const struct replay_report *report, const struct rows *rows)
{
	const struct score *replayed = report->replayed, *unchanged = report->unchanged;
	const struct plan *plan = replayed->plan, *whole = (unchanged ?: replayed)->plan;
	char *cpus = format_cpulist(plan->cpus.words, ARRAY_SIZE(plan->cpus.words));

	printf("Replayed %s thread%s", count_text(plan->threads.nr), plural(plan->threads.nr));
	if (whole->threads.nr > plan->threads.nr)
		printf(" of %s", count_text(whole->threads.nr));
	printf(" on CPU%s %s", strpbrk(cpus, ",-") ? "s" : "", cpus);
	if (replayed->wall_ns.count > 1)
		printf(", %u times", replayed->wall_ns.count);
	printf(", measured by %s\n", report->by_module ? "the module" : "the kernel's counters");
	free(cpus);

	printf("Wall time: recorded %s", duration_text(whole->wall_ns));
	print_wall(unchanged ? "unchanged" : "replayed", &(unchanged ?: replayed)->wall_ns,
		   whole->wall_ns);
	if (unchanged)
		print_wall("what if", &replayed->wall_ns, statistic_mean(&unchanged->wall_ns));
	putchar('\n');
	if (unchanged)
		print_fidelity(&rows->total);
}

static void print_text(struct output *out, const struct replay_report *report,
		       const struct rows *rows)
{
	static const enum metric pairs[][2] = {
		{ METRIC_WAIT, METRIC_WAIT_P99 }, { METRIC_RUN, METRIC_SWITCHES },
	};
	size_t nr_rows = report->top ? min((u64)rows->list.nr, report->top) : rows->list.nr;
	const struct overhead *overhead = report->overhead;

	print_doubts(report->caveats);
	print_heading(report, rows);
	if (nr_rows < rows->list.nr)
		printf("The %zu that were runnable for longest are shown (--top 0 shows all)\n",
		       nr_rows);
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		print_pair(out, rows, nr_rows, report->unchanged ? UNCHANGED : RECORDED, pairs[i],
			   report->replayed->wall_ns.count > 1);
	printf("\nOverhead, allowed for: run %s, sleep %s, wake %s, spawn %s, timers %s late\n",
	       duration_text(overhead->run_ns), duration_text(overhead->sleep_ns),
	       duration_text(overhead->wake_ns), duration_text(overhead->spawn_ns),
	       duration_text(overhead->late_ns));
}

static struct json_object *json_metrics(const struct metrics *metrics)
{
	struct json_object *object = json_new_object();

	for_each_figure(figure)
		json_set(object, figure->key, metric_known(metrics, figure->metric) ?
					      json_u64(metrics->values[figure->metric]) : NULL);
	return object;
}

static struct json_object *json_task(const struct task *task)
{
	struct json_object *object = json_new_object();

	json_set(object, "utid", json_u64(task->utid));
	json_set(object, "tid", json_u64(task->tid));
	json_set(object, "name", json_text(task_name(task)));
	return object;
}

static struct json_object *json_row(const struct rows *rows, const struct row *row)
{
	struct json_object *object = row->task ? json_task(row->task) : json_new_object();

	for (int side = 0; side < NR_SIDES; side++) {
		struct json_object *metrics = NULL;

		if (side == RECORDED || rows->scores[side])
			metrics = json_metrics(&row->means[side]);
		if (rows->scores[side])
			json_set(metrics, "spread", row->spreads[side].known ?
						    json_metrics(&row->spreads[side]) : NULL);
		json_set(object, side_keys[side], metrics);
	}
	return object;
}

static struct json_object *json_overhead(const struct overhead *overhead)
{
	struct json_object *object = json_new_object();

	json_set(object, "run_ns", json_u64(overhead->run_ns));
	json_set(object, "sleep_ns", json_u64(overhead->sleep_ns));
	json_set(object, "wake_ns", json_u64(overhead->wake_ns));
	json_set(object, "spawn_ns", json_u64(overhead->spawn_ns));
	json_set(object, "exit_ns", json_u64(overhead->exit_ns));
	json_set(object, "timer_late_ns", json_u64(overhead->late_ns));
	return object;
}

static void print_json(struct output *out, const struct replay_report *report,
		       const struct rows *rows)
{
	const struct score *replayed = report->replayed, *unchanged = report->unchanged;
	const struct plan *whole = (unchanged ?: replayed)->plan;

	json_begin_object(out, NULL);
	json_write(out, "recorded_wall_ns", json_u64(whole->wall_ns));
	json_write(out, "unchanged_wall_ns",
		   unchanged ? json_u64(statistic_mean(&unchanged->wall_ns)) : NULL);
	json_write(out, "replayed_wall_ns", json_u64(statistic_mean(&replayed->wall_ns)));
	json_write(out, "replayed_wall_spread_ns",
		   replayed->wall_ns.count > 1 ?
		   json_u64(statistic_spread(&replayed->wall_ns)) : NULL);
	json_write(out, "repeat", json_u64(replayed->wall_ns.count));
	json_write(out, "measured_by", json_text(report->by_module ? "module" : "counters"));
	json_write(out, "overhead", json_overhead(report->overhead));
	json_write(out, "total", json_row(rows, &rows->total));
	json_begin_array(out, "tasks");
	array_for_each(row, &rows->list)
		json_write(out, NULL, json_row(rows, row));
	json_end(out);
	json_begin_array(out, "removed");
	array_for_each(thread, &whole->threads) {
		if (!score_of(replayed, thread->task))
			json_write(out, NULL, json_task(thread->task));
	}
	json_end(out);
	print_caveats(out, report->caveats);
	json_end(out);
}

static void print_csv(struct output *out, const struct rows *rows)
{
	struct column columns[4 + ARRAY_SIZE(figures)] = {
		{ "utid" }, { "tid" }, { "name" }, { "source" },
	};
	struct table *table;

	for_each_figure(figure)
		columns[4 + (figure - figures)].key = figure->key;
	table = table_open(out, NULL, columns, ARRAY_SIZE(columns), 0);
	array_for_each(row, &rows->list) {
		for (int side = 0; side < NR_SIDES; side++) {
			if (side != RECORDED && !rows->scores[side])
				continue;
			table_u64(table, row->task->utid);
			table_u64(table, row->task->tid);
			table_text(table, task_name(row->task));
			table_text(table, side_keys[side]);
			for_each_figure(figure)
				table_u64_if(table, metric_known(&row->means[side], figure->metric),
					     row->means[side].values[figure->metric]);
		}
	}
	table_close(table);
}

void print_score(struct output *out, const struct replay_report *report)
{
	struct rows rows;

	build_rows(&rows, report);
	if (out->format == OUTPUT_JSON)
		print_json(out, report, &rows);
	else if (out->format == OUTPUT_CSV)
		print_csv(out, &rows);
	else
		print_text(out, report, &rows);
	if (out->format != OUTPUT_JSON)
		print_caveats(out, report->caveats);
	array_free(&rows.list);
}
