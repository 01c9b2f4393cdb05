// SPDX-License-Identifier: GPL-2.0-only
/* Each cgroup's counters in Prometheus's text format. */
#include "base/units.h"
#include "output/escape.h"
#include "views/stat/stat.h"

/* A cgroup, with the labels that each of its samples starts with. */
struct labelled {
	const struct cgroup_counters *counters;
	char *labels;
};

static void print_label(FILE *file, const char *name, const char *value)
{
	if (*value)
		fprintf(file, ",%s=\"%s\"", name, escape(ESCAPE_PROMETHEUS, value));
}

static struct labelled label(const struct cgroup_counters *counters)
{
	struct cgroup_owner owner = cgroup_owner(counters->name);
	struct labelled cgroup = { counters };
	size_t size;
	FILE *stream = xcheck(open_memstream(&cgroup.labels, &size));

	fprintf(stream, "cgroup=\"%s\"", escape(ESCAPE_PROMETHEUS, counters->name));
	print_label(stream, "pod_uid", owner.pod_uid);
	print_label(stream, "container_id", owner.container_id);
	print_label(stream, "unit", owner.unit);
	fclose(stream);
	return cgroup;
}

/* @key is one more label, or NULL. There are thousands of these lines, and printf() is slow. */
static void print_sample(FILE *file, const char *name, const struct labelled *cgroup,
			 const char *key, const char *text, const char *value)
{
	const char *const parts[] = {
		"schedmon_cgroup_", name, "{", cgroup->labels, key ? "," : "", key,
		key ? "=\"" : "", text, key ? "\"} " : "} ", value, "\n",
	};

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		fputs_unlocked(parts[i] ?: "", file);
}

static void print_count(FILE *file, const char *name, const struct labelled *cgroup,
			const char *bound, u64 count)
{
	char text[UNIT_TEXT_SIZE];

	snprintf(text, sizeof(text), "%llu", count);
	print_sample(file, name, cgroup, bound ? "le" : NULL, bound, text);
}

/* A rate needs the sample before the first rise, so the reasons that alerts use start at 0. */
static void print_time(FILE *file, const struct labelled *cgroup)
{
	for_each_reason(reason) {
		u64 ns = cgroup->counters->time.ns[reason];

		if (ns || reason == REASON_RUNNING || reason == REASON_QUOTA)
			print_sample(file, "seconds_total", cgroup, "reason",
				     reason_info[reason].key, seconds_text(ns, 9));
	}
}

static void print_waits(FILE *file, const struct labelled *cgroup)
{
	u64 so_far = 0;

	for (int i = 0; i < NR_WAIT_BUCKETS; i++) {
		so_far += cgroup->counters->waits[i];
		print_count(file, "wait_seconds_bucket", cgroup, i + 1 == NR_WAIT_BUCKETS ? "+Inf" :
			    seconds_text(1ULL << (FIRST_WAIT_ORDER + 2 * i), 9), so_far);
	}
	print_sample(file, "wait_seconds_sum", cgroup, NULL, NULL,
		     seconds_text(cgroup->counters->wait_ns, 9));
	print_count(file, "wait_seconds_count", cgroup, NULL, so_far);
}

static void print_blame(FILE *file, const struct labelled *cgroup)
{
	map_for_each(entry, &cgroup->counters->blame) {
		const struct cgroup_blame *blame = entry->value;

		if (blame->shown)
			print_sample(file, "blame_seconds_total", cgroup, "culprit",
				     escape(ESCAPE_PROMETHEUS, blame->culprit->name),
				     seconds_text(blame->ns, 9));
	}
	if (cgroup->counters->other_blame_ns)
		print_sample(file, "blame_seconds_total", cgroup, "culprit", "other",
			     seconds_text(cgroup->counters->other_blame_ns, 9));
}

static void print_delayed(FILE *file, const struct labelled *cgroup)
{
	print_sample(file, "delayed_seconds_total", cgroup, NULL, NULL,
		     seconds_text(cgroup->counters->delayed_ns, 9));
}

static void print_stalls(FILE *file, const struct labelled *cgroup)
{
	print_count(file, "stalls_total", cgroup, NULL, cgroup->counters->stalls);
}

static const struct {
	const char *name, *type, *help;
	void (*print)(FILE *file, const struct labelled *cgroup);
} metrics[] = {
	{ "cgroup_seconds_total", "counter", "the time of the cgroup's threads, by reason",
	  print_time },
	{ "cgroup_wait_seconds", "histogram", "their waits for a CPU, each booked as it ends",
	  print_waits },
	{ "cgroup_blame_seconds_total", "counter", "time that they waited while the culprit ran",
	  print_blame },
	{ "cgroup_delayed_seconds_total", "counter",
	  "time in waits of 10 ms or more, less what limits and their own priority ask for",
	  print_delayed },
	{ "cgroup_stalls_total", "counter",
	  "waits of a second or more, beyond what their own priority asks for", print_stalls },
};

void stat_print_cgroups(FILE *file, const struct cgroup_totals *totals)
{
	ARRAY(struct labelled) cgroups = {};

	/* One that the filter leaves out is there only as a culprit. */
	array_for_each(counters, &totals->list) {
		if (times_sum(&(*counters)->time))
			array_push(&cgroups, label(*counters));
	}
	if (times_sum(&totals->other.time))
		array_push(&cgroups, label(&totals->other));
	for (size_t i = 0; i < ARRAY_SIZE(metrics); i++) {
		stat_print_heading(file, metrics[i].name, metrics[i].type, metrics[i].help);
		array_for_each(cgroup, &cgroups)
			metrics[i].print(file, cgroup);
	}
	array_for_each(cgroup, &cgroups)
		free(cgroup->labels);
	array_free(&cgroups);
}
