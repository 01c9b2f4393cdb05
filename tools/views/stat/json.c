// SPDX-License-Identifier: GPL-2.0-only
/* The counters as JSON. */
#include "output/json.h"
#include "views/stat/stat.h"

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
