// SPDX-License-Identifier: GPL-2.0-only
/* The invariants of uapi/counters.h, and the counters against the records and the kernel's own. */
#include <sched.h>

#include "lib/harness.h"

#define COUNTER(stats, id)	((s64)(stats)->counters[SCHEDMON_COUNTER_##id])

static void wander(void)
{
	for (int i = 0; i < 60; i++) {
		pin_to(i % 2);
		sched_yield();
		usleep(300);
	}
}

static void run_workload(void)
{
	pid_t pids[4];

	for (size_t i = 0; i < ARRAY_SIZE(pids); i++)
		pids[i] = spawn(wander);
	for (size_t i = 0; i < ARRAY_SIZE(pids); i++)
		must(!join(pids[i]), "the workload");
}

static void expect_sums(struct __test_metadata *_metadata, const struct module_stats *s)
{
	s64 in_histogram = 0;

	for (int i = 0; i < SCHEDMON_NR_BUCKETS; i++)
		in_histogram += s->histogram[i];
	EXPECT_EQ(COUNTER(s, SWITCHES), COUNTER(s, PREEMPTED) + COUNTER(s, YIELDED) +
		  COUNTER(s, THROTTLED) + COUNTER(s, SLEPT) + COUNTER(s, BLOCKED) +
		  COUNTER(s, OTHER) + COUNTER(s, FROM_IDLE));
	EXPECT_EQ(COUNTER(s, WAKEUPS), COUNTER(s, WAKEUPS_LOCAL) + COUNTER(s, WAKEUPS_REMOTE));
	EXPECT_EQ(COUNTER(s, MIGRATION_BALANCE),
		  COUNTER(s, MIGRATIONS) - COUNTER(s, MIGRATIONS_OUT));
	EXPECT_EQ(COUNTER(s, WAITS), in_histogram);
}

TEST(the_sums_hold_and_nothing_falls_while_the_probes_run)
{
	struct module_stats before = {};
	pid_t pid;

	need_module();
	pid = spawn(run_workload);
	while (!waitpid(pid, NULL, WNOHANG)) {
		struct module_stats now = read_totals();

		expect_sums(_metadata, &now);
		for (int i = 0; i < SCHEDMON_NR_COUNTERS; i++)
			if (counter_infos[i].kind != SCHEDMON_KIND_SIGNED)
				ASSERT_GE(now.counters[i], before.counters[i]);
		for (int i = 0; i < SCHEDMON_NR_PROBES; i++)
			ASSERT_GE(now.costs[i].ns, before.costs[i].ns);
		before = now;
		sleep_ms(5);
	}
}

static u64 kernel_switches(void)
{
	FILE *file = fopen("/proc/stat", "r");
	char line[256];
	u64 count = 0;

	while (fgets(line, sizeof(line), file) && sscanf(line, "ctxt %llu", &count) != 1)
		;
	fclose(file);
	return count;
}

TEST(switches_are_those_of_proc_stat)
{
	struct module_stats start, end;
	u64 outer, inner;

	need_module();
	outer = kernel_switches();
	start = read_totals();
	inner = kernel_switches();
	run_workload();
	inner = kernel_switches() - inner;
	end = read_totals();
	outer = kernel_switches() - outer;

	/* The kernel counts a switch just before its probe does, on each CPU. */
	EXPECT_GT(inner, 400);
	EXPECT_GE(COUNTER(&end, SWITCHES) - COUNTER(&start, SWITCHES) + end.nr_cpus, (s64)inner);
	EXPECT_LE(COUNTER(&end, SWITCHES) - COUNTER(&start, SWITCHES) - end.nr_cpus, (s64)outer);
}

static void read_cpus(struct cpu_stats *stats)
{
	struct client *client = client_open();

	must(client && !client_get_cpus(client, stats), "read the counters");
	client_close(client);
}

/* Disabled at both ends, so that the counters and the records cover just the same events. */
TEST(each_cpus_counters_are_its_records)
{
	struct cpu_stats start = {}, end = {};
	struct watch watch;
	u64 enabled_ns = 0;
	s64 balance = 0;

	watch_begin(&watch);
	write_file(DEBUGFS "enable", "0");
	read_cpus(&start);
	write_file(DEBUGFS "enable", "1");
	run_workload();
	write_file(DEBUGFS "enable", "0");
	read_cpus(&end);
	watch_end(&watch);
	write_file(DEBUGFS "enable", "1");

	/* The first thing after the first pause is a CPU saying what it runs. */
	for (size_t i = 1; i < watch.events.nr && !enabled_ns; i++)
		if (watch.events.items[i].type == EVENT_RUNNING &&
		    watch.events.items[i].time_ns > watch.events.items[0].time_ns)
			enabled_ns = watch.events.items[i].time_ns;

#define CHANGE(id)	(COUNTER(&end.cpus.items[i], id) - COUNTER(&start.cpus.items[i], id))
#define SEEN(condition)	count_events(&watch, e->time_ns >= enabled_ns && (condition))
#define HERE(condition)	SEEN(e->cpu == cpu && (condition))
	for (size_t i = 0; i < end.cpus.nr; i++) {
		u32 cpu = end.cpus.items[i].cpu;

		expect_sums(_metadata, &end.cpus.items[i]);
		EXPECT_EQ(CHANGE(RECORDS), HERE(true));
		EXPECT_EQ(CHANGE(SWITCHES), HERE(e->type == EVENT_SWITCH));
		EXPECT_EQ(CHANGE(FROM_IDLE), HERE(e->type == EVENT_SWITCH && !e->current));
		EXPECT_EQ(CHANGE(YIELDED),
			  HERE(e->type == EVENT_SWITCH && e->state == STATE_YIELDED));
		EXPECT_EQ(CHANGE(WAITS) + CHANGE(UNKNOWN_WAITS),
			  HERE(e->type == EVENT_SWITCH && e->tid));
		EXPECT_EQ(CHANGE(WAKEUPS),
			  HERE(e->type == EVENT_WAKING || e->type == EVENT_WAKEUP_NEW));
		EXPECT_EQ(CHANGE(WAKEUPS_LOCAL),
			  HERE(e->type != EVENT_MIGRATE && e->target_cpu == cpu));
		EXPECT_EQ(CHANGE(MIGRATIONS),
			  SEEN(e->type == EVENT_MIGRATE && e->target_cpu == cpu));
		EXPECT_EQ(CHANGE(MIGRATIONS_OUT),
			  SEEN(e->type == EVENT_MIGRATE && e->from_cpu == cpu));
		balance += COUNTER(&end.cpus.items[i], MIGRATION_BALANCE);
	}
	EXPECT_GE(SEEN(e->type == EVENT_MIGRATE), 200);
	EXPECT_EQ(0, balance);
}

TEST_HARNESS_MAIN
