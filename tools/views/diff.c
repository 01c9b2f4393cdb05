// SPDX-License-Identifier: GPL-2.0-only
/* A comparison as text, CSV or JSON, all from one table of figures. */
#include "analysis/doubts.h"
#include "base/error.h"
#include "base/units.h"
#include "output/escape.h"
#include "output/table.h"
#include "views/diff.h"
#include "views/reasons.h"

/* Totals are not scaled, so the user is told of traces whose lengths differ by more than this. */
#define LENGTH_TOLERANCE	0.1

/* The figures of a row: the rules' metrics, and then these. */
enum {
	FIRST_CAUSE = NR_METRICS,
	FIGURE_WAITS = FIRST_CAUSE + NR_CAUSES,
	FIGURE_UNKNOWN_WAITS,
	FIGURE_THREADS,
	NR_FIGURES
};

enum text_table { IN_NONE, IN_WAITS, IN_CAUSES, IN_WORK, NR_TEXT_TABLES };

static const struct {
	const char *key, *title;
	enum text_table table;
	enum { AS_PAIR, AS_PAIR_AND_SHARE, AS_CHANGE } look;
} figures[NR_FIGURES] = {
	[METRIC_WAIT] = { "wait_ns", "waited", IN_WAITS, AS_PAIR_AND_SHARE },
	[METRIC_WAIT_P50] = { "wait_p50_ns" },
	[METRIC_WAIT_P99] = { "wait_p99_ns", "p99", IN_WAITS },
	[METRIC_WAIT_MAX] = { "wait_max_ns", "max", IN_WAITS },
	[METRIC_RUN] = { "run_ns", "ran", IN_WORK, AS_PAIR_AND_SHARE },
	[METRIC_SWITCHES] = { "switches", "switches", IN_WORK, AS_PAIR_AND_SHARE },
	[FIRST_CAUSE + CAUSE_THROTTLED] = { "throttled_ns", "throttled", IN_CAUSES, AS_CHANGE },
	[FIRST_CAUSE + CAUSE_CONTENDED] = { "contended_ns", "contended", IN_CAUSES, AS_CHANGE },
	[FIRST_CAUSE + CAUSE_IDLE_CPU] = { "idle_cpu_ns", "idle CPU", IN_CAUSES, AS_CHANGE },
	[FIRST_CAUSE + CAUSE_UNKNOWN] = { "unknown_ns", "unknown", IN_CAUSES, AS_CHANGE },
	[FIGURE_WAITS] = { "waits" },
	[FIGURE_UNKNOWN_WAITS] = { "unknown_waits" },
	[FIGURE_THREADS] = { "threads", "threads", IN_WORK },
};

static const char *const headings[NR_TEXT_TABLES] = {
	[IN_WAITS] = "Waiting for a CPU",
	[IN_CAUSES] = "The change in waiting, by cause",
	[IN_WORK] = "Running",
};

static const char *const side_names[NR_SIDES] = { "old", "new" };

struct value {
	bool known;
	u64 amount;
};

static bool is_recorded(const struct comparison *comparison, enum side side, int figure)
{
	const struct task_totals *all = &comparison->diff.total.sides[side].totals;

	return figures[figure].table != IN_CAUSES ||
	       cause_is_shown(figure - FIRST_CAUSE, model_on(comparison, side)->info->has,
			      all->throttled_ns - all->time.ns[REASON_QUOTA]);
}

static struct value value_of(const struct comparison *comparison, const struct diff_row *row,
			     enum side side, int figure)
{
	const struct diff_figures *own = &row->sides[side];
	struct metrics metrics;

	if (figure == FIGURE_THREADS)
		return (struct value){ true, own->nr_tasks };
	if (figure == FIGURE_UNKNOWN_WAITS)
		return (struct value){ own->nr_tasks, own->totals.unknown_waits };
	if (figure == FIGURE_WAITS)
		return (struct value){ own->nr_tasks, own->totals.waits.count };
	if (figure >= FIRST_CAUSE)
		return (struct value){ own->nr_tasks && is_recorded(comparison, side, figure),
				       task_causes(&own->totals).ns[figure - FIRST_CAUSE] };
	metrics = metrics_on(row, side);
	return (struct value){ metric_known(&metrics, figure), metrics.values[figure] };
}

static const char *format_value(char text[UNIT_TEXT_SIZE], int figure, struct value value)
{
	if (!value.known)
		return "-";
	return strstr(figures[figure].key, "_ns") ? format_duration(text, value.amount) :
						    format_count(text, value.amount);
}

#define value_text(figure, value)	format_value((char [UNIT_TEXT_SIZE]) {}, figure, value)

static void put_figure(struct table *table, int figure, struct value old, struct value new)
{
	struct value change = { true, max(old.amount, new.amount) - min(old.amount, new.amount) };
	char text[2 * UNIT_TEXT_SIZE];

	if (figures[figure].look == AS_CHANGE) {
		snprintf(text, sizeof(text), "%c%s", new.amount < old.amount ? '-' : '+',
			 value_text(figure, change));
		table_text(table, change.amount ? text : "0");
		return;
	}
	table_text(table, value_text(figure, old));
	snprintf(text, sizeof(text), "-> %s", value_text(figure, new));
	table_text(table, text);
	if (figures[figure].look != AS_PAIR_AND_SHARE)
		return;
	if (!old.known || !new.known)
		strcpy(text, old.known ? "gone" : "new");
	else if (!old.amount || !change.amount)
		strcpy(text, change.amount ? "from 0" : "same");
	else
		snprintf(text, sizeof(text), "%+.1f%%",
			 100 * ((double)new.amount - old.amount) / old.amount);
	table_text(table, text);
}

static void put_text_row(struct table *table, const struct comparison *comparison,
			 const struct diff_row *row, enum text_table which)
{
	table_text(table, row == &comparison->diff.total ? "(all)" : name_of(row));
	for (int figure = 0; figure < NR_FIGURES; figure++) {
		if (figures[figure].table != which)
			continue;
		/* A name that a trace lacks counts as 0 there, but a cause that it lacks cannot. */
		if (!is_recorded(comparison, SIDE_OLD, figure) ||
		    !is_recorded(comparison, SIDE_NEW, figure))
			table_null(table);
		else
			put_figure(table, figure, value_of(comparison, row, SIDE_OLD, figure),
				   value_of(comparison, row, SIDE_NEW, figure));
	}
}

static void print_text_table(struct output *out, const struct comparison *comparison,
			     enum text_table which, size_t nr_rows)
{
	struct column columns[1 + 3 * NR_FIGURES] = { { NULL, "name" } };
	const struct diff *diff = &comparison->diff;
	struct table *table;
	size_t nr = 1;

	for (int figure = 0; figure < NR_FIGURES; figure++) {
		if (figures[figure].table != which)
			continue;
		columns[nr++] = (struct column){ NULL, figures[figure].title, COLUMN_NUMBER };
		if (figures[figure].look != AS_CHANGE)
			columns[nr++] = (struct column){ NULL, "" };
		if (figures[figure].look == AS_PAIR_AND_SHARE)
			columns[nr++] = (struct column){ NULL, "change", COLUMN_NUMBER };
	}
	table = table_open(out, NULL, columns, nr, 0);
	for (size_t i = 0; i < nr_rows; i++)
		put_text_row(table, comparison, &diff->rows.items[i], which);
	if (diff->rows.nr != 1)
		put_text_row(table, comparison, &diff->total, which);
	table_close(table);
}

static void print_text(struct output *out, const struct comparison *comparison, u64 top)
{
	size_t nr = comparison->diff.rows.nr, nr_shown = top ? min((u64)nr, top) : nr;

	for (int side = 0; side < NR_SIDES; side++) {
		const struct model *model = model_on(comparison, side);

		fprintf(out->file, "%s  %s: %s\n", side_names[side], printable(model->info->name),
		       duration_text(filter_length_ns(comparison->sides[side].filter)));
		if (comparison->doubts[side])
			fprintf(out->file, "     Its figures are in doubt. %s\n",
				comparison->doubts[side]);
	}
	for (int which = IN_WAITS; which < NR_TEXT_TABLES; which++) {
		fprintf(out->file, "\n%s", headings[which]);
		if (which == IN_WAITS && nr_shown < nr)
			fprintf(out->file,
				": the %zu of %s names that changed most (--top 0 shows all)",
				nr_shown, count_text(nr));
		fputc('\n', out->file);
		print_text_table(out, comparison, which, nr_shown);
	}
}

static void print_csv(struct output *out, const struct comparison *comparison)
{
	static const struct column columns[] = {
		{ "name" }, { "metric" }, { "old" }, { "new" }, { "change" },
	};
	struct table *table = table_open(out, NULL, columns,
					 ARRAY_SIZE(columns), 0);

	array_for_each(row, &comparison->diff.rows) {
		for (int figure = 0; figure < NR_FIGURES; figure++) {
			struct value old = value_of(comparison, row, SIDE_OLD, figure);
			struct value new = value_of(comparison, row, SIDE_NEW, figure);

			table_text(table, name_of(row));
			table_text(table, figures[figure].key);
			table_u64_if(table, old.known, old.amount);
			table_u64_if(table, new.known, new.amount);
			if (old.known && new.known)
				table_s64(table, new.amount - old.amount);
			else
				table_null(table);
		}
	}
	table_close(table);
}

static struct json_object *json_sides(struct json_object *object,
				      const struct comparison *comparison,
				      const struct diff_row *row)
{
	for (int side = 0; side < NR_SIDES; side++) {
		struct json_object *own = row->sides[side].nr_tasks ? json_new_object() : NULL;

		for (int figure = 0; own && figure < NR_FIGURES; figure++) {
			struct value value = value_of(comparison, row, side, figure);

			json_set(own, figures[figure].key, json_u64_if(value.known, value.amount));
		}
		json_set(object, side_names[side], own);
	}
	return object;
}

/* Those of both traces as one text, as other commands have theirs. */
static struct json_object *json_doubts(const struct comparison *comparison)
{
	const char *old = comparison->doubts[SIDE_OLD], *new = comparison->doubts[SIDE_NEW];
	char *text = xasprintf("%s%s%s%s%s", old ? "Old trace: " : "", old ?: "",
			       old && new ? " " : "", new ? "New trace: " : "", new ?: "");
	struct json_object *object = json_text(*text ? text : NULL);

	free(text);
	return object;
}

static void print_json(struct output *out, const struct comparison *comparison)
{
	struct json_object *object;

	json_begin_object(out, NULL);
	for (int side = 0; side < NR_SIDES; side++) {
		const struct model *model = model_on(comparison, side);

		object = json_new_object();
		json_set(object, "file", json_text(model->info->name));
		json_set(object, "duration_ns",
			 json_u64(filter_length_ns(comparison->sides[side].filter)));
		json_set(object, "lost", json_u64(model->lost));
		json_set(object, "gaps", json_u64(model->gaps));
		json_set(object, "doubts", json_text(comparison->doubts[side]));
		json_write(out, side_names[side], object);
	}
	json_write(out, "doubts", json_doubts(comparison));
	json_write(out, "total",
		   json_sides(json_new_object(), comparison, &comparison->diff.total));
	json_begin_array(out, "tasks");
	array_for_each(row, &comparison->diff.rows) {
		object = json_new_object();
		json_set(object, "name", json_text(name_of(row)));
		json_set(object, "pool", json_flag(row->pool));
		json_write(out, NULL, json_sides(object, comparison, row));
	}
	json_end(out);
	json_begin_array(out, "broken_rules");
	array_for_each(breach, &comparison->breaches) {
		object = json_new_object();
		json_set(object, "rule", json_text(breach->rule->text));
		json_set(object, "name", json_text(name_of(breach->row)));
		json_set(object, "evidence", json_text(breach->evidence));
		json_write(out, NULL, object);
	}
	json_end(out);
	json_end(out);
}

static void warn_of_unlike_traces(const struct output *out, const struct comparison *comparison)
{
	u64 old_ns = filter_length_ns(comparison->sides[SIDE_OLD].filter);
	u64 new_ns = filter_length_ns(comparison->sides[SIDE_NEW].filter);
	bool of_commands = true;

	for (int side = 0; side < NR_SIDES; side++) {
		const struct model *model = model_on(comparison, side);

		if (model->gaps)
			pr_warn("%s has lost events, so its totals are too low", model->info->name);
		if (out->format == OUTPUT_CSV)
			warn_of_doubts(model);
		of_commands &= !!model->info->command;
	}
	/* A recorded command takes as long as it takes. */
	if (!of_commands && min(old_ns, new_ns) < (1 - LENGTH_TOLERANCE) * max(old_ns, new_ns))
		pr_warn("the traces last %s and %s, and totals are not scaled (--to cuts both)",
			duration_text(old_ns), duration_text(new_ns));
}

void print_comparison(struct output *out, const struct comparison *comparison, u64 top)
{
	warn_of_unlike_traces(out, comparison);
	if (out->format == OUTPUT_JSON)
		print_json(out, comparison);
	else if (out->format == OUTPUT_CSV)
		print_csv(out, comparison);
	else
		print_text(out, comparison, top);
}
