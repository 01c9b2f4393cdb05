// SPDX-License-Identifier: GPL-2.0-only
/* watch's log for people. Each entry starts with the time, and goes on indented. */
#include "base/clock.h"
#include "base/units.h"
#include "output/escape.h"
#include "views/watch/watch.h"
#include "views/why/why.h"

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
	if (stalls->cgroup && strcmp(stalls->cgroup, "/"))
		printf(" in %s", printable(stalls->cgroup_text));
	if (stall->kind == SCHEDMON_STALL_LATE_TIMER)
		printf(" was woken %s late by its timer", duration_text(stall->wait_ns));
	else if (stall->kind == SCHEDMON_STALL_SLEEP)
		printf(" slept %s (%s)", duration_text(stall->wait_ns),
		       reason_info[stalls->reason].label);
	else
		printf(stall_is_open(stall) ? " is still waiting, after %s, for CPU %u" :
					      " waited %s for CPU %u",
		       duration_text(stall->wait_ns), stall->cpu);
}

static void print_stalls(const struct stalls *stalls)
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

static void print_answer(const struct why *why, void *context)
{
	why_print_brief(stdout, why);
}

static void log_snapshot(const struct watch_entry *entry)
{
	const struct snapshot_result *saved = entry->saved;
	const struct stalls *stalls = entry->stalls;
	const char *path = entry->path;

	print_stalls(stalls);
	if (!saved)
		return;
	if (entry->first)
		printf("  saved  %s: %s, %s events, %s\n", printable(path),
		       duration_text(saved->end_ns - saved->start_ns), count_text(saved->events),
		       size_text(saved->bytes));
	fflush(stdout);
	if (!watch_can_explain(entry)) {
		puts("  why    Not known: the rings had overwritten its start (raise buffer_kb).");
		return;
	}
	if (entry->explain)
		entry->explain(entry, print_answer, NULL);
	if (stalls->longest.wait_ns)
		printf("  more   schedmon why --tid %u %s%s\n", stalls->longest.task.head.tid,
		       *path == '-' ? "-- " : "", escape(ESCAPE_SHELL, path));
}

static void log_ended(const struct schedmon_stall *stall, const char *cgroup)
{
	begin_entry();
	print_task(stall);
	printf(" runs again, after %s\n", duration_text(stall->wait_ns));
}

static void log_skipped(const struct stalls *stalls, u64 nr_unchecked)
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

const struct watch_log watch_text_log = { log_snapshot, log_ended, log_skipped };
