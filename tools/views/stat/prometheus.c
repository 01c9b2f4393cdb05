// SPDX-License-Identifier: GPL-2.0-only
/* The counters in Prometheus's text format: base units, and _total on what never falls. */
#include "base/units.h"
#include "output/escape.h"
#include "views/stat/stat.h"

/* From 1.02 us to 68.7 s. They are the same on every machine, so that a fleet's can be summed. */
#define FIRST_BUCKET	9
#define LAST_BUCKET	35

#define for_each_stats(stats, series) \
	for (const struct module_stats *stats = (series)->first; stats < (series)->end; stats++)

/* The totals, or each CPU's. */
struct series {
	FILE *file;
	const struct module_stats *first, *end;
};

void stat_print_heading(FILE *file, const char *name, const char *type, const char *help)
{
	fprintf(file, "# HELP schedmon_%s %s\n# TYPE schedmon_%s %s\n", name, help, name, type);
}

/* Prints all of a sample but its value. @label may be NULL. */
static void print_name(const struct series *series, const struct module_stats *stats,
		       const char *name, const char *label, const char *value)
{
	bool has_cpu = stats->cpu != CPU_UNKNOWN;

	fprintf(series->file, "schedmon_%s%s", name, has_cpu || label ? "{" : "");
	if (has_cpu)
		fprintf(series->file, "cpu=\"%u\"%s", stats->cpu, label ? "," : "");
	if (label)
		fprintf(series->file, "%s=\"%s\"", label, value);
	fputs(has_cpu || label ? "} " : " ", series->file);
}

static void print_counter(const struct series *series, enum schedmon_counter counter)
{
	const struct counter_info *info = &counter_infos[counter];
	bool is_time = !strcmp(info->unit, "ns"), counts = info->kind == SCHEDMON_KIND_COUNT;
	char *name = xasprintf("%.*s%s%s", (int)(strlen(info->name) - (is_time ? strlen("ns") : 0)),
			       info->name, is_time ? "seconds" : "", counts ? "_total" : "");

	stat_print_heading(series->file, name, counts ? "counter" : "gauge", info->meaning);
	for_each_stats(stats, series) {
		print_name(series, stats, name, NULL, NULL);
		if (is_time)
			fprintf(series->file, "%s\n", seconds_text(stats->counters[counter], 9));
		else
			fprintf(series->file, "%lld\n", (s64)stats->counters[counter]);
	}
	free(name);
}

static void print_histogram(const struct series *series)
{
	stat_print_heading(series->file, "wait_seconds", "histogram",
			   "waits for a CPU, each booked as it ends");
	for_each_stats(stats, series) {
		u64 waits = COUNTER(stats, WAITS), so_far = 0;

		for (int i = 0; i <= LAST_BUCKET; i++) {
			so_far += stats->histogram[i];
			if (i < FIRST_BUCKET)
				continue;
			print_name(series, stats, "wait_seconds_bucket", "le",
				   seconds_text(2ULL << i, 9));
			fprintf(series->file, "%llu\n", so_far);
		}
		print_name(series, stats, "wait_seconds_bucket", "le", "+Inf");
		fprintf(series->file, "%llu\n", waits);
		print_name(series, stats, "wait_seconds_sum", NULL, NULL);
		fprintf(series->file, "%s\n", seconds_text(COUNTER(stats, WAIT_NS), 9));
		print_name(series, stats, "wait_seconds_count", NULL, NULL);
		fprintf(series->file, "%llu\n", waits);
	}
}

static void print_costs(const struct series *series)
{
	stat_print_heading(series->file, "probe_seconds_total", "counter",
			   "CPU time that the probes took");
	for_each_stats(stats, series) {
		for (int i = 0; i < SCHEDMON_NR_PROBES; i++) {
			print_name(series, stats, "probe_seconds_total", "probe", probe_names[i]);
			fprintf(series->file, "%s\n", seconds_text(stats->costs[i].ns, 9));
		}
	}
}

void stat_print_prometheus(FILE *file, const struct stat_reading *now, bool per_cpu)
{
	struct series series = { file, &now->totals, &now->totals + 1 };

	if (per_cpu) {
		series.first = now->each.cpus.items;
		series.end = series.first + now->each.cpus.nr;
	}
	stat_print_heading(file, "info", "gauge",
			   "the module's version, and the clock that it reads");
	fprintf(file, "schedmon_info{version=\"%s\",clock=\"%s\"} 1\n",
		escape(ESCAPE_PROMETHEUS, now->config.version), clock_name(now->config.clock));
	stat_print_heading(file, "enabled", "gauge", "1 while the probes are attached");
	fprintf(file, "schedmon_enabled %u\n", now->config.enable);
	stat_print_heading(file, "cpus", "gauge", "CPUs that have been online");
	fprintf(file, "schedmon_cpus %u\n", now->totals.nr_cpus);

	/* The histogram has the waits and their time. */
	for (int i = 0; i < SCHEDMON_NR_COUNTERS; i++)
		if (i != SCHEDMON_COUNTER_WAITS && i != SCHEDMON_COUNTER_WAIT_NS)
			print_counter(&series, i);
	print_histogram(&series);
	print_costs(&series);
}
