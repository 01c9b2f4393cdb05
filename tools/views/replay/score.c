// SPDX-License-Identifier: GPL-2.0-only
/* Prints a replay's score. */
#include "base/error.h"
#include "base/units.h"
#include "output/escape.h"
#include "output/fold.h"
#include "output/json.h"
#include "output/table.h"
#include "views/replay/replay.h"

#define NAME_WIDTH	32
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
	{ METRIC_WAIT_MAX, "wait_max_ns", "max", COLUMN_DURATION },
	{ METRIC_SWITCHES, "switches", "switches", COLUMN_COUNT },
};

#define for_each_figure(figure) \
	for (typeof(*figures) *figure = figures; figure < figures + ARRAY_SIZE(figures); figure++)

static const char *const side_keys[] = { "recorded", "unchanged", "replayed" };

static const struct {
	const char *key, *label;
} effects[] = {
	[EFFECT_UNKNOWN] = { NULL, "not known" },
	[EFFECT_WORSE] = { "worse", "worse" },
	[EFFECT_BETTER] = { "better", "better" },
	[EFFECT_NONE] = { "none", "no change" },
};

/* The two sides that the text sets side by side, for its first @nr_rows pools. */
struct layout {
	const struct judgement *judgement;
	enum side old, new;
	size_t nr_rows;
	bool repeated;
	bool with_cgroups;
};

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
			print_folded(stdout, "  ", 4, *text);
	}
}

void print_doubts(const struct caveats *caveats)
{
	if (caveats->doubts)
		print_paragraph(stdout, "These figures are in doubt. %s", caveats->doubts);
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

/* @pool is NULL for the total. Only the @first figure of a table has its spread. */
static void put_comparison(struct table *table, const struct layout *layout,
			   const struct judged_pool *pool, enum metric metric, bool first)
{
	const struct sides *sides = pool ? &pool->sides : &layout->judgement->total;
	const struct metrics *old = &sides->means[layout->old], *new = &sides->means[layout->new];
	const struct metrics *spreads = &sides->spreads[layout->new];
	bool predicts = pool && layout->old == UNCHANGED;
	bool had = metric_known(old, metric);
	bool has = metric_known(new, metric) && !(predicts && pool->effect == EFFECT_UNKNOWN);
	u64 was = old->values[metric], is = new->values[metric];
	char text[CELL_SIZE];

	table_u64_if(table, had, was);
	table_u64_if(table, has, is);
	if (predicts && metric == METRIC_WAIT && pool->effect == EFFECT_NONE)
		put_percent(table, "none");
	else
		put_percent(table, had && has ? format_change(text, was, is) : NULL);
	if (first)
		put_percent(table, has && metric_known(spreads, metric) ?
				   format_spread(text, is, spreads->values[metric]) : NULL);
}

static void print_table(struct output *out, const struct layout *layout, const enum metric *metrics,
			size_t nr_metrics)
{
	const struct judgement *judgement = layout->judgement;
	bool predicts = layout->old == UNCHANGED;
	struct column columns[4 + 3 * NR_METRICS] = {
		{ NULL, "threads", .max_width = NAME_WIDTH },
		{ NULL, layout->with_cgroups ? "cgroup" : NULL },
		{ NULL, predicts && metrics[0] == METRIC_WAIT ? "effect" : NULL },
	};
	struct column *column = columns + 3;
	struct table *table;

	for (size_t i = 0; i < nr_metrics; i++) {
		for_each_figure(figure) {
			if (figure->metric != metrics[i])
				continue;
			*column++ = (struct column){ NULL, figure->title, figure->type };
			*column++ = (struct column){ NULL, predicts ? "what if" : "replay",
						     figure->type };
			*column++ = (struct column){ NULL, predicts ? " change" : "  error" };
		}
		if (!i)
			*column++ = (struct column){ NULL, layout->repeated ? " spread" : NULL };
	}
	putchar('\n');
	table = table_open(out, NULL, columns, column - columns, 0);
	for (size_t row = 0; row < layout->nr_rows + (judgement->pools.nr > 1); row++) {
		const struct judged_pool *pool = row < layout->nr_rows ?
						   &judgement->pools.items[row] : NULL;
		const struct cgroup *cgroup = pool ? pool->pool->task->cgroup : NULL;

		table_text(table, pool ? pool_text(pool->pool) : "(all)");
		table_text(table, cgroup ? cgroup_text(cgroup) : NULL);
		table_text(table, pool ? effects[pool->effect].label : NULL);
		for (size_t i = 0; i < nr_metrics; i++)
			put_comparison(table, layout, pool, metrics[i], !i);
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
static void print_fidelity(const struct sides *total)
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

static void print_heading(const struct replay_report *report)
{
	const struct judgement *judgement = report->judgement;
	const struct score *replayed = judgement->scores[REPLAYED];
	const struct score *unchanged = judgement->scores[UNCHANGED];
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
	if (unchanged && !judgement->distrust)
		print_wall("what if", &replayed->wall_ns, statistic_mean(&unchanged->wall_ns));
	putchar('\n');
	if (unchanged)
		print_fidelity(&judgement->total);
}

static void print_worse_off(const struct layout *layout)
{
	const struct judged_pool *pools = layout->judgement->pools.items;
	size_t nr = 0;

	for (; nr < layout->judgement->pools.nr && pools[nr].effect == EFFECT_WORSE; nr++) {
		const u64 *was = pools[nr].sides.means[UNCHANGED].values;
		const u64 *is = pools[nr].sides.means[REPLAYED].values;

		if (nr >= layout->nr_rows)
			continue;
		printf("Worse off: %s would wait %s instead of %s",
		       printable(pool_text(pools[nr].pool)), duration_text(is[METRIC_WAIT]),
		       duration_text(was[METRIC_WAIT]));
		if (pools[nr].work != WORK_FIXED)
			printf(", and run %s instead of %s", duration_text(is[METRIC_RUN]),
			       duration_text(was[METRIC_RUN]));
		putchar('\n');
	}
	if (nr > layout->nr_rows)
		printf("Worse off: %s more\n", count_text(nr - layout->nr_rows));
}

/* A pool's share of the CPU is what it gets done, since a replay's work is CPU time. */
static void print_growth(const struct layout *layout)
{
	static const char *const phrases[] = {
		[WORK_BUSY] = "was never short of work",
		[WORK_LOOP] = "is in a closed loop",
		[WORK_PERIODS] = "skips the periods that it is late for",
	};
	const char *title = "\nWork that grows, and what would get done\n";
	char text[CELL_SIZE];

	for (size_t i = 0; i < layout->nr_rows; i++) {
		const struct judged_pool *pool = &layout->judgement->pools.items[i];
		const struct metrics *means = pool->sides.means;

		if (pool->work == WORK_FIXED)
			continue;
		printf("%s  %s %s: %s\n", title, printable(pool_text(pool->pool)),
		       phrases[pool->work],
		       (pool->effect == EFFECT_UNKNOWN ? NULL :
			format_change(text, means[UNCHANGED].values[METRIC_RUN],
				      means[REPLAYED].values[METRIC_RUN])) ?: "not known");
		title = "";
	}
}

static void print_misses(const struct layout *layout)
{
	const char *title = "\nNot trusted\n";

	for (size_t i = 0; i < layout->nr_rows; i++) {
		const struct judged_pool *pool = &layout->judgement->pools.items[i];
		char *miss;

		if (pool->missed == NR_METRICS)
			continue;
		miss = describe_miss(layout->judgement, pool);
		printf("%s  %s\n", title, printable(miss));
		free(miss);
		title = "";
	}
}

static struct layout lay_out(const struct replay_report *report)
{
	const struct judgement *judgement = report->judgement;
	const struct judged_pool *pools = judgement->pools.items;
	bool predicts = judgement->scores[UNCHANGED] && !judgement->distrust;
	struct layout layout = {
		judgement, predicts ? UNCHANGED : RECORDED,
		predicts ? REPLAYED : faithful_side(judgement),
		min((u64)judgement->pools.nr, report->top ?: U64_MAX),
		judgement->scores[REPLAYED]->wall_ns.count > 1,
	};

	for (size_t i = 1; i < layout.nr_rows; i++)
		layout.with_cgroups |= pools[i].pool->task->cgroup != pools[0].pool->task->cgroup;
	return layout;
}

/* A what-if that is not trusted shows only how its unchanged replay differs from the recording. */
static void print_text(struct output *out, const struct replay_report *report)
{
	static const enum metric waits[] = { METRIC_WAIT, METRIC_WAIT_MAX };
	static const enum metric rest[] = { METRIC_RUN, METRIC_SWITCHES, METRIC_WAIT_P99 };
	const struct judgement *judgement = report->judgement;
	const struct overhead *overhead = report->overhead;
	struct layout layout = lay_out(report);

	print_doubts(report->caveats);
	if (judgement->distrust)
		print_paragraph(stdout, "This replay is not trusted%s: %s.",
				judgement->scores[UNCHANGED] ? ", so it predicts nothing" : "",
				judgement->distrust);
	print_worse_off(&layout);
	print_heading(report);
	if (layout.nr_rows < judgement->pools.nr)
		printf("%zu of %s pools are shown (--top 0 shows all)\n", layout.nr_rows,
		       count_text(judgement->pools.nr));
	print_table(out, &layout, waits, ARRAY_SIZE(waits));
	print_table(out, &layout, rest, ARRAY_SIZE(rest));
	print_growth(&layout);
	if (!judgement->distrust)
		print_misses(&layout);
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

/* Adds to @object, and returns it. */
static struct json_object *json_sides(struct json_object *object,
				      const struct judgement *judgement, const struct sides *sides)
{
	for (int side = 0; side < NR_SIDES; side++) {
		struct json_object *metrics = NULL;

		if (side == RECORDED || judgement->scores[side])
			metrics = json_metrics(&sides->means[side]);
		if (judgement->scores[side])
			json_set(metrics, "spread", sides->spreads[side].known ?
						    json_metrics(&sides->spreads[side]) : NULL);
		json_set(object, side_keys[side], metrics);
	}
	return object;
}

static struct json_object *json_pool(const struct judgement *judgement,
				     const struct judged_pool *pool)
{
	struct json_object *object = json_new_object();

	json_set(object, "name", json_text(pool->pool->name));
	json_set(object, "cgroup", json_text(task_cgroup_path(pool->pool->task)));
	json_set(object, "threads", json_u64(pool->pool->nr_tasks));
	json_set(object, "work", json_text(work_keys[pool->work]));
	json_set(object, "trusted", json_flag(pool_is_trusted(judgement, pool)));
	json_set(object, "effect", json_text(effects[pool->effect].key));
	return json_sides(object, judgement, &pool->sides);
}

static struct json_object *json_thread(const struct judgement *judgement,
				       const struct judged_task *task)
{
	struct json_object *object = json_task(task->thread->task);

	json_set(object, "pool", json_u64(task->pool - judgement->pools.items));
	json_set(object, "work", json_text(work_keys[task->thread->loop.kind]));
	return json_sides(object, judgement, &task->sides);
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

static void print_json(struct output *out, const struct replay_report *report)
{
	const struct judgement *judgement = report->judgement;
	const struct score *replayed = judgement->scores[REPLAYED];
	const struct score *unchanged = judgement->scores[UNCHANGED];
	const struct plan *whole = (unchanged ?: replayed)->plan;

	json_begin_object(out, NULL);
	json_write(out, "trusted", json_flag(!judgement->distrust));
	json_write(out, "distrust", json_text(judgement->distrust));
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
	json_write(out, "total", json_sides(json_new_object(), judgement, &judgement->total));
	json_begin_array(out, "pools");
	array_for_each(pool, &judgement->pools)
		json_write(out, NULL, json_pool(judgement, pool));
	json_end(out);
	json_begin_array(out, "tasks");
	array_for_each(task, &judgement->tasks)
		json_write(out, NULL, json_thread(judgement, task));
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

static void print_csv(struct output *out, const struct judgement *judgement)
{
	struct column columns[4 + ARRAY_SIZE(figures)] = {
		{ "utid" }, { "tid" }, { "name" }, { "source" },
	};
	struct table *table;

	for_each_figure(figure)
		columns[4 + (figure - figures)].key = figure->key;
	table = table_open(out, NULL, columns, ARRAY_SIZE(columns), 0);
	array_for_each(row, &judgement->tasks) {
		const struct task *task = row->thread->task;

		for (int side = 0; side < NR_SIDES; side++) {
			const struct metrics *means = &row->sides.means[side];

			if (side != RECORDED && !judgement->scores[side])
				continue;
			table_u64(table, task->utid);
			table_u64(table, task->tid);
			table_text(table, task_name(task));
			table_text(table, side_keys[side]);
			for_each_figure(figure)
				table_u64_if(table, metric_known(means, figure->metric),
					     means->values[figure->metric]);
		}
	}
	table_close(table);
	if (judgement->distrust)
		pr_warn("this replay is not trusted: %s", judgement->distrust);
}

void print_score(struct output *out, const struct replay_report *report)
{
	if (out->format == OUTPUT_JSON)
		print_json(out, report);
	else if (out->format == OUTPUT_CSV)
		print_csv(out, report->judgement);
	else
		print_text(out, report);
	if (out->format != OUTPUT_JSON)
		print_caveats(out, report->caveats);
}
