// SPDX-License-Identifier: GPL-2.0-only
/* Completes an account once the trace has been read: its tasks' totals, and its lists in order. */
#include "analysis/why/parts.h"

struct limit *account_limit(struct account *account, const struct cgroup *cgroup)
{
	uintptr_t place = (uintptr_t)map_get(&account->limit_places, cgroup->id);

	if (!place) {
		array_push(&account->limits, { cgroup });
		place = account->limits.nr;
		map_put(&account->limit_places, cgroup->id, (void *)place);
	}
	return &account->limits.items[place - 1];
}

/* A task with no known process is a process of its own. */
static u64 process_key(const struct task *task)
{
	return task->process ? task->process->upid : 1ULL << 32 | task->utid;
}

static void add_task(const struct why *why, struct account *account, const struct task *task)
{
	const struct task_totals *totals = final_totals(why, task);
	const struct surveyed *surveyed = surveyed_of(why, task);

	array_push(&account->tasks.tasks, { task, totals->waits.sum, totals->waits.count });
	histogram_merge(&account->waits, &totals->waits);
	times_add(&account->time, &totals->time);
	account->run_ns += totals->run_ns;
	account->unknown_waits += totals->unknown_waits;
	account->overruns += surveyed->overruns;
	account->blocked_ns += surveyed->blocked_ns;
}

static u64 sampled_ns(const struct sampled_rival *rival)
{
	return rival->ns[RIVAL_URGENT] + rival->ns[RIVAL_PEER] + rival->ns[RIVAL_OUTRANKED];
}

/* The waiters may be of several services, which are not each other's own. */
static void rank_blame(const struct account *account, struct shares *blame, const struct map *own)
{
	array_for_each(share, &blame->tasks) {
		const struct sampled_rival *rival = map_get(&account->rivalries, share->task->utid);

		share->own = map_get(own, process_key(share->task)) &&
			     (!rival || rival->apart_ns <= sampled_ns(rival) / 2);
	}
	shares_rank(blame);
}

struct rivalry account_rivalry(const struct account *account, const struct task *task,
			       enum urgency urgency)
{
	const struct sampled_rival *rival = map_get(&account->rivalries, task->utid);

	return rival ? rival->rivalries[urgency] :
		       rivalry_now(account->tasks.tasks.items->task, task);
}

static void divide_by_urgency(struct account *account)
{
	array_for_each(share, &account->slow.blame.tasks) {
		const struct sampled_rival *rival = map_get(&account->rivalries, share->task->utid);

		if (share->task->interrupt)
			continue;
		if (!rival) {
			enum urgency urgency = account_rivalry(account, share->task, 0).urgency;

			array_push(&account->rivals[urgency].tasks, *share);
		}
		for (int urgency = 0; rival && urgency < NR_URGENCIES; urgency++) {
			struct share part = *share;

			part.ns *= (double)rival->ns[urgency] / sampled_ns(rival);
			if (part.ns)
				array_push(&account->rivals[urgency].tasks, part);
		}
	}
	for (int urgency = 0; urgency < NR_URGENCIES; urgency++)
		shares_rank(&account->rivals[urgency]);
}

static u64 id_of(const struct cgroup *cgroup)
{
	return cgroup ? cgroup->id : U64_MAX;
}

static int compare_cgroups(const void *left, const void *right)
{
	const struct cgroup_share *a = left, *b = right;

	return compare_numbers(b->ns, a->ns) ?: compare_numbers(id_of(a->cgroup), id_of(b->cgroup));
}

static int compare_limits(const void *left, const void *right)
{
	const struct limit *a = left, *b = right;

	return compare_numbers(b->ns, a->ns) ?: compare_numbers(a->cgroup->id, b->cgroup->id);
}

static void roll_up(struct account *account)
{
	struct map places = {};

	array_for_each(pool, &account->all.blame.pools) {
		const struct cgroup *cgroup = pool->task->cgroup;
		uintptr_t place = (uintptr_t)map_get(&places, id_of(cgroup));

		if (!place) {
			array_push(&account->cgroups, { cgroup });
			place = account->cgroups.nr;
			map_put(&places, id_of(cgroup), (void *)place);
		}
		account->cgroups.items[place - 1].ns += pool->ns;
		account->cgroups.items[place - 1].own_ns += pool->own ? pool->ns : 0;
	}
	map_free(&places);
	array_sort(&account->cgroups, compare_cgroups);
}

/* Once the tasks, the blame and the limits are all there. */
static void sum_up(struct account *account)
{
	shares_rank(&account->tasks);
	account->life_ns = times_sum(&account->time);
	account->all.waits = account->waits.count;
	account->all.wait_ns = account->waits.sum;
	account->all.causes = times_causes(&account->time, account->all.wait_ns);
	account->slow.causes = times_causes(&account->slow.time, account->slow.wait_ns);
	array_sort(&account->limits, compare_limits);
	roll_up(account);
}

void account_finish(const struct why *why, size_t subject)
{
	struct account *account = why->subjects[subject];
	struct map own = {};

	model_for_each_task(task, why_model(why)) {
		if (role_of(why, task)->subject != subject)
			continue;
		add_task(why, account, task);
		map_put(&own, process_key(task), task);
	}
	rank_blame(account, &account->all.blame, &own);
	rank_blame(account, &account->slow.blame, &own);
	array_for_each(incident, &account->incidents)
		rank_blame(account, &incident->blame, &own);
	array_for_each(limit, &account->limits)
		shares_rank(&limit->displaced);
	for_each_reason(reason)
		shares_rank(&account->details[reason].culprits);
	sum_up(account);
	divide_by_urgency(account);
	map_free(&own);
}

static void append_shares(struct shares *into, const struct shares *from)
{
	array_for_each(share, &from->tasks)
		array_push(&into->tasks, *share);
	shares_rank(into);
}

static int compare_incidents(const void *left, const void *right)
{
	const struct incident *a = left, *b = right;

	return compare_numbers(times_sum(&b->time), times_sum(&a->time)) ?:
	       compare_numbers(a->start_ns + a->wait_ns, b->start_ns + b->wait_ns);
}

static void merge(const struct why *why, struct account *all, const struct account *subject)
{
	array_for_each(share, &subject->tasks.tasks)
		add_task(why, all, share->task);
	append_shares(&all->all.blame, &subject->all.blame);
	append_shares(&all->slow.blame, &subject->slow.blame);
	all->slow_ns = min(all->slow_ns ?: U64_MAX, subject->slow_ns);
	all->slow.waits += subject->slow.waits;
	all->slow.wait_ns += subject->slow.wait_ns;
	times_add(&all->slow.time, &subject->slow.time);
	array_for_each(limit, &subject->limits) {
		struct limit *sum = account_limit(all, limit->cgroup);

		sum->quota_us = sum->quota_us ?: limit->quota_us;
		sum->period_us = sum->period_us ?: limit->period_us;
		sum->ns += limit->ns;
	}
	array_for_each(incident, &subject->incidents) {
		array_push(&all->incidents, *incident);
		array_last(&all->incidents)->blame = (struct shares){};
		append_shares(&array_last(&all->incidents)->blame, &incident->blame);
	}
}

void accounts_merge(const struct why *why)
{
	struct account *all = why->all;

	for (size_t i = 0; i < why->nr_subjects; i++)
		merge(why, all, why->subjects[i]);
	array_sort(&all->incidents, compare_incidents);
	while (all->incidents.nr > why->options.nr_incidents)
		shares_free(&all->incidents.items[--all->incidents.nr].blame);
	sum_up(all);
}

void account_free(struct account *account)
{
	shares_free(&account->tasks);
	shares_free(&account->all.blame);
	shares_free(&account->slow.blame);
	histogram_free(&account->waits);
	array_for_each(incident, &account->incidents)
		shares_free(&incident->blame);
	array_free(&account->incidents);
	for (int urgency = 0; urgency < NR_URGENCIES; urgency++)
		shares_free(&account->rivals[urgency]);
	map_free_values(&account->rivalries);
	array_for_each(limit, &account->limits) {
		shares_free(&limit->displaced);
		shares_free(&limit->spent);
	}
	map_free(&account->limit_places);
	for_each_reason(reason) {
		shares_free(&account->details[reason].culprits);
		map_free(&account->details[reason].site_ns);
	}
	array_free(&account->limits);
	array_free(&account->cgroups);
	free(account);
}
