// SPDX-License-Identifier: GPL-2.0-only
/* The table of top: a row for each thread or group, in as many columns as fit. */
#include "base/units.h"
#include "output/escape.h"
#include "output/table.h"
#include "views/top/top.h"

#define GAP		2
#define CGROUP_WIDTH	32
/* Other columns give way until the last has this much room. */
#define DELAYS_WIDTH	20
/* A smaller share of a task's wait is not named. */
#define LEAST_SHARE	0.02

/* The first are those of enum top_sort. */
enum { FIELD_PRIORITY = NR_SORTS, FIELD_CGROUP, FIELD_MOSTLY, FIELD_DELAYS, NR_FIELDS };

static const struct column all_columns[NR_FIELDS] = {
	[SORT_TID] = { NULL, "tid", COLUMN_NUMBER, 5 },
	[SORT_NAME] = { NULL, "name", COLUMN_TEXT, 10, CGROUP_WIDTH },
	[SORT_RUN] = { NULL, "ran", COLUMN_DURATION, 7 },
	[SORT_WAIT] = { NULL, "waited", COLUMN_DURATION, 7 },
	[SORT_WAITS] = { NULL, "waits", COLUMN_COUNT, 6 },
	[SORT_P99] = { NULL, "p99", COLUMN_DURATION, 7 },
	[SORT_MAX] = { NULL, "max", COLUMN_DURATION, 8 },
	[FIELD_PRIORITY] = { NULL, "priority" },
	[FIELD_CGROUP] = { NULL, "cgroup", COLUMN_TEXT, 0, CGROUP_WIDTH },
	[FIELD_MOSTLY] = { NULL, "mostly", COLUMN_TEXT, 13 },
	[FIELD_DELAYS] = { NULL, "delayed by" },
};

/* Those that may be left out, the most useful first. */
static const u8 optional[] = {
	FIELD_CGROUP, FIELD_MOSTLY, SORT_MAX, SORT_WAITS, SORT_P99, FIELD_PRIORITY,
};

/* One thing that kept a row from its CPU. */
struct delay {
	u64 ns;
	const char *name;
	const struct interval_cgroup *cgroup;
};

struct row {
	char *texts[NR_FIELDS];		/* NULL for a dash */
};

static int compare_delays(const void *left, const void *right)
{
	const struct delay *a = left, *b = right;

	return compare_numbers(b->ns, a->ns) ?: strcmp(a->name, b->name);
}

/* "74% quota in /svc, 26% stress-ng". A cgroup is named unless it is the row's own, or the root. */
static char *describe_delays(const struct interval_task *task)
{
	struct delay delays[INTERVAL_CULPRITS + NR_REASONS];
	size_t size, nr = 0;
	char *text;
	FILE *stream = xcheck(open_memstream(&text, &size));

	for_each_reason(reason) {
		const struct reason_info *info = &reason_info[reason];

		if (info->status == TASK_WAITING && info->cause != CAUSE_CONTENDED)
			delays[nr++] = (struct delay){ task->time.ns[reason], info->key,
				reason == REASON_QUOTA ? task->throttled_by : NULL };
	}
	for (int i = 0; i < INTERVAL_CULPRITS; i++) {
		const struct interval_culprit *culprit = &task->culprits[i];

		delays[nr++] = (struct delay){ culprit->ns, *culprit->name ? culprit->name : "?",
					       culprit->cgroup };
	}
	qsort(delays, nr, sizeof(*delays), compare_delays);
	for (int i = 0; i < INTERVAL_CULPRITS && delays[i].ns > LEAST_SHARE * task->wait_ns; i++) {
		const struct interval_cgroup *cgroup = delays[i].cgroup;

		fprintf(stream, "%s%.0f%% %s", i ? ", " : "", 100.0 * delays[i].ns / task->wait_ns,
			delays[i].name);
		if (cgroup && cgroup != task->cgroup && strcmp(cgroup->path, "/"))
			fprintf(stream, " in %s", cgroup->text);
	}
	fclose(stream);
	return text;
}

static char *describe_time(const struct times *time)
{
	u8 ranked[NR_REASONS];

	top_rank_reasons(time, ranked);
	if (!time->ns[*ranked])
		return NULL;
	return xasprintf("%.0f%% %s", 100.0 * time->ns[*ranked] / times_sum(time),
			 reason_info[*ranked].key);
}

static char *copy_if(bool known, const char *text)
{
	return known && text && *text ? xstrdup(text) : NULL;
}

static struct row describe(const struct interval_task *task, enum grouping by)
{
	u32 number = top_row_number(task, by);

	return (struct row){ {
		[SORT_TID] = number ? xasprintf("%u", number) : NULL,
		[SORT_NAME] = copy_if(true, top_row_name(task, by)),
		[SORT_RUN] = xstrdup(duration_text(task->run_ns)),
		[SORT_WAIT] = xstrdup(duration_text(task->wait_ns)),
		[SORT_WAITS] = xstrdup(count_text(task->waits)),
		[SORT_P99] = copy_if(task->waits, duration_text(task->wait_p99_ns)),
		[SORT_MAX] = !task->wait_max_ns ? NULL :
			     xasprintf("%s%s", task->open_ns == task->wait_max_ns ? ">" : "",
				       duration_text(task->wait_max_ns)),
		[FIELD_PRIORITY] = copy_if(true, priority_text(task->policy, task->prio)),
		[FIELD_CGROUP] = task->cgroup ? xstrdup(task->cgroup->text) : NULL,
		[FIELD_MOSTLY] = describe_time(&task->time),
		[FIELD_DELAYS] = describe_delays(task),
	} };
}

static bool is_sought(const struct interval_task *task, enum grouping by, const char *search)
{
	char number[UNIT_TEXT_SIZE];

	snprintf(number, sizeof(number), "%u", top_row_number(task, by));
	return strcasestr(task->name, search) || strstr(number, search) ||
	       (task->cgroup && (strcasestr(task->cgroup->path, search) ||
				 strcasestr(task->cgroup->text, search)));
}

static size_t column_width(const struct column *column, const struct row *rows, size_t nr,
			   int field)
{
	size_t width = max((size_t)column->width, strlen(column->title));

	for (size_t i = 0; i < nr; i++)
		width = max(width, text_width(printable(rows[i].texts[field] ?: "")));
	return min(width, (size_t)column->max_width ?: SIZE_MAX);
}

/* Leaves out columns, though never the one that is sorted by, and cuts the last. */
static void fit(struct column *columns, const struct row *rows, size_t nr,
		const struct top_view *view)
{
	size_t widths[NR_FIELDS] = {}, used = 0;

	for (int field = 0; field < FIELD_DELAYS; field++) {
		if (columns[field].title)
			widths[field] = column_width(&columns[field], rows, nr, field) + GAP;
		used += widths[field];
	}
	for (size_t i = 0; i < ARRAY_SIZE(optional); i++)
		used -= optional[i] == view->sort ? 0 : widths[optional[i]];
	for (size_t i = 0; i < ARRAY_SIZE(optional); i++) {
		if (optional[i] == view->sort)
			continue;
		if (used + widths[optional[i]] + DELAYS_WIDTH <= view->width)
			used += widths[optional[i]];
		else
			columns[optional[i]].title = NULL;
	}
	columns[FIELD_DELAYS].max_width = max(sub_floor(view->width, used), (u64)DELAYS_WIDTH);
}

size_t top_print_rows(FILE *file, const struct interval *interval, const struct top_view *view)
{
	bool ascending = (view->sort <= SORT_NAME) != view->reverse;
	struct output out = { file, OUTPUT_TEXT };
	struct column columns[NR_FIELDS];
	ARRAY(struct row) rows = {};
	struct table *table;
	size_t nr_sought = 0;
	char *title;

	array_for_each(task, &interval->tasks) {
		if (is_sought(task, interval->by, view->search) && nr_sought++ >= view->first_row &&
		    (!view->max_rows || rows.nr < view->max_rows))
			array_push(&rows, describe(task, interval->by));
	}

	memcpy(columns, all_columns, sizeof(columns));
	if (interval->by != BY_THREAD)
		columns[SORT_TID].title = interval->by == BY_PROCESS ? "pid" : "threads";
	if (interval->by == BY_CGROUP) {
		columns[SORT_NAME].title = "cgroup";
		columns[FIELD_CGROUP].title = NULL;
	}
	title = xasprintf("%s%s", columns[view->sort].title, ascending ? "^" : "*");
	columns[view->sort].title = title;
	fit(columns, rows.items, rows.nr, view);

	table = table_open(&out, NULL, columns, NR_FIELDS, 0);
	array_for_each(row, &rows) {
		for (int field = 0; field < NR_FIELDS; field++) {
			table_text(table, row->texts[field]);
			free(row->texts[field]);
		}
	}
	table_close(table);
	if (!nr_sought)
		fputs("No thread that matches has run or waited.\n", file);
	array_free(&rows);
	free(title);
	return nr_sought;
}
