// SPDX-License-Identifier: GPL-2.0-only
/* The answer of schedmon why, for scripts. */
#include "output/table.h"
#include "views/reasons.h"
#include "views/why/why.h"

static const struct column blame_columns[] = {
	{ "utid" }, { "tid" }, { "pid" }, { "name" }, { "cgroup" }, { "ns" }, { "whose" },
};

void why_print_blame(struct output *out, const struct shares *blame)
{
	struct table *table = table_open(out, "blame", blame_columns, ARRAY_SIZE(blame_columns), 0);

	array_for_each(share, &blame->tasks) {
		const struct task *task = share->task;

		table_u64(table, task->utid);
		table_u64_if(table, !task->interrupt, task->tid);
		table_u64_if(table, task->process, task_pid(task));
		table_text(table, task_name(task));
		table_text(table, task_cgroup_path(task));
		table_u64(table, share->ns);
		table_text(table, share->own ? "own" : "other");
	}
	table_close(table);
}

static struct json_object *new_tid(const struct task *task)
{
	return task && !task->interrupt ? json_u64(task->tid) : NULL;
}

static struct json_object *new_task(const struct task *task)
{
	struct json_object *object = json_new_object();

	json_set(object, "utid", json_u64(task->utid));
	json_set(object, "tid", json_u64(task->tid));
	json_set(object, "name", json_text(task_name(task)));
	json_set(object, "cgroup", json_text(task_cgroup_path(task)));
	return object;
}

static u32 trace_has(const struct why *why)
{
	return why->filter->observer.model->info->has;
}

static struct json_object *new_causes(const struct why *why, const struct causes *causes)
{
	return causes_json(causes, trace_has(why));
}

static void write_sums(struct output *out, const struct why *why, const struct wait_sums *sums)
{
	json_write(out, "waits", json_u64(sums->waits));
	json_write(out, "wait_ns", json_u64(sums->wait_ns));
	json_write(out, "causes", new_causes(why, &sums->causes));
	why_print_blame(out, &sums->blame);
}

static void write_cgroups(struct output *out, const struct account *account)
{
	json_begin_array(out, "blame_by_cgroup");
	array_for_each(share, &account->cgroups) {
		struct json_object *object = json_new_object();

		json_set(object, "cgroup", json_text(share->cgroup ? share->cgroup->path : NULL));
		json_set(object, "ns", json_u64(share->ns));
		json_set(object, "own_ns", json_u64(share->own_ns));
		json_write(out, NULL, object);
	}
	json_end(out);
}

static struct json_object *new_pools(const struct shares *shares)
{
	struct json_object *array = json_new_array();

	array_for_each(pool, &shares->pools) {
		struct json_object *object = json_new_object();

		json_set(object, "name",
			 json_text(pool->is_pattern ? pool->name : task_name(pool->task)));
		json_set(object, "cgroup", json_text(task_cgroup_path(pool->task)));
		json_set(object, "ns", json_u64(pool->ns));
		json_set(object, "text", json_text(pool_text(pool)));
		json_set(object, "utid", json_u64(pool->task->utid));
		json_set(object, "own", json_flag(pool->own));
		json_append(array, object);
	}
	return array;
}

static void write_details(struct output *out, const struct account *account)
{
	json_begin_array(out, "reasons");
	for_each_reason(reason) {
		const struct reason_detail *detail = &account->details[reason];
		struct json_object *object;
		char *where;

		if (!detail->count)
			continue;
		object = json_new_object();
		where = describe_where(account, reason);
		json_set(object, "reason", json_text(reason_info[reason].key));
		json_set(object, "ns", json_u64(account->time.ns[reason]));
		json_set(object, "count", json_u64(detail->count));
		json_set(object, "max_ns", json_u64(detail->worst_end_ns - detail->worst_start_ns));
		json_set(object, "where", json_text(where));
		json_set(object, "by", new_pools(&detail->culprits));
		json_write(out, NULL, object);
		free(where);
	}
	json_end(out);
}

static void write_limits(struct output *out, const struct why *why, const struct account *account)
{
	if (!(trace_has(why) & TRACE_HAS_THROTTLING)) {
		json_write(out, "quotas", NULL);
		return;
	}
	json_begin_array(out, "quotas");
	array_for_each(limit, &account->limits) {
		struct json_object *object = json_new_object();

		json_set(object, "cgroup", json_text(limit->cgroup->path));
		json_set(object, "quota_ns",
			 json_u64_if(limit->quota_us, limit->quota_us * NSEC_PER_USEC));
		json_set(object, "period_ns",
			 json_u64_if(limit->quota_us, limit->period_us * NSEC_PER_USEC));
		json_set(object, "ns", json_u64(limit->ns));
		json_set(object, "needed_ns", json_u64_if(limit->needed_ns, limit->needed_ns));
		json_set(object, "spent_by", new_pools(&limit->spent));
		json_write(out, NULL, object);
	}
	json_end(out);
}

static void write_incidents(struct output *out, const struct why *why,
			    const struct account *account)
{
	json_begin_array(out, "incidents");
	array_for_each(incident, &account->incidents) {
		json_begin_object(out, NULL);
		json_write(out, "utid", json_u64(incident->task->utid));
		json_write(out, "tid", json_u64(incident->task->tid));
		json_write(out, "name", json_text(task_name(incident->task)));
		json_write(out, "cpu", json_u64(incident->cpu));
		json_write(out, "start_ns", json_u64(incident->start_ns));
		json_write(out, "wait_ns", json_u64(incident->wait_ns));
		json_write(out, "open", json_flag(incident->open));
		json_write(out, "causes", new_causes(why, &incident->causes));
		json_write(out, "time", times_json(&incident->time, trace_has(why)));
		json_write(out, "late_in",
			   json_text(incident->late_site ? incident->late_site->call : NULL));
		why_print_blame(out, &incident->blame);
		json_end(out);
	}
	json_end(out);
}

static void write_account(struct output *out, const struct why *why, const struct account *account)
{
	const struct histogram *waits = &account->waits;
	const struct shares *tasks = &account->tasks;

	json_write(out, "who",
		   tasks->pools.nr == 1 ? json_text(pool_text(tasks->pools.items)) : NULL);
	json_begin_array(out, "tasks");
	array_for_each(share, &account->tasks.tasks) {
		struct json_object *object = new_task(share->task);

		json_set(object, "wait_ns", json_u64(share->ns));
		json_write(out, NULL, object);
	}
	json_end(out);
	json_write(out, "life_ns", json_u64(account->life_ns));
	json_write(out, "time", times_json(&account->time, trace_has(why)));
	json_write(out, "run_ns", json_u64(account->run_ns));
	json_write(out, "wait_p50_ns",
		   json_u64_if(waits->count, histogram_percentile(waits, 50)));
	json_write(out, "wait_p99_ns",
		   json_u64_if(waits->count, histogram_percentile(waits, 99)));
	json_write(out, "wait_max_ns", json_u64_if(waits->count, waits->max));
	json_write(out, "unknown_waits", json_u64(account->unknown_waits));
	write_sums(out, why, &account->all);
	json_write(out, "blame_by_pool", new_pools(&account->all.blame));
	write_cgroups(out, account);
	write_limits(out, why, account);
	json_begin_object(out, "slow");
	json_write(out, "min_ns", json_u64(account->slow_ns));
	write_sums(out, why, &account->slow);
	json_end(out);
	write_incidents(out, why, account);
}

static struct json_object *new_others(const struct finding *finding)
{
	const struct task *others[] = { finding->inversion.holder, finding->inversion.preempter,
					finding->culprit.task };
	struct json_object *array = json_new_array();

	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		if (others[i])
			json_append(array, json_u64(others[i]->utid));
	}
	return array;
}

static void write_findings(struct output *out, const struct why *why)
{
	json_begin_array(out, "findings");
	array_for_each(finding, &why->findings) {
		struct json_object *object = json_new_object();

		json_set(object, "kind", json_text(finding_key(finding)));
		json_set(object, "text", json_text(finding->headline));
		json_set(object, "evidence", json_text(finding->evidence));
		json_set(object, "tid", json_u64(finding->who.task->tid));
		json_set(object, "culprit_tid", new_tid(finding->culprit.task));
		json_set(object, "ns", json_u64(finding->ns));
		json_set(object, "count", json_u64_if(finding->count, finding->count));
		json_set(object, "start_ns", json_u64_if(finding->end_ns, finding->start_ns));
		json_set(object, "end_ns", json_u64_if(finding->end_ns, finding->end_ns));
		json_set(object, "utid", json_u64(finding->who.task->utid));
		json_set(object, "other_utids", new_others(finding));
		json_write(out, NULL, object);
	}
	json_end(out);
}

static void write_inversions(struct output *out, const struct why *why)
{
	json_begin_array(out, "inversions");
	array_for_each(inversion, &why->inversions) {
		struct json_object *object = json_new_object();

		json_set(object, "waiter_tid", json_u64(inversion->waiter->tid));
		json_set(object, "holder_tid", json_u64(inversion->holder->tid));
		json_set(object, "preempter_tid", json_u64(inversion->preempter->tid));
		json_set(object, "ns", json_u64(inversion->ns));
		json_set(object, "start_ns", json_u64(inversion->start_ns));
		json_set(object, "sleep_ns", json_u64(inversion->end_ns - inversion->start_ns));
		json_write(out, NULL, object);
	}
	json_end(out);
}

static struct json_object *new_tids(const struct shares *shares)
{
	struct json_object *array = json_new_array();

	array_for_each(share, &shares->tasks)
		json_append(array, new_tid(share->task));
	return array;
}

void why_print_advice(struct output *out, const struct why *why, const char *path)
{
	json_begin_array(out, "advice");
	array_for_each(advice, &why->advice) {
		struct json_object *object = json_new_object();
		char *command = why_check_command(advice, path);

		json_set(object, "text", json_text(advice->text));
		json_set(object, "check", json_text(command));
		json_set(object, "action", json_text(advice->action));
		json_set(object, "apply", json_text(advice->apply));
		json_set(object, "helps", new_tids(&advice->helps));
		json_set(object, "hurts", new_tids(&advice->hurts));
		json_write(out, NULL, object);
		free(command);
	}
	json_end(out);
}

void why_print_json(struct output *out, const struct why *why, const char *path)
{
	const struct model *model = why->filter->observer.model;

	json_begin_object(out, NULL);
	json_write(out, "verdict", json_text(why->verdict));
	json_write(out, "doubts", json_text(why->doubts));
	json_write(out, "start_ns", json_u64(filter_start_ns(why->filter)));
	json_write(out, "duration_ns", json_u64(filter_length_ns(why->filter)));
	json_write(out, "lost", json_u64(model->lost));
	json_write(out, "gaps", json_u64(model->gaps));
	write_account(out, why, why->all);
	write_details(out, why->subjects[why->lead]);
	write_findings(out, why);
	write_inversions(out, why);
	why_print_advice(out, why, path);
	json_write(out, "lead", json_u64_if(why->picked || why->nr_subjects > 1, why->lead));
	json_begin_array(out, "picked");
	for (size_t i = 0; (why->picked || why->nr_subjects > 1) && i < why->nr_subjects; i++) {
		json_begin_object(out, NULL);
		json_write(out, "name", json_text(why->subjects[i]->tasks.pools.items->name));
		write_account(out, why, why->subjects[i]);
		json_end(out);
	}
	json_end(out);
	if (why->options.follow_wakers)
		why_print_wakers(out, why);
	json_end(out);
}
