// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdio.h>

#include "analysis/shares.h"

#define UNNAMED		"<unnamed>"
#define SUM_FROM	16

struct member {
	struct share share;
	struct likeness likeness;
};

/* The members of a pool, which lie together. */
struct run {
	struct pool pool;
	const struct member *first;
};

static int compare_utids(const struct share *a, const struct share *b)
{
	return compare_numbers(a->task->utid, b->task->utid);
}

static int compare_shares(const void *left, const void *right)
{
	const struct share *a = left, *b = right;

	return compare_numbers(b->ns, a->ns) ?: compare_utids(a, b);
}

void star_numbers(char *text)
{
	char *end = text;

	for (; *text; text++) {
		if (!isdigit((u8)text[0]))
			*end++ = text[0];
		else if (!isdigit((u8)text[1]))
			*end++ = '*';
	}
	*end = '\0';
}

struct likeness likeness_of(const struct task *task)
{
	struct likeness likeness = { task->cgroup ? task->cgroup->id : 0 };

	strcpy(likeness.pattern, task->name);
	if (task->interrupt)
		likeness.cgroup_id = -(u64)task->utid;
	else
		star_numbers(likeness.pattern);
	return likeness;
}

int compare_likeness(const struct likeness *a, const struct likeness *b)
{
	return compare_numbers(a->cgroup_id, b->cgroup_id) ?: strcmp(a->pattern, b->pattern);
}

static int compare_kinds(const struct member *a, const struct member *b)
{
	return compare_numbers(a->share.own, b->share.own) ?:
	       compare_likeness(&a->likeness, &b->likeness);
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return compare_kinds(a, b) ?: compare_shares(&a->share, &b->share);
}

static int compare_runs(const void *left, const void *right)
{
	const struct run *a = left, *b = right;

	return compare_numbers(b->pool.ns, a->pool.ns) ?:
	       compare_utids(&a->first->share, &b->first->share);
}

static void sum_repeats(struct shares *shares)
{
	struct map sums = {};
	size_t nr = 0;

	array_for_each(share, &shares->tasks) {
		struct share *sum = map_get(&sums, (uintptr_t)share->task);

		if (!sum) {
			shares->tasks.items[nr] = *share;
			map_put(&sums, (uintptr_t)share->task, &shares->tasks.items[nr++]);
			continue;
		}
		if (share->ns > sum->ns)
			sum->own = share->own;
		sum->ns += share->ns;
		sum->count += share->count;
	}
	shares->tasks.nr = nr;
	map_free(&sums);
}

struct pool pool_of(const struct task *task)
{
	struct pool pool = { .task = task, .nr_tasks = 1 };

	strcpy(pool.name, task->named ? task->name : UNNAMED);
	return pool;
}

static void join(struct pool *pool, const struct member *member)
{
	if (!pool->nr_tasks++)
		pool->own = member->share.own;
	pool->ns += member->share.ns;
	pool->count += member->share.count;
	pool->of_processes &= member->share.task->process &&
			      member->share.task->process->leader == member->share.task;
	if (strcmp(pool->task->name, member->share.task->name)) {
		pool->is_pattern = true;
		strcpy(pool->name, member->likeness.pattern);
	}
}

void shares_rank(struct shares *shares)
{
	ARRAY(struct member) members = {};
	ARRAY(struct run) runs = {};

	sum_repeats(shares);
	array_for_each(share, &shares->tasks)
		array_push(&members, { *share, likeness_of(share->task) });
	array_sort(&members, compare_members);
	array_for_each(member, &members) {
		if (!runs.nr || compare_kinds(member - 1, member)) {
			array_push(&runs, { pool_of(member->share.task), member });
			array_last(&runs)->pool.nr_tasks = 0;
			array_last(&runs)->pool.of_processes = true;
		}
		join(&array_last(&runs)->pool, member);
	}
	array_sort(&runs, compare_runs);

	shares->tasks.nr = 0;
	shares->pools.nr = 0;
	shares->ns = 0;
	array_for_each(run, &runs) {
		for (u32 i = 0; i < run->pool.nr_tasks; i++) {
			array_push(&shares->tasks, run->first[i].share);
			array_last(&shares->tasks)->pool = shares->pools.nr;
		}
		array_push(&shares->pools, run->pool);
		shares->ns += run->pool.ns;
	}
	array_sort(&shares->tasks, compare_shares);
	array_free(&members);
	array_free(&runs);
}

void shares_free(struct shares *shares)
{
	array_free(&shares->tasks);
	array_free(&shares->pools);
	shares->ns = 0;
}

void shares_add_task(struct shares *shares, const struct task *task, u64 ns, u64 count)
{
	/* So the list grows with the tasks, and not with the calls. */
	if (shares->tasks.nr == shares->tasks.capacity && shares->tasks.nr >= SUM_FROM) {
		sum_repeats(shares);
		array_reserve(&shares->tasks, 2 * shares->tasks.nr);
	}
	array_push(&shares->tasks, { task, ns, count });
}

void shares_add(struct shares *into, const struct shares *from)
{
	array_for_each(share, &from->tasks)
		shares_add_task(into, share->task, share->ns, share->count);
}

void shares_add_slice(void *shares, const struct slice *part)
{
	shares_add_task(shares, part->task, part->end_ns - part->start_ns, 1);
}

char *format_task(char text[POOL_TEXT_SIZE], const struct task *task)
{
	if (task->interrupt)
		snprintf(text, POOL_TEXT_SIZE, "%s %s",
			 task->interrupt == HARDIRQ ? "interrupt" : "softirq", task_name(task));
	else
		snprintf(text, POOL_TEXT_SIZE, "%s (%u)", task_name(task) ?: UNNAMED, task->tid);
	return text;
}

char *format_pool(char text[POOL_TEXT_SIZE], const struct pool *pool)
{
	if (pool->nr_tasks == 1)
		return format_task(text, pool->task);
	snprintf(text, POOL_TEXT_SIZE, "%s (%u %s)", pool->name, pool->nr_tasks,
		 pool->of_processes ? "processes" : "threads");
	return text;
}

const char *format_cgroup(char text[CGROUP_SHORT_SIZE], const struct cgroup *cgroup)
{
	snprintf(text, CGROUP_SHORT_SIZE, "cgroup %llu", cgroup->id);
	return cgroup_short_form(text, cgroup) ?: text;
}
