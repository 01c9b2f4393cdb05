// SPDX-License-Identifier: GPL-2.0-only
/* watch's log for scripts: one object on each line. */
#include "base/clock.h"
#include "views/reasons.h"
#include "views/watch/watch.h"

#define MAX_CULPRITS	3

static struct json_object *new_stall(const struct stalls *stalls)
{
	const struct schedmon_stall *stall = &stalls->longest;
	struct json_object *object = json_new_object();

	json_set(object, "tid", json_u64(stall->task.head.tid));
	json_set(object, "pid", json_u64_if(stall->task.pid, stall->task.pid));
	json_set(object, "name", json_text(stall->task.name));
	json_set(object, "cgroup", json_text(stalls->cgroup));
	json_set(object, "cpu", json_u64(stall->cpu));
	json_set(object, "start_ns", json_u64(stall_start_ns(stall)));
	json_set(object, "wait_ns", json_u64(stall->wait_ns));
	json_set(object, "open", json_flag(stall_is_open(stall)));
	json_set(object, "on", json_text(stall->kind == SCHEDMON_STALL_WAIT ? "wait" :
					 reason_info[stalls->reason].key));
	return object;
}

static struct json_object *new_entry(const char *event, const struct stalls *stalls)
{
	struct json_object *entry = json_new_object();

	json_set(entry, "event", json_text(event));
	json_set(entry, "unix_time_ns", json_u64(clock_ns(CLOCK_REALTIME)));
	json_set(entry, "stall", stalls->longest.wait_ns ? new_stall(stalls) : NULL);
	return entry;
}

static struct json_object *new_blame(const struct shares *blame)
{
	struct json_object *array = json_new_array();

	for (size_t i = 0; i < min(blame->tasks.nr, (size_t)MAX_CULPRITS); i++) {
		const struct share *share = &blame->tasks.items[i];
		struct json_object *object = json_new_object();

		json_set(object, "tid", json_u64(share->task->tid));
		json_set(object, "name", json_text(task_name(share->task)));
		json_set(object, "cgroup", json_text(task_cgroup_path(share->task)));
		json_set(object, "ns", json_u64(share->ns));
		json_append(array, object);
	}
	return array;
}

static void set_answer(const struct why *why, void *entry)
{
	const struct account *account = why->subjects[why->lead];
	const struct incident *worst = account->incidents.nr ? account->incidents.items : NULL;
	u32 has = why->filter->observer.model->info->has;
	struct json_object *object = json_new_object();

	json_set(object, "verdict", json_text(why->verdict));
	json_set(object, "causes", worst ? causes_json(&worst->causes, has) : NULL);
	json_set(object, "blame", worst ? new_blame(&worst->blame) : NULL);
	json_set(entry, "why", object);
}

static struct json_object *new_file(const char *path, const struct snapshot_result *saved)
{
	struct json_object *object = json_new_object();

	json_set(object, "path", json_text(path));
	json_set(object, "duration_ns", json_u64(saved->end_ns - saved->start_ns));
	json_set(object, "events", json_u64(saved->events));
	json_set(object, "bytes", json_u64(saved->bytes));
	return object;
}

static void log_snapshot(const struct watch_entry *entry)
{
	const struct stalls *stalls = entry->stalls;
	struct json_object *object = new_entry(entry->first ? "snapshot" : "also", stalls);

	json_set(object, "stalls", json_u64(stalls->nr_ended + stall_is_open(&stalls->longest)));
	json_set(object, "file", entry->saved ? new_file(entry->path, entry->saved) : NULL);
	json_set(object, "why", NULL);
	if (entry->saved && entry->explain && watch_can_explain(entry))
		entry->explain(entry, set_answer, object);
	json_write_line(stdout, object);
}

static void log_ended(const struct schedmon_stall *stall, const char *cgroup)
{
	struct stalls stalls = { .longest = *stall, .cgroup = (char *)cgroup };

	json_write_line(stdout, new_entry("ended", &stalls));
}

static void log_skipped(const struct stalls *stalls, u64 nr_unchecked)
{
	struct json_object *entry = new_entry("skipped", stalls);

	json_set(entry, "stalls", json_u64(stalls->nr_ended));
	json_set(entry, "unchecked", json_u64(nr_unchecked));
	json_write_line(stdout, entry);
}

const struct watch_log watch_json_log = { log_snapshot, log_ended, log_skipped };
