// SPDX-License-Identifier: GPL-2.0-only
/* What watch prints. It is a log: each entry starts with the time, and goes on indented. */
#include "base/clock.h"
#include "base/units.h"
#include "cli/watch/watch.h"
#include "cli/why/why.h"
#include "output/escape.h"

/* The module dates a stall by another reading of the clock than the trace does. */
#define MARGIN_NS	NSEC_PER_MSEC

static void begin_entry(void)
{
	char stamp[UNIT_TEXT_SIZE];
	time_t now = time(NULL);

	strftime(stamp, sizeof(stamp), "%F %T", localtime(&now));
	printf("%s  ", stamp);
}

static void print_task(const struct schedmon_stall *stall)
{
	printf("%s (%u)", printable(stall->task.name), stall->task.head.tid);
}

static void print_longest(const struct stalls *stalls)
{
	const struct schedmon_stall *stall = &stalls->longest;

	print_task(stall);
	if (strlen(stalls->cgroup) > 1)
		printf(" in %s", printable(stalls->cgroup));
	printf(stall_is_open(stall) ? " is still waiting, after %s, for CPU %u" :
				      " waited %s for CPU %u",
	       duration_text(stall->wait_ns), stall->cpu);
}

void watch_report_stalls(const struct stalls *stalls)
{
	u64 nr_others = stalls->nr_ended - !stall_is_open(&stalls->longest);

	begin_entry();
	if (!stalls->longest.wait_ns) {
		puts("fired by hand");
		return;
	}
	print_longest(stalls);
	if (nr_others)
		printf(", with %s shorter stall%s", count_text(nr_others), plural(nr_others));
	putchar('\n');
}

/* If why fails, it says so, and the snapshot is no worse for that. */
static void print_verdict(const char *path, const struct filter_spec *filter, u64 slow_ns)
{
	struct why *why = why_new(&(struct why_options){ slow_ns });
	struct reading reading;

	if (!why_open(why, &reading, path, filter) && !reading_run(&reading))
		why_print_brief(stdout, why);
	reading_close(&reading);
	why_free(why);
}

static void explain_stall(const struct schedmon_stall *stall, const char *path)
{
	struct filter_spec filter = {
		.from = { true, true, stall_start_ns(stall) - MARGIN_NS },
		.to = { !stall_is_open(stall), true, stall->time_ns + MARGIN_NS },
	};

	array_push(&filter.tids, stall->task.head.tid);
	print_verdict(path, &filter, stall->wait_ns / 2);
	printf("  more   schedmon why --tid %u %s%s\n", stall->task.head.tid,
	       *path == '-' ? "-- " : "", escape(ESCAPE_SHELL, path));
	array_free(&filter.tids);
}

void watch_report_snapshot(const struct stalls *stalls, const char *path,
			   const struct snapshot_result *saved)
{
	printf("  saved  %s: %s, %s events, %s\n", printable(path),
	       duration_text(saved->end_ns - saved->start_ns), count_text(saved->events),
	       size_text(saved->bytes));
	fflush(stdout);
	if (!stalls->longest.wait_ns)
		print_verdict(path, &chosen_filter, 0);
	else if (stall_start_ns(&stalls->longest) < saved->start_ns)
		puts("  why    Not known: the rings had overwritten its start (raise buffer_kb).");
	else
		explain_stall(&stalls->longest, path);
}

void watch_report_end(const struct schedmon_stall *stall)
{
	begin_entry();
	print_task(stall);
	printf(" runs again, after %s\n", duration_text(stall->wait_ns));
}

void watch_report_skipped(const struct stalls *stalls, u64 nr_unchecked)
{
	begin_entry();
	printf("skipped %s stall%s in the cooldown", count_text(stalls->nr_ended),
	       plural(stalls->nr_ended));
	if (nr_unchecked)
		printf(", and up to %s that came too fast to check", count_text(nr_unchecked));
	if (stalls->nr_ended) {
		fputs("; at worst ", stdout);
		print_longest(stalls);
	}
	putchar('\n');
}
