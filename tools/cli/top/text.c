// SPDX-License-Identifier: GPL-2.0-only
/* A frame of top as text, which is the same on a terminal and in a batch. */
#include "base/units.h"
#include "cli/top/top.h"
#include "output/escape.h"
#include "output/table.h"

/* The panels: columns of CPUs, and then the histogram. Each width includes the gap after it. */
#define CPU_WIDTH	42
#define CPU_BAR		16
#define DECADE_WIDTH	37
#define DECADE_BAR	17
/* A narrower view leaves out the priority, and then the cgroup. */
#define PRIORITY_FROM	100
#define CGROUP_FROM	130
/* Of the header, counted from 0. */
#define COST_LINE	2
#define HEADER_LINES	4
/* A smaller share of a task's wait is not named. */
#define LEAST_SHARE	0.02

/* The first are those of enum top_sort. */
enum { FIELD_PRIORITY = NR_SORTS, FIELD_CGROUP, FIELD_DELAYS, NR_FIELDS };

static const struct column task_columns[NR_FIELDS] = {
	[SORT_TID] = { NULL, "tid", COLUMN_NUMBER, 5 },
	[SORT_NAME] = { NULL, "name", COLUMN_TEXT, 15, 15 },
	[SORT_RUN] = { NULL, "ran", COLUMN_DURATION, 7 },
	[SORT_WAIT] = { NULL, "waited", COLUMN_DURATION, 7 },
	[SORT_WAITS] = { NULL, "waits", COLUMN_COUNT, 6 },
	[SORT_P99] = { NULL, "p99", COLUMN_DURATION, 7 },
	[SORT_MAX] = { NULL, "max", COLUMN_DURATION, 7 },
	[FIELD_PRIORITY] = { NULL, "priority" },
	[FIELD_CGROUP] = { NULL, "cgroup", COLUMN_TEXT, 0, 24 },
	[FIELD_DELAYS] = { NULL, "delayed by" },
};

static const char *const decade_names[INTERVAL_DECADES] = {
	"< 10 us", "< 100 us", "< 1 ms", "< 10 ms", "< 100 ms", "< 1 s", "longer",
};

static double share_of_time(const struct interval *interval, u64 ns)
{
	return (double)ns / max(interval->end_ns - interval->start_ns, 1ULL);
}

static u64 per_second(const struct interval *interval, u64 count)
{
	return share_of_time(interval, count) * NSEC_PER_SEC + 0.5;
}

static void print_header(FILE *file, const struct top_frame *frame)
{
	const struct interval *interval = &frame->interval;
	char clock[sizeof("23:59:59")];
	u64 busy_ns = 0;

	array_for_each(cpu, &interval->cpus)
		busy_ns += cpu->busy_ns;
	strftime(clock, sizeof(clock), "%T", localtime(&frame->time));
	fprintf(file, "%s  %s  last %s  %zu CPU%s, %s busy  %s switches/s\n",
		printable(frame->hostname), clock,
		duration_text(interval->end_ns - interval->start_ns), interval->cpus.nr,
		plural(interval->cpus.nr),
		share_text(share_of_time(interval, busy_ns) / max(interval->cpus.nr, (size_t)1)),
		count_text(per_second(interval, interval->switches)));

	fprintf(file, "waits  %s/s", count_text(per_second(interval, interval->waits.count)));
	if (interval->waits.count)
		fprintf(file, "  p50 %s  p99 %s",
			duration_text(histogram_percentile(&interval->waits, 50)),
			duration_text(histogram_percentile(&interval->waits, 99)));
	if (interval->wait_max_ns)
		fprintf(file, "  max %s", duration_text(interval->wait_max_ns));

	fprintf(file, "\ncost   %s of CPU time in probes, %s in top; ",
		share_text(share_of_time(interval, frame->cost.probe_ns) / frame->nr_cpus),
		share_text(share_of_time(interval, frame->cost.reader_ns) / frame->nr_cpus));
	if (frame->disabled)
		fputs("THE MODULE IS DISABLED", file);
	else if (interval->lost)
		fprintf(file, "%s EVENTS LOST", count_text(interval->lost));
	else
		fputs(interval->gaps ? "EVENTS LOST" : "nothing lost", file);
	fputs("\n\n", file);
}

/* Anything at all gets a stroke. Returns how many there are. */
static int print_bar(FILE *file, double share, int width)
{
	int length = share > 0 ? max((int)(min(share, 1.0) * width + 0.5), 1) : 0;

	for (int i = 0; i < length; i++)
		fputc('|', file);
	return length;
}

static void print_cpu(FILE *file, const struct interval *interval, const struct interval_cpu *cpu)
{
	double busy = share_of_time(interval, cpu->busy_ns);
	int length;

	fprintf(file, "%4u [", cpu->cpu);
	length = print_bar(file, busy < 0.005 ? 0 : busy, CPU_BAR);
	for (int unknown = share_of_time(interval, cpu->unknown_ns) * CPU_BAR + 0.5;
	     length < CPU_BAR; length++)
		fputc(unknown-- > 0 ? '?' : ' ', file);
	fprintf(file, "] %3.0f%% %8.2f     ", 100 * busy, share_of_time(interval, cpu->queued_ns));
}

static void print_decade(FILE *file, const struct interval *interval, size_t decade)
{
	u64 count = interval->decades[decade], largest = 1;

	for (int i = 0; i < INTERVAL_DECADES; i++)
		largest = max(largest, interval->decades[i]);
	fprintf(file, "%8s %10s%s", decade_names[decade], count_text(count), count ? " " : "");
	print_bar(file, (double)count / largest, DECADE_BAR);
}

static int compare_queues(const void *left, const void *right)
{
	const struct interval_cpu *a = left, *b = right;

	return compare_numbers(b->queued_ns, a->queued_ns) ?: compare_numbers(a->cpu, b->cpu);
}

static int compare_cpus(const void *left, const void *right)
{
	const struct interval_cpu *a = left, *b = right;

	return compare_numbers(a->cpu, b->cpu);
}

/* Returns the number of lines. */
static size_t print_panels(FILE *file, struct interval *interval, const struct top_view *view)
{
	size_t nr = interval->cpus.nr, lines = INTERVAL_DECADES;
	size_t room = (view->width - min(view->width, (size_t)DECADE_WIDTH)) / CPU_WIDTH;
	size_t columns = max(min(room, DIV_ROUND_UP(nr, lines)), (size_t)1);

	if (view->all_cpus)
		lines = max(lines, DIV_ROUND_UP(nr, columns));
	nr = min(nr, lines * columns);
	array_sort(&interval->cpus, nr < interval->cpus.nr ? compare_queues : compare_cpus);

	for (size_t column = 0; column < columns; column++)
		fprintf(file, " cpu  %-*s  busy  waiting     ", CPU_BAR,
			nr < interval->cpus.nr ? "longest queues" : "");
	fprintf(file, "%8s %10s\n", "wait", "count");
	for (size_t line = 0; line < lines; line++) {
		for (size_t i = line; i < lines * columns; i += lines) {
			if (i < nr)
				print_cpu(file, interval, &interval->cpus.items[i]);
			else
				fprintf(file, "%*s", CPU_WIDTH, "");
		}
		if (line < INTERVAL_DECADES)
			print_decade(file, interval, line);
		fputc('\n', file);
	}
	fputc('\n', file);
	return lines + 2;
}

struct delay {
	u64 ns;
	const char *prefix, *name;
};

static int compare_delays(const void *left, const void *right)
{
	const struct delay *a = left, *b = right;

	return compare_numbers(b->ns, a->ns) ?: strcmp(a->name, b->name);
}

/* "74% quota /svc, 26% stress-ng". The caller frees it. */
static char *describe_delays(const struct interval_task *task)
{
	struct delay delays[INTERVAL_CULPRITS + 2] = {
		{ task->causes.ns[CAUSE_THROTTLED], "quota ", task->throttled_by ?: "?" },
		{ task->causes.ns[CAUSE_IDLE_CPU], "", "idle CPU" },
	};
	size_t size;
	char *text;
	FILE *stream = xcheck(open_memstream(&text, &size));

	for (int i = 0; i < INTERVAL_CULPRITS; i++) {
		const struct interval_culprit *culprit = &task->culprits[i];
		const char *name = *culprit->name ? culprit->name : "?";

		delays[2 + i] = (struct delay){ culprit->ns, "", name };
	}
	qsort(delays, ARRAY_SIZE(delays), sizeof(*delays), compare_delays);
	for (int i = 0; i < INTERVAL_CULPRITS && delays[i].ns > LEAST_SHARE * task->wait_ns; i++)
		fprintf(stream, "%s%.0f%% %s%s", i ? ", " : "",
			100.0 * delays[i].ns / task->wait_ns, delays[i].prefix, delays[i].name);
	fclose(stream);
	return text;
}

static void put_task(struct table *table, const struct interval_task *task)
{
	char *delays = describe_delays(task), longest[UNIT_TEXT_SIZE + 1];

	table_u64(table, task->tid);
	table_text(table, *task->name ? task->name : NULL);
	table_u64(table, task->run_ns);
	table_u64(table, task->wait_ns);
	table_u64(table, task->waits);
	table_u64_if(table, task->waits, task->wait_p99_ns);
	snprintf(longest, sizeof(longest), "%s%s", task->open_ns == task->wait_max_ns ? ">" : "",
		 duration_text(task->wait_max_ns));
	table_text(table, task->wait_max_ns ? longest : NULL);
	table_text(table, priority_text(task->policy, task->prio));
	table_text(table, task->cgroup);
	table_text(table, delays);
	free(delays);
}

static bool is_sought(const struct interval_task *task, const char *search)
{
	char tid[UNIT_TEXT_SIZE];

	snprintf(tid, sizeof(tid), "%u", task->tid);
	return strcasestr(task->name, search) || strstr(tid, search) ||
	       (task->cgroup && strcasestr(task->cgroup, search));
}

/* Returns how many match. */
static size_t print_tasks(FILE *file, const struct interval *interval, const struct top_view *view)
{
	bool ascending = (view->sort <= SORT_NAME) != view->reverse;
	char *title = xasprintf("%s%s", task_columns[view->sort].title, ascending ? "^" : "*");
	struct output out = { file, OUTPUT_TEXT };
	struct column columns[NR_FIELDS];
	struct table *table;
	size_t row = 0;

	memcpy(columns, task_columns, sizeof(columns));
	columns[view->sort].title = title;
	if (view->width < PRIORITY_FROM)
		columns[FIELD_PRIORITY].title = columns[SORT_P99].title = NULL;
	if (view->width < CGROUP_FROM)
		columns[FIELD_CGROUP].title = NULL;
	if (view->sort == SORT_P99)
		columns[SORT_P99].title = title;

	table = table_open(&out, NULL, columns, NR_FIELDS, 0);
	array_for_each(task, &interval->tasks) {
		if (!is_sought(task, view->search))
			continue;
		if (row >= view->first_row &&
		    (!view->max_rows || row - view->first_row < view->max_rows))
			put_task(table, task);
		row++;
	}
	table_close(table);
	if (!row)
		fputs("No thread that matches has run or waited.\n", file);
	free(title);
	return row;
}

struct top_layout top_print_text(FILE *file, struct top_frame *frame, const struct top_view *view)
{
	struct top_layout layout = { .cost = COST_LINE, .panels = HEADER_LINES };

	top_sort_tasks(&frame->interval, view);
	print_header(file, frame);
	layout.heading = layout.panels + print_panels(file, &frame->interval, view);
	layout.nr_rows = print_tasks(file, &frame->interval, view);
	return layout;
}
