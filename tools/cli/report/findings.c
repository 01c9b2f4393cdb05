// SPDX-License-Identifier: GPL-2.0-only
/* What a report shows of why's answer. Unlike why's own JSON, no list here grows with the tasks. */
#include "analysis/doubts.h"
#include "cli/report/findings.h"
#include "cli/why/why.h"
#include "output/json.h"

#define MAX_POOLS	50
#define MAX_CULPRITS	4

static void set_causes(struct json_object *object, const char *key, const struct causes *causes)
{
	struct json_object *array = json_new_array();

	for (int cause = 0; cause < NR_CAUSES; cause++)
		json_append(array, json_u64(causes->ns[cause]));
	json_set(object, key, array);
}

static void set_pools(struct json_object *object, const char *key, const struct shares *shares,
			size_t limit)
{
	struct json_object *array = json_new_array();

	for (size_t i = 0; i < min(shares->pools.nr, limit); i++) {
		const struct pool *pool = &shares->pools.items[i];
		struct json_object *entry = json_new_object();

		json_set(entry, "text", json_text(pool_text(pool)));
		json_set(entry, "name", json_text(pool->name));
		json_set(entry, "cgroup", json_text(task_cgroup_path(pool->task)));
		json_set(entry, "utid", json_u64(pool->task->utid));
		json_set(entry, "own", json_flag(pool->own));
		json_set(entry, "ns", json_u64(pool->ns));
		json_append(array, entry);
	}
	json_set(object, key, array);
}

/* What the timeline needs to jump there. */
static struct json_object *new_focus(const struct why *why, const struct task *task, u64 start_ns,
				     u64 end_ns)
{
	u64 origin_ns = filter_start_ns(why->filter);
	struct json_object *object = json_new_object();

	json_set(object, "utid", json_u64(task->utid));
	if (end_ns) {
		json_set(object, "start", json_s64(start_ns - origin_ns));
		json_set(object, "end", json_s64(end_ns - origin_ns));
	}
	return object;
}

static struct json_object *new_subject(const struct account *account)
{
	const struct histogram *waits = &account->waits;
	struct json_object *object = json_new_object(), *quotas = json_new_array();

	set_pools(object, "who", &account->tasks, 1);
	json_set(object, "threads", json_u64(account->tasks.tasks.nr));
	json_set(object, "parties", json_u64(account->tasks.pools.nr));
	json_set(object, "run_ns", json_u64(account->run_ns));
	json_set(object, "waits", json_u64(waits->count));
	json_set(object, "wait_ns", json_u64(waits->sum));
	json_set(object, "wait_p50_ns", json_u64(histogram_percentile(waits, 50)));
	json_set(object, "wait_p99_ns", json_u64(histogram_percentile(waits, 99)));
	json_set(object, "wait_max_ns", json_u64(waits->max));
	json_set(object, "unknown_waits", json_u64(account->unknown_waits));
	json_set(object, "slow_ns", json_u64(account->slow_ns));
	set_causes(object, "causes", &account->all.causes);
	set_causes(object, "slow_causes", &account->slow.causes);
	set_pools(object, "blame", &account->all.blame, MAX_POOLS);
	for (size_t i = 0; i < min(account->limits.nr, (size_t)MAX_CULPRITS); i++) {
		const struct limit *limit = &account->limits.items[i];
		struct json_object *quota = json_new_object();

		json_set(quota, "cgroup", json_text(cgroup_text(limit->cgroup)));
		json_set(quota, "quota_ns", json_u64(limit->quota_us * NSEC_PER_USEC));
		json_set(quota, "period_ns", json_u64(limit->period_us * NSEC_PER_USEC));
		json_append(quotas, quota);
	}
	json_set(object, "quotas", quotas);
	return object;
}

static void print_incidents(struct output *out, const struct why *why)
{
	json_begin_array(out, "incidents");
	array_for_each(incident, &why->all->incidents) {
		struct json_object *object = new_focus(why, incident->task, incident->start_ns,
						       incident->start_ns + incident->wait_ns);

		json_set(object, "open", json_flag(incident->open));
		set_causes(object, "causes", &incident->causes);
		set_pools(object, "blame", &incident->blame, MAX_CULPRITS);
		json_write(out, NULL, object);
	}
	json_end(out);
}

static struct json_object *new_finding(const struct why *why, const struct finding *finding)
{
	const struct task *involved[] = { finding->inversion.holder, finding->inversion.preempter,
					  finding->culprit.task };
	struct json_object *object = new_focus(why, finding->who.task, finding->start_ns,
					       finding->end_ns);
	struct json_object *others = json_new_array();

	for (size_t i = 0; i < ARRAY_SIZE(involved); i++) {
		if (involved[i])
			json_append(others, json_u64(involved[i]->utid));
	}
	json_set(object, "others", others);
	json_set(object, "text", json_text(finding->headline));
	json_set(object, "evidence", json_text(finding->evidence));
	return object;
}

void print_report_findings(struct output *out, const struct why *why, const char *path)
{
	json_write(out, "verdict", json_text(why->verdict));
	json_write(out, "whole", json_flag(trace_is_whole(why->filter->observer.model)));
	json_write(out, "subject", new_subject(why->subjects[why->lead]));
	print_incidents(out, why);
	json_begin_array(out, "findings");
	for (size_t i = 0; i < min(why->findings.nr, (size_t)REPORT_FINDINGS); i++)
		json_write(out, NULL, new_finding(why, &why->findings.items[i]));
	json_end(out);
	why_print_advice(out, why, path);
}
