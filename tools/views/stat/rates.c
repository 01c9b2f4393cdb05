// SPDX-License-Identifier: GPL-2.0-only
/* What changed between two readings, as lines in the manner of vmstat. */
#include "base/units.h"
#include "views/stat/stat.h"

static const struct {
	const char *title;
	int width;
} columns[] = {
	{ "cpu", 4 }, { "switches/s", 11 }, { "preempted/s", 11 }, { "wakeups/s", 11 },
	{ "migrated/s", 10 }, { "mean wait", 9 }, { "p99 under", 9 }, { "lost", 9 },
	{ "probes", 8 }, { "readers", 8 },
};

/* Without @cells, the heading. */
static void print_line(FILE *file, const char *const *cells)
{
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		fprintf(file, "%*s%c", columns[i].width, cells ? cells[i] : columns[i].title,
			i + 1 < ARRAY_SIZE(columns) ? ' ' : '\n');
}

/* The upper bound of the bucket that holds the 99th percentile. */
static u64 p99_bound_ns(const struct module_stats *stats)
{
	u64 rank = DIV_ROUND_UP(COUNTER(stats, WAITS) * 99, 100), seen = 0;
	int bucket = 0;

	while (bucket < SCHEDMON_NR_BUCKETS - 2 && (seen += stats->histogram[bucket]) < rank)
		bucket++;
	return 2ULL << bucket;
}

static struct module_stats change_between(const struct module_stats *now,
					  const struct module_stats *before)
{
	struct module_stats change = *now;

	change.uptime_ns -= before->uptime_ns;
	for (int i = 0; i < SCHEDMON_NR_COUNTERS; i++)
		change.counters[i] -= before->counters[i];
	for (int i = 0; i < SCHEDMON_NR_BUCKETS; i++)
		change.histogram[i] -= before->histogram[i];
	return change;
}

static void print_rates(FILE *file, const struct module_stats *now,
			const struct module_stats *before)
{
	u64 probe_ns = stats_total_cost(now).ns - stats_total_cost(before).ns;
	struct module_stats change = change_between(now, before);
	double seconds = max(change.uptime_ns, 1ULL) / 1e9;
	u64 waits = COUNTER(&change, WAITS);
	char cpu[UNIT_TEXT_SIZE] = "all";

	if (now->cpu != CPU_UNKNOWN)
		snprintf(cpu, sizeof(cpu), "%u", now->cpu);
	print_line(file, (const char *const[ARRAY_SIZE(columns)]) {
		cpu,
		count_text(COUNTER(&change, SWITCHES) / seconds),
		count_text(COUNTER(&change, PREEMPTED) / seconds),
		count_text(COUNTER(&change, WAKEUPS) / seconds),
		count_text(COUNTER(&change, MIGRATIONS) / seconds),
		waits ? duration_text(COUNTER(&change, WAIT_NS) / waits) : "-",
		waits ? duration_text(p99_bound_ns(&change)) : "-",
		count_text(COUNTER(&change, LOST)),
		share_text(stat_share(&change, probe_ns)),
		share_text(stat_share(&change, COUNTER(&change, READER_NS))),
	});
}

void stat_print_rates(FILE *file, const struct stat_reading *now, const struct stat_reading *before,
		      bool per_cpu, bool heading)
{
	if (heading)
		print_line(file, NULL);
	print_rates(file, &now->totals, &before->totals);
	/* A CPU that has only now come online gets its first line next time. */
	for (size_t i = 0, j = 0; per_cpu && i < now->each.cpus.nr && j < before->each.cpus.nr; i++)
		if (now->each.cpus.items[i].cpu == before->each.cpus.items[j].cpu)
			print_rates(file, &now->each.cpus.items[i], &before->each.cpus.items[j++]);
}
