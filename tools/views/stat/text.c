// SPDX-License-Identifier: GPL-2.0-only
/* The counters for people. */
#include "base/units.h"
#include "output/table.h"
#include "views/stat/stat.h"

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
		duration_text(totals->uptime_ns), totals->nr_cpus, plural(totals->nr_cpus));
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
