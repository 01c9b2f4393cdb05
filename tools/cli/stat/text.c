// SPDX-License-Identifier: GPL-2.0-only
/* The counters for people, and as JSON. */
#include "base/units.h"
#include "cli/stat/stat.h"
#include "output/json.h"
#include "output/table.h"

#define COUNTER(stats, id)	((stats)->counters[SCHEDMON_COUNTER_##id])

static void put_counter(struct table *table, const struct counter_info *info, s64 value)
{
	if (!strcmp(info->unit, "ns"))
		table_text(table, duration_text(value));
	else if (!strcmp(info->unit, "bytes"))
		table_text(table, size_text(value));
	else if (value < 0)
		table_s64(table, value);
	else
		table_u64(table, value);
}

static void print_counters(struct output *out, const struct module_stats *stats)
{
	static const struct column columns[] = {
		{ NULL, "counter", COLUMN_TEXT },
		{ NULL, "total", COLUMN_COUNT },
		{ NULL, "each second", COLUMN_COUNT },
		{ NULL, "meaning", COLUMN_TEXT },
	};
	struct table *table = table_open(out, NULL, columns, ARRAY_SIZE(columns), 0);

	for (int i = 0; i < SCHEDMON_NR_COUNTERS; i++) {
		const struct counter_info *info = &counter_infos[i];

		table_text(table, info->name);
		put_counter(table, info, stats->counters[i]);
		if (info->kind == SCHEDMON_KIND_COUNT)
			put_counter(table, info,
				    1e9 * stats->counters[i] / max(stats->uptime_ns, 1ULL));
		else
			table_null(table);
		table_text(table, info->meaning);
	}
	table_close(table);
}

static void put_cost(struct table *table, const struct module_stats *stats, const char *probe,
		     struct schedmon_cost cost)
{
	if (stats->cpu == CPU_UNKNOWN)
		table_text(table, "all");
	else
		table_u64(table, stats->cpu);
	table_text(table, probe);
	table_u64(table, cost.calls);
	table_u64(table, cost.cycles);
	table_u64_if(table, cost.calls, cost.cycles / max(cost.calls, 1ULL));
	table_u64(table, cost.ns);
	table_real(table, stat_share(stats, cost.ns));
}

static void put_costs(struct table *table, const struct module_stats *stats, bool by_probe)
{
	for (int i = 0; by_probe && i < SCHEDMON_NR_PROBES; i++)
		if (stats->costs[i].calls)
			put_cost(table, stats, probe_names[i], stats->costs[i]);
	put_cost(table, stats, "all", stats_total_cost(stats));
}

static void print_costs(struct output *out, const struct stat_reading *now, bool per_cpu)
{
	static const struct column columns[] = {
		{ NULL, "cpu", COLUMN_NUMBER },
		{ NULL, "probe", COLUMN_TEXT },
		{ NULL, "calls", COLUMN_COUNT },
		{ NULL, "cycles", COLUMN_COUNT },
		{ NULL, "cycles/call", COLUMN_COUNT },
		{ NULL, "time", COLUMN_DURATION },
		{ NULL, "of CPU time", COLUMN_SHARE },
	};
	struct table *table = table_open(out, NULL, columns, ARRAY_SIZE(columns), 0);

	put_costs(table, &now->totals, true);
	array_for_each(cpu, &now->each.cpus)
		put_costs(table, cpu, per_cpu);
	table_close(table);
}

void stat_print_text(FILE *file, const struct stat_reading *now, bool per_cpu)
{
	const struct module_stats *totals = &now->totals;
	struct output out = { .file = file };

	fprintf(file, "%s: %s since load, on %u CPU%s\n\n",
		now->config.enable ? "recording" : "not recording",
		duration_text(totals->uptime_ns),
		totals->nr_cpus, plural(totals->nr_cpus));
	print_counters(&out, totals);
	for (size_t i = 0; per_cpu && i < now->each.cpus.nr; i++) {
		fprintf(file, "\nCPU %u\n", now->each.cpus.items[i].cpu);
		print_counters(&out, &now->each.cpus.items[i]);
	}
	fputc('\n', file);
	print_costs(&out, now, per_cpu);
	fprintf(file, "\nApart from the probes, attached readers took %s, %s of CPU time.\n",
		duration_text(COUNTER(totals, READER_NS)),
		share_text(stat_share(totals, COUNTER(totals, READER_NS))));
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

static void print_rates(FILE *file, const struct module_stats *now,
			const struct module_stats *before)
{
	struct module_stats change = *now;
	u64 probe_ns = stats_total_cost(now).ns - stats_total_cost(before).ns, waits;
	double seconds;

	change.uptime_ns -= before->uptime_ns;
	for (int i = 0; i < SCHEDMON_NR_COUNTERS; i++)
		change.counters[i] -= before->counters[i];
	for (int i = 0; i < SCHEDMON_NR_BUCKETS; i++)
		change.histogram[i] -= before->histogram[i];
	seconds = max(change.uptime_ns, 1ULL) / 1e9;
	waits = COUNTER(&change, WAITS);

	if (now->cpu == CPU_UNKNOWN)
		fprintf(file, "%4s", "all");
	else
		fprintf(file, "%4u", now->cpu);
	fprintf(file, " %11s %11s %11s %10s %9s %9s %9s %8s %8s\n",
		count_text(COUNTER(&change, SWITCHES) / seconds),
		count_text(COUNTER(&change, PREEMPTED) / seconds),
		count_text(COUNTER(&change, WAKEUPS) / seconds),
		count_text(COUNTER(&change, MIGRATIONS) / seconds),
		waits ? duration_text(COUNTER(&change, WAIT_NS) / waits) : "-",
		waits ? duration_text(p99_bound_ns(&change)) : "-",
		count_text(COUNTER(&change, LOST)),
		share_text(stat_share(&change, probe_ns)),
		share_text(stat_share(&change, COUNTER(&change, READER_NS))));
}

void stat_print_rates(FILE *file, const struct stat_reading *now, const struct stat_reading *before,
		      bool per_cpu, bool heading)
{
	if (heading)
		fprintf(file, "%4s %11s %11s %11s %10s %9s %9s %9s %8s %8s\n", "cpu", "switches/s",
			"preempted/s", "wakeups/s", "migrated/s", "mean wait", "p99 under", "lost",
			"probes", "readers");
	print_rates(file, &now->totals, &before->totals);
	/* A CPU that has only now come online gets its first line next time. */
	for (size_t i = 0, j = 0; per_cpu && i < now->each.cpus.nr && j < before->each.cpus.nr; i++)
		if (now->each.cpus.items[i].cpu == before->each.cpus.items[j].cpu)
			print_rates(file, &now->each.cpus.items[i], &before->each.cpus.items[j++]);
}

static struct json_object *cost_json(const struct module_stats *stats)
{
	struct json_object *cost = json_new_object(), *probes = json_new_array();
	struct schedmon_cost total = stats_total_cost(stats);

	json_set(cost, "probe_ns", json_u64(total.ns));
	json_set(cost, "probe_cycles", json_u64(total.cycles));
	json_set(cost, "probe_share", json_real(stat_share(stats, total.ns)));
	json_set(cost, "reader_ns", json_u64(COUNTER(stats, READER_NS)));
	for (int i = 0; i < SCHEDMON_NR_PROBES; i++) {
		struct json_object *probe = json_new_object();

		json_set(probe, "probe", json_text(probe_names[i]));
		json_set(probe, "calls", json_u64(stats->costs[i].calls));
		json_set(probe, "cycles", json_u64(stats->costs[i].cycles));
		json_set(probe, "ns", json_u64(stats->costs[i].ns));
		json_set(probe, "share", json_real(stat_share(stats, stats->costs[i].ns)));
		json_append(probes, probe);
	}
	json_set(cost, "probes", probes);
	return cost;
}

static void add_stats(struct json_object *object, const struct module_stats *stats)
{
	for (int i = 0; i < SCHEDMON_NR_COUNTERS; i++)
		json_set(object, counter_infos[i].name, json_s64(stats->counters[i]));
	json_set(object, "cost", cost_json(stats));
}

static struct json_object *histogram_json(const struct module_stats *stats)
{
	struct json_object *buckets = json_new_array();

	for (int i = 0; i < SCHEDMON_NR_BUCKETS - 1; i++) {
		struct json_object *bucket;

		if (!stats->histogram[i])
			continue;
		bucket = json_new_object();
		json_set(bucket, "from_ns", json_u64(i ? 1ULL << i : 0));
		json_set(bucket, "to_ns", json_u64(2ULL << i));
		json_set(bucket, "waits", json_u64(stats->histogram[i]));
		json_append(buckets, bucket);
	}
	return buckets;
}

void stat_print_json(FILE *file, const struct stat_reading *now, bool one_line)
{
	struct json_object *object = json_new_object(), *cpus = json_new_array();
	struct output out = { .file = file, .format = OUTPUT_JSON };

	json_set(object, "enable", json_flag(now->config.enable));
	json_set(object, "uptime_ns", json_u64(now->totals.uptime_ns));
	add_stats(object, &now->totals);
	json_set(object, "histogram", histogram_json(&now->totals));
	array_for_each(stats, &now->each.cpus) {
		struct json_object *cpu = json_new_object();

		json_set(cpu, "cpu", json_u64(stats->cpu));
		add_stats(cpu, stats);
		json_append(cpus, cpu);
	}
	json_set(object, "cpus", cpus);
	if (one_line)
		json_write_line(file, object);
	else
		json_write(&out, NULL, object);
}
