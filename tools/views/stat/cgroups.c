// SPDX-License-Identifier: GPL-2.0-only
/* Each cgroup's counters in Prometheus's text format. */
#include "base/strbuf.h"
#include "output/escape.h"
#include "views/stat/stat.h"

/* A cgroup, with the labels that each of its samples starts with. */
struct labelled {
	const struct cgroup_counters *counters;
	char *labels;
	size_t size;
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
	FILE *stream = xcheck(open_memstream(&cgroup.labels, &cgroup.size));

	fprintf(stream, "cgroup=\"%s\"", escape(ESCAPE_PROMETHEUS, counters->name));
	print_label(stream, "pod_uid", owner.pod_uid);
	print_label(stream, "container_id", owner.container_id);
	print_label(stream, "unit", owner.unit);
	fclose(stream);
	return cgroup;
}

/* @key is one more label, or NULL. There are thousands of these lines, and printf() is slow. */
static inline void start_sample(struct strbuf *to, const char *name, const struct labelled *cgroup,
				const char *key, const char *text)
{
	strbuf_strings(to, "schedmon_cgroup_", name, "{");
	strbuf_add(to, cgroup->labels, cgroup->size);
	if (key)
		strbuf_strings(to, ",", key, "=\"", text, "\"");
	strbuf_string(to, "} ");
}

static void end_with_count(struct strbuf *to, u64 count)
{
	strbuf_u64(to, count);
	strbuf_char(to, '\n');
}

static void end_with_seconds(struct strbuf *to, u64 ns)
{
	strbuf_strings(to, seconds_text(ns, 9), "\n");
}

/* A rate needs the sample before the first rise, so the reasons that alerts use start at 0. */
static void add_time(struct strbuf *to, const struct labelled *cgroup)
{
	for_each_reason(reason) {
		u64 ns = cgroup->counters->time.ns[reason];

		if (!ns && reason != REASON_RUNNING && reason != REASON_QUOTA)
			continue;
		start_sample(to, "seconds_total", cgroup, "reason", reason_info[reason].key);
		end_with_seconds(to, ns);
	}
}

static void add_waits(struct strbuf *to, const struct labelled *cgroup)
{
	u64 so_far = 0;

	for (int i = 0; i < NR_WAIT_BUCKETS; i++) {
		so_far += cgroup->counters->waits[i];
		start_sample(to, "wait_seconds_bucket", cgroup, "le",
			     i + 1 == NR_WAIT_BUCKETS ? "+Inf" :
			     seconds_text(1ULL << (FIRST_WAIT_ORDER + 2 * i), 9));
		end_with_count(to, so_far);
	}
	start_sample(to, "wait_seconds_sum", cgroup, NULL, NULL);
	end_with_seconds(to, cgroup->counters->wait_ns);
	start_sample(to, "wait_seconds_count", cgroup, NULL, NULL);
	end_with_count(to, so_far);
}

static void add_culprit(struct strbuf *to, const struct labelled *cgroup, const char *name, u64 ns)
{
	start_sample(to, "blame_seconds_total", cgroup, "culprit", escape(ESCAPE_PROMETHEUS, name));
	end_with_seconds(to, ns);
}

static void add_blame(struct strbuf *to, const struct labelled *cgroup)
{
	map_for_each(entry, &cgroup->counters->blame) {
		const struct cgroup_blame *blame = entry->value;

		if (blame->shown)
			add_culprit(to, cgroup, blame->culprit->name, blame->ns);
	}
	if (cgroup->counters->other_blame_ns)
		add_culprit(to, cgroup, "other", cgroup->counters->other_blame_ns);
}

static void add_delayed(struct strbuf *to, const struct labelled *cgroup)
{
	start_sample(to, "delayed_seconds_total", cgroup, NULL, NULL);
	end_with_seconds(to, cgroup->counters->delayed_ns);
}

static void add_stalls(struct strbuf *to, const struct labelled *cgroup)
{
	start_sample(to, "stalls_total", cgroup, NULL, NULL);
	end_with_count(to, cgroup->counters->stalls);
}

static const struct {
	const char *name, *type, *help;
	void (*add)(struct strbuf *to, const struct labelled *cgroup);
} metrics[] = {
	{ "cgroup_seconds_total", "counter", "the time of the cgroup's threads, by reason",
	  add_time },
	{ "cgroup_wait_seconds", "histogram", "their waits for a CPU, each booked as it ends",
	  add_waits },
	{ "cgroup_blame_seconds_total", "counter", "time that they waited while the culprit ran",
	  add_blame },
	{ "cgroup_delayed_seconds_total", "counter",
	  "time in waits of 10 ms or more, less what limits and their own priority ask for",
	  add_delayed },
	{ "cgroup_stalls_total", "counter",
	  "waits of a second or more, beyond what their own priority asks for", add_stalls },
};

void stat_print_cgroups(FILE *file, const struct cgroup_totals *totals)
{
	ARRAY(struct labelled) cgroups = {};
	struct strbuf text = {};

	/* One that the filter leaves out is there only as a culprit. */
	array_for_each(counters, &totals->list) {
		if (times_sum(&(*counters)->time))
			array_push(&cgroups, label(*counters));
	}
	if (times_sum(&totals->other.time))
		array_push(&cgroups, label(&totals->other));
	for (size_t i = 0; i < ARRAY_SIZE(metrics); i++) {
		stat_print_heading(file, metrics[i].name, metrics[i].type, metrics[i].help);
		array_for_each(cgroup, &cgroups) {
			metrics[i].add(&text, cgroup);
			strbuf_write(&text, file);
		}
	}
	strbuf_free(&text);
	array_for_each(cgroup, &cgroups)
		free(cgroup->labels);
	array_free(&cgroups);
}
