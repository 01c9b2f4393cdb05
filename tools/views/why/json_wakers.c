// SPDX-License-Identifier: GPL-2.0-only
/* What --follow-wakers adds to the JSON. */
#include "views/reasons.h"
#include "views/why/why.h"

static const char *const origin_names[] = {
	[ORIGIN_AWAKE] = "awake",
	[ORIGIN_INTERRUPT] = "interrupt",
	[ORIGIN_UNKNOWN] = "unknown",
};

static struct json_object *new_task(const struct task *task)
{
	struct json_object *object = json_new_object();

	json_set(object, "utid", json_u64(task->utid));
	json_set(object, "tid", json_u64(task->tid));
	json_set(object, "name", json_text(task_name(task)));
	json_set(object, "cgroup", json_text(task_cgroup_path(task)));
	return object;
}

static void write_chain(struct output *out, const struct why *why, const struct chain *chain)
{
	u32 has = why->filter->observer.model->info->has;

	json_begin_object(out, NULL);
	json_write(out, "tid", json_u64(chain->task->tid));
	json_write(out, "start_ns", json_u64(chain->start_ns));
	json_write(out, "sleep_ns", json_u64(chain->end_ns - chain->start_ns));
	json_write(out, "state", json_text(state_info[chain->state].letters));
	json_begin_array(out, "chain");
	for (size_t i = 0; i < chain->nr_links; i++) {
		const struct link *link = &chain->links[i];
		struct json_object *object = new_task(link->task);

		json_set(object, "start_ns", json_u64(link->start_ns));
		json_set(object, "end_ns", json_u64(link->end_ns));
		json_set(object, "run_ns", json_u64(link->run_ns));
		json_set(object, "wait_ns", json_u64(causes_sum(&link->causes)));
		json_set(object, "causes", causes_json(&link->causes, has));
		json_set(object, "culprit_tid",
			 link->culprit && !link->culprit->interrupt ? json_u64(link->culprit->tid) :
								      NULL);
		json_set(object, "sleep_ns", json_u64(link->sleep_ns));
		json_write(out, NULL, object);
	}
	json_end(out);
	json_write(out, "origin", json_text(origin_names[chain->origin]));
	json_end(out);
}

static void write_waker(struct output *out, struct json_object *object, const char *kind,
			const struct share *share)
{
	json_set(object, "kind", json_text(kind));
	json_set(object, "sleeps", json_u64(share->count));
	json_set(object, "sleep_ns", json_u64(share->ns));
	json_write(out, NULL, object);
}

void why_print_wakers(struct output *out, const struct why *why)
{
	json_begin_array(out, "wakers");
	array_for_each(share, &why->wakers.tasks)
		write_waker(out, new_task(share->task), "task", share);
	if (why->by_interrupt.count)
		write_waker(out, json_new_object(), "interrupt", &why->by_interrupt);
	if (why->by_unknown.count)
		write_waker(out, json_new_object(), "unknown", &why->by_unknown);
	json_end(out);
	json_begin_array(out, "sleeps");
	array_for_each(chain, &why->chains)
		write_chain(out, why, chain);
	json_end(out);
}
