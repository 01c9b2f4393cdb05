// SPDX-License-Identifier: GPL-2.0-only
/* A frame of top as text, which is the same on a terminal and in a batch. */
#include "base/units.h"
#include "output/escape.h"
#include "views/top/top.h"

/* The panels: columns of CPUs, and then the histogram. Each width includes the gap after it. */
#define CPU_WIDTH	42
#define CPU_BAR		16
#define DECADE_WIDTH	37
#define DECADE_BAR	17
/* Of the header, counted from 0. */
#define COST_LINE	3
#define HEADER_LINES	5
/* A reason with less than this many threads in it, on average, is not named. */
#define LEAST_THREADS	0.005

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

/* As a load average, but for each reason. */
static void print_reasons(FILE *file, const struct interval *interval, size_t width)
{
	struct times time = {};
	u8 ranked[NR_REASONS];
	size_t length;

	array_for_each(task, &interval->tasks)
		times_add(&time, &task->time);
	top_rank_reasons(&time, ranked);
	fputc('\n', file);
	length = fprintf(file, "threads");
	for (int i = 0; i < NR_REASONS; i++) {
		double threads = share_of_time(interval, time.ns[ranked[i]]);
		char text[UNIT_TEXT_SIZE * 2];

		length += snprintf(text, sizeof(text), "%s %.2f %s", i ? "," : "", threads,
				   reason_info[ranked[i]].key);
		if (threads < LEAST_THREADS || length > width)
			break;
		fputs(text, file);
	}
}

static void print_header(FILE *file, const struct top_frame *frame, size_t width)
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

	fprintf(file, "waits   %s/s", count_text(per_second(interval, interval->waits.count)));
	if (interval->waits.count)
		fprintf(file, "  p50 %s  p99 %s",
			duration_text(histogram_percentile(&interval->waits, 50)),
			duration_text(histogram_percentile(&interval->waits, 99)));
	if (interval->wait_max_ns)
		fprintf(file, "  max %s", duration_text(interval->wait_max_ns));
	print_reasons(file, interval, width);

	fprintf(file, "\ncost    %s of CPU time in probes, %s in top; ",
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

struct top_layout top_print_text(FILE *file, struct top_frame *frame, const struct top_view *view)
{
	struct top_layout layout = { .cost = COST_LINE, .panels = HEADER_LINES };

	top_sort_tasks(&frame->interval, view);
	print_header(file, frame, view->width);
	layout.heading = layout.panels + print_panels(file, &frame->interval, view);
	layout.nr_rows = top_print_rows(file, &frame->interval, view);
	return layout;
}
