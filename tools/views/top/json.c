// SPDX-License-Identifier: GPL-2.0-only
/* A frame of top as a line of JSON. */
#include "views/reasons.h"
#include "views/top/top.h"

static struct json_object *cpu_json(const struct interval_cpu *cpu)
{
	struct json_object *object = json_new_object();

	json_set(object, "cpu", json_u64(cpu->cpu));
	json_set(object, "busy_ns", json_u64(cpu->busy_ns));
	json_set(object, "idle_ns", json_u64(cpu->idle_ns));
	json_set(object, "unknown_ns", json_u64(cpu->unknown_ns));
	json_set(object, "queued_ns", json_u64(cpu->queued_ns));
	json_set(object, "switches", json_u64(cpu->switches));
	return object;
}

static struct json_object *path_json(const struct interval_cgroup *cgroup)
{
	return json_text(cgroup ? cgroup->path : NULL);
}

static struct json_object *blame_json(const struct interval_culprit *culprits)
{
	struct json_object *array = json_new_array();

	for (int i = 0; i < INTERVAL_CULPRITS && culprits[i].ns; i++) {
		struct json_object *object = json_new_object();

		json_set(object, "tid", json_u64_if(culprits[i].tid, culprits[i].tid));
		json_set(object, "name", json_text(*culprits[i].name ? culprits[i].name : NULL));
		json_set(object, "cgroup", path_json(culprits[i].cgroup));
		json_set(object, "ns", json_u64(culprits[i].ns));
		json_append(array, object);
	}
	return array;
}

static struct json_object *task_json(const struct interval_task *task, u32 has)
{
	struct json_object *object = json_new_object();

	json_set(object, "tid", json_u64_if(task->tid, task->tid));
	json_set(object, "pid", json_u64_if(task->pid, task->pid));
	json_set(object, "threads", json_u64(task->nr_threads));
	json_set(object, "name", json_text(*task->name ? task->name : NULL));
	json_set(object, "cgroup", path_json(task->cgroup));
	json_set(object, "policy", json_text(policy_name(task->policy)));
	json_set(object, "priority", task->prio == PRIO_UNKNOWN ? NULL : json_s64(task->prio));
	json_set(object, "switches", json_u64(task->switches));
	json_set(object, "run_ns", json_u64(task->run_ns));
	json_set(object, "wait_ns", json_u64(task->wait_ns));
	json_set(object, "waits", json_u64(task->waits));
	json_set(object, "wait_p99_ns", json_u64_if(task->waits, task->wait_p99_ns));
	json_set(object, "wait_max_ns", json_u64_if(task->wait_max_ns, task->wait_max_ns));
	json_set(object, "open_wait_ns", json_u64_if(task->open_ns, task->open_ns));
	json_set(object, "causes", causes_json(&task->causes, TRACE_HAS_THROTTLING));
	json_set(object, "time", times_json(&task->time, has));
	json_set(object, "throttled_by", path_json(task->throttled_by));
	json_set(object, "blame", blame_json(task->culprits));
	return object;
}

static struct json_object *histogram_json(const struct interval *interval)
{
	struct json_object *array = json_new_array();
	u64 below_ns = FIRST_DECADE_NS;

	for (int i = 0; i < INTERVAL_DECADES; i++, below_ns *= 10) {
		struct json_object *object = json_new_object();

		json_set(object, "below_ns", json_u64_if(i < INTERVAL_DECADES - 1, below_ns));
		json_set(object, "waits", json_u64(interval->decades[i]));
		json_append(array, object);
	}
	return array;
}

void top_print_json(FILE *file, struct top_frame *frame, const struct top_view *view)
{
	struct json_object *object = json_new_object(), *cost = json_new_object();
	struct json_object *cpus = json_new_array(), *tasks = json_new_array();
	struct interval *interval = &frame->interval;
	const struct histogram *waits = &interval->waits;

	top_sort_tasks(interval, view);
	array_for_each(cpu, &interval->cpus)
		json_append(cpus, cpu_json(cpu));
	for (size_t i = 0; i < min(interval->tasks.nr, view->max_rows ?: SIZE_MAX); i++)
		json_append(tasks, task_json(&interval->tasks.items[i], interval->has));
	json_set(cost, "probe_ns", json_u64(frame->cost.probe_ns));
	json_set(cost, "reader_ns", json_u64(frame->cost.reader_ns));

	json_set(object, "start_ns", json_u64(interval->start_ns));
	json_set(object, "duration_ns", json_u64(interval->end_ns - interval->start_ns));
	json_set(object, "switches", json_u64(interval->switches));
	json_set(object, "lost", json_u64(interval->lost));
	json_set(object, "gaps", json_u64(interval->gaps));
	json_set(object, "cost", cost);
	json_set(object, "waits", json_u64(waits->count));
	json_set(object, "wait_p50_ns", json_u64_if(waits->count, histogram_percentile(waits, 50)));
	json_set(object, "wait_p99_ns", json_u64_if(waits->count, histogram_percentile(waits, 99)));
	json_set(object, "wait_max_ns", json_u64_if(interval->wait_max_ns, interval->wait_max_ns));
	json_set(object, "histogram", histogram_json(interval));
	json_set(object, "cpus", cpus);
	json_set(object, "by", json_text(grouping_names[interval->by]));
	json_set(object, "tasks", tasks);
	json_write_line(file, object);
}
