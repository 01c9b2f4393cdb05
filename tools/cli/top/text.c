// SPDX-License-Identifier: GPL-2.0-only
/* A frame of top as text, which is the same on a terminal and in a batch, or as JSON. */
#include "base/units.h"
#include "cli/top/top.h"
#include "output/escape.h"
#include "output/json.h"
#include "output/table.h"

/* The panels: columns of CPUs, and then the histogram. Each width includes the gap after it. */
#define CPU_WIDTH	42
#define CPU_BAR		16
#define DECADE_WIDTH	37
#define DECADE_BAR	17
/* A narrower view leaves out the priority, and then the cgroup. */
#define PRIORITY_FROM	100
#define CGROUP_FROM	130
/* A smaller share of a task's wait is not named. */
#define LEAST_SHARE	0.02

const char *const top_sort_names[] = { "tid", "name", "run", "wait", "waits", "p99", "max", NULL };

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

static u64 figure(const struct interval_task *task, enum top_sort column)
{
	const u64 figures[NR_SORTS] = {
		task->tid, 0, task->run_ns, task->wait_ns, task->waits, task->wait_p99_ns,
		task->wait_max_ns,
	};

	return figures[column];
}

static int compare_tasks(const void *left, const void *right, void *context)
{
	const struct interval_task *a = left, *b = right;
	const struct top_view *view = context;
	int order = compare_numbers(figure(b, view->sort), figure(a, view->sort));

	if (view->sort == SORT_NAME)
		order = strcasecmp(a->name, b->name);
	else if (view->sort == SORT_TID)
		order = -order;
	return (view->reverse ? -order : order) ?: compare_numbers(a->tid, b->tid);
}

static void sort_tasks(struct interval *interval, const struct top_view *view)
{
	if (interval->tasks.nr)
		qsort_r(interval->tasks.items, interval->tasks.nr, sizeof(struct interval_task),
			compare_tasks, (void *)view);
}

static double share_of_time(const struct interval *interval, u64 ns)
{
	return (double)ns / max(interval->end_ns - interval->start_ns, 1ULL);
}

static u64 per_second(const struct interval *interval, u64 count)
{
	return share_of_time(interval, count) * NSEC_PER_SEC + 0.5;
}

static u64 count_switches(const struct interval *interval)
{
	u64 switches = 0;

	array_for_each(cpu, &interval->cpus)
		switches += cpu->switches;
	return switches;
}

#define COST_LINE	2
#define HEADER_LINES	4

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
		count_text(per_second(interval, count_switches(interval))));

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
	size_t room =
		(max(view->width, (size_t)CPU_WIDTH + DECADE_WIDTH) - DECADE_WIDTH) / CPU_WIDTH;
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

		delays[2 + i] =
			(struct delay){ culprit->ns, "", *culprit->name ? culprit->name : "?" };
	}
	qsort(delays, ARRAY_SIZE(delays), sizeof(*delays), compare_delays);
	for (int i = 0; i < INTERVAL_CULPRITS && delays[i].ns > LEAST_SHARE * task->wait_ns; i++)
		fprintf(stream, "%s%.0f%% %s%s", i ? ", " : "",
			100.0 * delays[i].ns / task->wait_ns,
			delays[i].prefix, delays[i].name);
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

	sort_tasks(&frame->interval, view);
	print_header(file, frame);
	layout.heading = layout.panels + print_panels(file, &frame->interval, view);
	layout.nr_rows = print_tasks(file, &frame->interval, view);
	return layout;
}

static struct json_object *cpu_json(const struct interval_cpu *cpu)
{
	struct json_object *object = json_new_object();

	json_set(object, "cpu", json_u64(cpu->cpu));
	json_set(object, "busy_ns", json_u64(cpu->busy_ns));
	json_set(object, "idle_ns", json_u64(cpu->idle_ns));
	json_set(object, "unknown_ns", json_u64(cpu->unknown_ns));
	json_set(object, "queued_ns", json_u64(cpu->queued_ns));
	json_set(object, "switches", json_u64(cpu->switches));
	return object;
}

static struct json_object *blame_json(const struct interval_culprit *culprits)
{
	struct json_object *array = json_new_array();

	for (int i = 0; i < INTERVAL_CULPRITS && culprits[i].ns; i++) {
		struct json_object *object = json_new_object();

		json_set(object, "tid", json_u64_if(culprits[i].tid, culprits[i].tid));
		json_set(object, "name", json_text(*culprits[i].name ? culprits[i].name : NULL));
		json_set(object, "ns", json_u64(culprits[i].ns));
		json_append(array, object);
	}
	return array;
}

static struct json_object *task_json(const struct interval_task *task)
{
	static const char *const cause_keys[NR_CAUSES] = {
		"throttled_ns", "contended_ns", "idle_cpu_ns", "unknown_ns",
	};
	struct json_object *object = json_new_object(), *causes = json_new_object();

	json_set(object, "tid", json_u64(task->tid));
	json_set(object, "pid", json_u64_if(task->pid, task->pid));
	json_set(object, "name", json_text(*task->name ? task->name : NULL));
	json_set(object, "cgroup", json_text(task->cgroup));
	json_set(object, "policy", json_text(policy_name(task->policy)));
	json_set(object, "priority", task->prio == PRIO_UNKNOWN ? NULL : json_s64(task->prio));
	json_set(object, "switches", json_u64(task->switches));
	json_set(object, "run_ns", json_u64(task->run_ns));
	json_set(object, "wait_ns", json_u64(task->wait_ns));
	json_set(object, "waits", json_u64(task->waits));
	json_set(object, "wait_p99_ns", json_u64_if(task->waits, task->wait_p99_ns));
	json_set(object, "wait_max_ns", json_u64_if(task->wait_max_ns, task->wait_max_ns));
	json_set(object, "open_wait_ns", json_u64_if(task->open_ns, task->open_ns));
	for (int cause = 0; cause < NR_CAUSES; cause++)
		json_set(causes, cause_keys[cause], json_u64(task->causes.ns[cause]));
	json_set(object, "causes", causes);
	json_set(object, "throttled_by", json_text(task->throttled_by));
	json_set(object, "blame", blame_json(task->culprits));
	return object;
}

static struct json_object *histogram_json(const struct interval *interval)
{
	struct json_object *array = json_new_array();
	u64 below_ns = FIRST_DECADE_NS;

	for (int i = 0; i < INTERVAL_DECADES; i++, below_ns *= 10) {
		struct json_object *object = json_new_object();

		json_set(object, "below_ns", json_u64_if(i < INTERVAL_DECADES - 1, below_ns));
		json_set(object, "waits", json_u64(interval->decades[i]));
		json_append(array, object);
	}
	return array;
}

void top_print_json(FILE *file, struct top_frame *frame, const struct top_view *view)
{
	struct json_object *object = json_new_object(), *cost = json_new_object();
	struct json_object *cpus = json_new_array(), *tasks = json_new_array();
	struct interval *interval = &frame->interval;
	const struct histogram *waits = &interval->waits;

	sort_tasks(interval, view);
	array_for_each(cpu, &interval->cpus)
		json_append(cpus, cpu_json(cpu));
	for (size_t i = 0; i < min(interval->tasks.nr, view->max_rows ?: SIZE_MAX); i++)
		json_append(tasks, task_json(&interval->tasks.items[i]));
	json_set(cost, "probe_ns", json_u64(frame->cost.probe_ns));
	json_set(cost, "reader_ns", json_u64(frame->cost.reader_ns));

	json_set(object, "start_ns", json_u64(interval->start_ns));
	json_set(object, "duration_ns", json_u64(interval->end_ns - interval->start_ns));
	json_set(object, "switches", json_u64(count_switches(interval)));
	json_set(object, "lost", json_u64(interval->lost));
	json_set(object, "gaps", json_u64(interval->gaps));
	json_set(object, "cost", cost);
	json_set(object, "waits", json_u64(waits->count));
	json_set(object, "wait_p50_ns", json_u64_if(waits->count, histogram_percentile(waits, 50)));
	json_set(object, "wait_p99_ns", json_u64_if(waits->count, histogram_percentile(waits, 99)));
	json_set(object, "wait_max_ns", json_u64_if(interval->wait_max_ns, interval->wait_max_ns));
	json_set(object, "histogram", histogram_json(interval));
	json_set(object, "cpus", cpus);
	json_set(object, "tasks", tasks);
	json_write_line(file, object);
}
