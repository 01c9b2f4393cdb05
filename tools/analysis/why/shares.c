// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "analysis/groups.h"
#include "analysis/why/shares.h"

#define UNNAMED		"<unnamed>"
#define SUM_FROM	1024

struct member {
	struct share share;
	char pattern[TASK_NAME_SIZE];
};

/* The members of a party, which lie together. */
struct run {
	struct party party;
	const struct member *first;
};

static int compare_utids(const void *left, const void *right)
{
	const struct share *a = left, *b = right;

	return compare_numbers(a->task->utid, b->task->utid);
}

static int compare_shares(const void *left, const void *right)
{
	const struct share *a = left, *b = right;

	return compare_numbers(b->ns, a->ns) ?: compare_utids(a, b);
}

static u64 cgroup_id(const struct task *task)
{
	return task->cgroup ? task->cgroup->id : 0;
}

static int compare_kinds(const struct member *a, const struct member *b)
{
	return compare_numbers(a->share.own, b->share.own) ?:
	       compare_numbers(cgroup_id(a->share.task), cgroup_id(b->share.task)) ?:
	       strcmp(a->pattern, b->pattern);
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return compare_kinds(a, b) ?: compare_shares(&a->share, &b->share);
}

static int compare_runs(const void *left, const void *right)
{
	const struct run *a = left, *b = right;

	return compare_numbers(b->party.ns, a->party.ns) ?:
	       compare_utids(&a->first->share, &b->first->share);
}

static void sum_repeats(struct shares *shares)
{
	size_t nr = 0;

	array_sort(&shares->tasks, compare_utids);
	array_for_each(share, &shares->tasks) {
		if (nr && shares->tasks.items[nr - 1].task == share->task) {
			shares->tasks.items[nr - 1].ns += share->ns;
			shares->tasks.items[nr - 1].count += share->count;
		} else {
			shares->tasks.items[nr++] = *share;
		}
	}
	shares->tasks.nr = nr;
}

struct party party_of(const struct task *task)
{
	struct party party = { .task = task, .nr_tasks = 1 };

	strcpy(party.name, task_name(task) ?: UNNAMED);
	return party;
}

static void join(struct party *party, const struct member *member)
{
	if (!party->nr_tasks++)
		party->own = member->share.own;
	party->ns += member->share.ns;
	party->count += member->share.count;
	if (strcmp(party->task->name, member->share.task->name)) {
		party->is_pattern = true;
		strcpy(party->name, member->pattern);
	}
}

void shares_rank(struct shares *shares)
{
	ARRAY(struct member) members = {};
	ARRAY(struct run) runs = {};

	sum_repeats(shares);
	array_for_each(share, &shares->tasks) {
		array_push(&members, { *share });
		pool_pattern(share->task->name, array_last(&members)->pattern);
	}
	array_sort(&members, compare_members);
	array_for_each(member, &members) {
		if (!runs.nr || compare_kinds(member - 1, member)) {
			array_push(&runs, { party_of(member->share.task), member });
			array_last(&runs)->party.nr_tasks = 0;
		}
		join(&array_last(&runs)->party, member);
	}
	array_sort(&runs, compare_runs);

	shares->tasks.nr = 0;
	shares->parties.nr = 0;
	shares->ns = 0;
	array_for_each(run, &runs) {
		for (u32 i = 0; i < run->party.nr_tasks; i++) {
			array_push(&shares->tasks, run->first[i].share);
			array_last(&shares->tasks)->party = shares->parties.nr;
		}
		array_push(&shares->parties, run->party);
		shares->ns += run->party.ns;
	}
	array_sort(&shares->tasks, compare_shares);
	array_free(&members);
	array_free(&runs);
}

void shares_free(struct shares *shares)
{
	array_free(&shares->tasks);
	array_free(&shares->parties);
	shares->ns = 0;
}

void shares_add_slice(void *context, const struct slice *part)
{
	struct shares *shares = context;

	/* So the list grows with the tasks, and not with the slices. */
	if (shares->tasks.nr == shares->tasks.capacity && shares->tasks.nr >= SUM_FROM) {
		sum_repeats(shares);
		array_reserve(&shares->tasks, 2 * shares->tasks.nr);
	}
	array_push(&shares->tasks, { part->task, part->end_ns - part->start_ns, 1 });
}

char *format_task(char text[PARTY_TEXT_SIZE], const struct task *task)
{
	snprintf(text, PARTY_TEXT_SIZE, "%s (%u)", task_name(task) ?: UNNAMED, task->tid);
	return text;
}

char *format_party(char text[PARTY_TEXT_SIZE], const struct party *party)
{
	if (party->nr_tasks == 1)
		return format_task(text, party->task);
	snprintf(text, PARTY_TEXT_SIZE, "%s (%u threads)", party->name, party->nr_tasks);
	return text;
}

const char *format_cgroup(char text[PARTY_TEXT_SIZE], const struct cgroup *cgroup)
{
	snprintf(text, PARTY_TEXT_SIZE, "cgroup %llu", cgroup->id);
	return cgroup->path ?: text;
}
