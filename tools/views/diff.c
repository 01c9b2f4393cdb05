// SPDX-License-Identifier: GPL-2.0-only
/* A comparison as text, CSV or JSON, all from one table of figures. */
#include "analysis/delay.h"
#include "analysis/doubts.h"
#include "base/error.h"
#include "base/units.h"
#include "output/escape.h"
#include "output/table.h"
#include "views/diff.h"
#include "views/reasons.h"

/* Totals are not scaled, so the user is told of traces whose lengths differ by more than this. */
#define LENGTH_TOLERANCE	0.1
#define CHANGES_WIDTH		72

/* The figures of a row: the rules' metrics, and then these. */
enum {
	FIRST_CAUSE = NR_ALL_METRICS,
	FIGURE_WAITS = FIRST_CAUSE + NR_CAUSES,
	FIGURE_UNKNOWN_WAITS,
	FIGURE_THREADS,
	FIGURE_PROCESSES,
	NR_FIGURES
};

enum text_table { IN_NONE, IN_DELAY, IN_WAITS, IN_CAUSES, IN_REASONS, IN_WORK, NR_TEXT_TABLES };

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
	[METRIC_DELAY] = { "delay_ns", "delay", IN_DELAY, AS_PAIR_AND_SHARE },
	[FIRST_CAUSE + CAUSE_THROTTLED] = { "throttled_ns", "throttled", IN_CAUSES, AS_CHANGE },
	[FIRST_CAUSE + CAUSE_CONTENDED] = { "contended_ns", "contended", IN_CAUSES, AS_CHANGE },
	[FIRST_CAUSE + CAUSE_IDLE_CPU] = { "idle_cpu_ns", "idle CPU", IN_CAUSES, AS_CHANGE },
	[FIRST_CAUSE + CAUSE_UNKNOWN] = { "unknown_ns", "unknown", IN_CAUSES, AS_CHANGE },
	[FIGURE_WAITS] = { "waits" },
	[FIGURE_UNKNOWN_WAITS] = { "unknown_waits" },
	[FIGURE_THREADS] = { "threads", "tasks", IN_WORK },
	[FIGURE_PROCESSES] = { "processes" },
};

static const char *const headings[NR_TEXT_TABLES] = {
	[IN_DELAY] = "Delay, by waits, interrupts and the like",
	[IN_WAITS] = "Waiting for a CPU",
	[IN_CAUSES] = "The change in waiting, by cause",
	[IN_REASONS] = "The largest changes in time, by reason",
	[IN_WORK] = "Running",
};

static const char *const side_names[NR_SIDES] = { "old", "new" };

struct value {
	bool known;
	u64 amount;
};

/* What the text is made from. */
struct diff_text {
	struct output *out;
	const struct comparison *comparison;
	size_t nr_rows;
	ARRAY(char *) labels;		/* of those rows */
	ARRAY(char *) notes;		/* the cgroups that the labels refer to, from [1] */
};

static bool is_reason(int figure)
{
	return figure >= METRIC_REASON && figure < NR_ALL_METRICS;
}

static bool is_recorded(const struct comparison *comparison, enum side side, int figure)
{
	const struct task_totals *all = &comparison->diff.total.sides[side].totals;

	if (figure < NR_ALL_METRICS)
		return metric_is_shown(comparison, side, figure);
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
	if (figure == FIGURE_PROCESSES)
		return (struct value){ own->nr_processes || !own->nr_tasks, own->nr_processes };
	if (figure == FIGURE_UNKNOWN_WAITS)
		return (struct value){ own->nr_tasks, own->totals.unknown_waits };
	if (figure == FIGURE_WAITS)
		return (struct value){ own->nr_tasks, own->totals.waits.count };
	if (figure >= FIRST_CAUSE)
		return (struct value){ own->nr_tasks && is_recorded(comparison, side, figure),
				       task_causes(&own->totals).ns[figure - FIRST_CAUSE] };
	metrics = metrics_on(row, side);
	return (struct value){ metric_known(&metrics, figure) &&
				       is_recorded(comparison, side, figure),
			       metrics.values[figure] };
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

/* "interrupted +1.00 s, running -1.00 s": the largest that fit. */
static void put_changes(struct table *table, const struct comparison *comparison,
			const struct diff_row *row)
{
	const u64 *old = row->sides[SIDE_OLD].totals.time.ns;
	const u64 *new = row->sides[SIDE_NEW].totals.time.ns;
	enum reason order[NR_REASONS];
	struct times changes = {};
	struct strbuf text = {};
	size_t nr;

	for_each_reason(reason) {
		if (metric_is_comparable(comparison, METRIC_REASON + reason))
			changes.ns[reason] = max(old[reason], new[reason]) -
					     min(old[reason], new[reason]);
	}
	nr = rank_reasons(&changes, order);
	for (size_t i = 0; i < nr; i++) {
		enum reason reason = order[i];
		size_t length = text.bytes.nr;

		strbuf_strings(&text, i ? ", " : "", reason_info[reason].label,
			       new[reason] < old[reason] ? " -" : " +",
			       duration_text(changes.ns[reason]));
		if (text.bytes.nr > CHANGES_WIDTH) {
			text.bytes.nr = length;
			break;
		}
	}
	table_text(table, nr ? strbuf_text(&text) : NULL);
	strbuf_free(&text);
}

static void put_text_row(struct table *table, const struct comparison *comparison,
			 const struct diff_row *row, const char *label, enum text_table which)
{
	table_text(table, label);
	if (which == IN_REASONS)
		put_changes(table, comparison, row);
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

static void print_text_table(const struct diff_text *text, enum text_table which)
{
	const struct diff *diff = &text->comparison->diff;
	struct column columns[1 + 3 * NR_FIGURES] = {
		{ NULL, diff->matching == MATCH_CGROUP ? "cgroup" : "name", .shrinks = true },
	};
	struct table *table;
	size_t nr = 1;

	if (which == IN_REASONS)
		columns[nr++] = (struct column){ NULL, "change" };
	for (int figure = 0; figure < NR_FIGURES; figure++) {
		if (figures[figure].table != which)
			continue;
		columns[nr++] = (struct column){ NULL, figures[figure].title, COLUMN_NUMBER };
		if (figures[figure].look != AS_CHANGE)
			columns[nr++] = (struct column){ NULL, "" };
		if (figures[figure].look == AS_PAIR_AND_SHARE)
			columns[nr++] = (struct column){ NULL, "change", COLUMN_NUMBER };
	}
	table = table_open(text->out, NULL, columns, nr, 0);
	for (size_t i = 0; i < text->nr_rows; i++)
		put_text_row(table, text->comparison, &diff->rows.items[i], text->labels.items[i],
			     which);
	if (diff->rows.nr != 1)
		put_text_row(table, text->comparison, &diff->total, "(all)", which);
	table_close(table);
}

/* Returns the number of the note that says which cgroups the row is of. */
static size_t add_note(struct diff_text *text, const struct diff_row *row)
{
	const struct cgroup *old = row->sides[SIDE_OLD].cgroup, *last = diff_row_cgroup(row);
	bool moved = old && strcmp(old->path ?: "", last->path ?: "");
	char *note = xasprintf("%s%s%s", moved ? cgroup_text(old) : "", moved ? " -> " : "",
			       last ? cgroup_text(last) : "an unknown cgroup");

	for (size_t i = 0; i < text->notes.nr; i++) {
		if (!strcmp(text->notes.items[i], note)) {
			free(note);
			return i + 1;
		}
	}
	array_push(&text->notes, note);
	return text->notes.nr;
}

static char *label_row(struct diff_text *text, const struct diff_row *row)
{
	if (text->comparison->diff.matching == MATCH_CGROUP)
		return describe_row(text->comparison, row);
	if (row->shares_name)
		return xasprintf("%s [%zu]", row->name ?: "-", add_note(text, row));
	return xstrdup(row->name ?: "-");
}

static void print_notes(const struct diff_text *text)
{
	static const struct column columns[] = { { NULL, "" },
						 { NULL, "cgroup", .shrinks = true } };
	struct table *table;

	fputc('\n', text->out->file);
	table = table_open(text->out, NULL, columns, ARRAY_SIZE(columns), 0);
	for (size_t i = 0; i < text->notes.nr; i++) {
		char *mark = xasprintf("[%zu]", i + 1);

		table_text(table, mark);
		table_text(table, text->notes.items[i]);
		free(mark);
	}
	table_close(table);
}

/* Otherwise it is the same as the time waited, or cannot be compared. */
static bool has_delay(const struct comparison *comparison)
{
	const struct diff_figures *sides = comparison->diff.total.sides;

	return metric_is_comparable(comparison, METRIC_DELAY) &&
	       (task_taken_ns(&sides[SIDE_OLD].totals) || task_taken_ns(&sides[SIDE_NEW].totals));
}

static void print_trace(struct output *out, const struct comparison *comparison, enum side side)
{
	const struct times *times = &comparison->diff.total.sides[side].totals.time;

	fprintf(out->file, "%s  %s: %s\n", side_names[side],
		printable(model_on(comparison, side)->info->name),
		duration_text(filter_length_ns(comparison->sides[side].filter)));
	if (comparison->doubts[side])
		fprintf(out->file, "     Its figures are in doubt. %s\n", comparison->doubts[side]);
	for_each_reason(reason) {
		if (times->ns[reason] &&
		    !metric_is_shown(comparison, !side, METRIC_REASON + reason))
			fprintf(out->file,
				"     Only it records this, which is not compared: %s %s\n",
				reason_info[reason].label, duration_text(times->ns[reason]));
	}
}

static void print_text(struct output *out, const struct comparison *comparison, u64 top)
{
	size_t nr = comparison->diff.rows.nr;
	struct diff_text text = { out, comparison, top ? min((u64)nr, top) : nr };
	enum text_table first = has_delay(comparison) ? IN_DELAY : IN_WAITS;

	for (size_t i = 0; i < text.nr_rows; i++)
		array_push(&text.labels, label_row(&text, &comparison->diff.rows.items[i]));
	for (int side = 0; side < NR_SIDES; side++)
		print_trace(out, comparison, side);
	for (enum text_table which = first; which < NR_TEXT_TABLES; which++) {
		fprintf(out->file, "\n%s", headings[which]);
		if (which == first && text.nr_rows < nr)
			fprintf(out->file, ": the %zu of %s that changed most (--top 0 shows all)",
				text.nr_rows, count_text(nr));
		fputc('\n', out->file);
		print_text_table(&text, which);
	}
	if (text.notes.nr)
		print_notes(&text);

	array_for_each(label, &text.labels)
		free(*label);
	array_for_each(note, &text.notes)
		free(*note);
	array_free(&text.labels);
	array_free(&text.notes);
}

static const char *path_of(const struct cgroup *cgroup)
{
	return cgroup ? cgroup->path : NULL;
}

static void print_csv(struct output *out, const struct comparison *comparison)
{
	static const struct column columns[] = {
		{ "name" }, { "metric" }, { "old" }, { "new" }, { "change" }, { "cgroup" },
	};
	struct table *table = table_open(out, NULL, columns,
					 ARRAY_SIZE(columns), 0);

	array_for_each(row, &comparison->diff.rows) {
		for (int figure = 0; figure < NR_FIGURES; figure++) {
			struct value old = value_of(comparison, row, SIDE_OLD, figure);
			struct value new = value_of(comparison, row, SIDE_NEW, figure);

			table_text(table, row->name);
			table_text(table, is_reason(figure) ?
						  reason_csv_key(figure - METRIC_REASON) :
						  figures[figure].key);
			table_u64_if(table, old.known, old.amount);
			table_u64_if(table, new.known, new.amount);
			if (old.known && new.known &&
			    (figure >= NR_ALL_METRICS || metric_is_comparable(comparison, figure)))
				table_s64(table, new.amount - old.amount);
			else
				table_null(table);
			table_text(table, path_of(diff_row_cgroup(row)));
		}
	}
	table_close(table);
}

static struct json_object *json_side(const struct comparison *comparison,
				     const struct diff_row *row, enum side side)
{
	struct json_object *object = json_new_object(), *time = json_new_object();

	for (int figure = 0; figure < NR_FIGURES; figure++) {
		struct value value = value_of(comparison, row, side, figure);

		json_set(is_reason(figure) ? time : object,
			 figures[figure].key ?: metric_name(figure),
			 json_u64_if(value.known, value.amount));
	}
	json_set(object, "time", time);
	json_set(object, "cgroup", json_text(path_of(row->sides[side].cgroup)));
	return object;
}

static struct json_object *json_sides(struct json_object *object,
				      const struct comparison *comparison,
				      const struct diff_row *row)
{
	for (int side = 0; side < NR_SIDES; side++)
		json_set(object, side_names[side],
			 row->sides[side].nr_tasks ? json_side(comparison, row, side) : NULL);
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
		json_set(object, "name", json_text(row->name));
		json_set(object, "cgroup", json_text(path_of(diff_row_cgroup(row))));
		json_set(object, "pool", json_flag(row->pool));
		json_write(out, NULL, json_sides(object, comparison, row));
	}
	json_end(out);
	json_begin_array(out, "broken_rules");
	array_for_each(breach, &comparison->breaches) {
		object = json_new_object();
		json_set(object, "rule", json_text(breach->rule->text));
		json_set(object, "name", json_text(breach->row->name));
		json_set(object, "cgroup", json_text(path_of(diff_row_cgroup(breach->row))));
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
