// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/delay.h"
#include "analysis/diff.h"

/*
 * A restart gives a container a new path, and a fix may move a program. So the cgroups that have a
 * name are paired in these rounds, each of which takes those that it leaves in no doubt.
 */
enum pairing { BY_PATH, BY_PARENT, BY_ELIMINATION, UNPAIRED };

struct member {
	const struct task *task;
	const struct task_totals *totals;
	enum side side;
	const char *name;		/* NULL if not known */
	char pattern[TASK_NAME_SIZE];
	const char *path;		/* empty if it is not known, or does not count */
	enum pairing pairing;
	size_t key_length;		/* how much of @path that looks at */
};

typedef int member_order(const void *left, const void *right);

/* Declares @run and @run_end, for each run of members that @order finds equal. */
#define for_each_run(run, first, limit, order)						\
	for (struct member *run = (first), *run##_end;					\
	     run < (limit) && (run##_end = end_of_run(run, limit, order)); run = run##_end)

static struct member *end_of_run(struct member *first, struct member *limit, member_order *order)
{
	struct member *end = first;

	while (end < limit && !order(first, end))
		end++;
	return end;
}

static int by_pattern(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return compare_numbers(!!a->name, !!b->name) ?: strcmp(a->pattern, b->pattern);
}

static int by_name(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return by_pattern(a, b) ?: strcmp(a->name ?: "", b->name ?: "");
}

static int by_pair(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return compare_numbers(a->pairing, b->pairing) ?:
	       compare_numbers(a->key_length, b->key_length) ?:
	       memcmp(a->path, b->path, a->key_length);
}

static int by_pair_and_name(const void *left, const void *right)
{
	return by_pair(left, right) ?: by_name(left, right);
}

static int by_process(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return compare_numbers(a->side, b->side) ?:
	       compare_numbers((uintptr_t)a->task->process, (uintptr_t)b->task->process);
}

static void sort_members(struct member *first, struct member *limit, member_order *order)
{
	qsort(first, limit - first, sizeof(*first), order);
}

/* Whether both traces have some of them and, if @one_path, all in one cgroup. */
static bool in_both(const struct member *first, const struct member *limit, bool one_path)
{
	const char *paths[NR_SIDES] = {};

	for (; first < limit; first++) {
		if (one_path && paths[first->side] && strcmp(paths[first->side], first->path))
			return false;
		paths[first->side] = first->path;
	}
	return paths[SIDE_OLD] && paths[SIDE_NEW];
}

static bool both_have_each_name(struct member *first, struct member *limit)
{
	for_each_run(name, first, limit, by_name) {
		if (!in_both(name, name_end, false))
			return false;
	}
	return true;
}

static void set_pairing(struct member *member, enum pairing pairing)
{
	const char *slash = strrchr(member->path, '/');

	member->pairing = pairing;
	if (pairing == BY_PARENT)
		member->key_length = slash ? slash - member->path : 0;
	else
		member->key_length = pairing == BY_ELIMINATION ? 0 : strlen(member->path);
}

/* Leaves them in order of pair and name. Returns where the unpaired begin. */
static struct member *pair_cgroups(struct member *first, struct member *limit)
{
	for (struct member *member = first; member < limit; member++)
		set_pairing(member, BY_PATH);
	sort_members(first, limit, by_pair_and_name);
	for (enum pairing pairing = BY_PATH; pairing < UNPAIRED; pairing++) {
		for_each_run(pair, first, limit, by_pair) {
			if (in_both(pair, pair_end, true))
				continue;
			for (struct member *member = pair; member < pair_end; member++)
				set_pairing(member, pairing + 1);
		}
		sort_members(first, limit, by_pair_and_name);
		while (first < limit && first->pairing == pairing)
			first++;
	}
	return first;
}

/* Changes their order. */
static void add_members(struct diff_row *row, struct member *first, struct member *limit)
{
	sort_members(first, limit, by_process);
	for (const struct member *member = first; member < limit; member++) {
		struct diff_figures *figures = &row->sides[member->side];
		const struct task *task = member->task;

		if (!figures->nr_tasks++)
			figures->cgroup = task->cgroup;
		else if (figures->cgroup &&
			 strcmp(figures->cgroup->path ?: "", task_cgroup_path(task) ?: ""))
			figures->cgroup = NULL;
		figures->nr_processes += task->process &&
					 (member == first || by_process(member - 1, member));
		task_totals_add(&figures->totals, member->totals);
	}
}

static struct diff_row *add_row(struct diff *diff, struct member *first, struct member *limit)
{
	struct diff_row *row = array_add(&diff->rows);

	row->pool = by_name(first, limit - 1);
	if (first->name)
		row->name = xstrdup(row->pool ? first->pattern : first->name);
	add_members(row, first, limit);
	return row;
}

/* For the members of one name, or of one pool. */
static void add_rows(struct diff *diff, struct member *first, struct member *limit)
{
	struct member *unpaired = pair_cgroups(first, limit);
	bool ambiguous = in_both(unpaired, limit, false), several = by_pair(first, limit - 1);

	for_each_run(pair, first, limit, by_pair) {
		bool as_pool = diff->matching == MATCH_POOL || !both_have_each_name(pair, pair_end);

		for_each_run(run, pair, pair_end, as_pool ? by_pair : by_name) {
			struct diff_row *row = add_row(diff, run, run_end);

			row->shares_name = several;
			row->ambiguous = ambiguous && run >= unpaired;
		}
	}
}

static u64 distance(u64 a, u64 b)
{
	return max(a, b) - min(a, b);
}

static u64 delay_change_ns(const struct diff_row *row)
{
	return distance(task_delay_ns(&row->sides[SIDE_OLD].totals),
			task_delay_ns(&row->sides[SIDE_NEW].totals));
}

static u64 run_change_ns(const struct diff_row *row)
{
	return distance(row->sides[SIDE_OLD].totals.run_ns, row->sides[SIDE_NEW].totals.run_ns);
}

static int compare_rows(const void *left, const void *right)
{
	const struct diff_row *a = left, *b = right;

	return compare_numbers(delay_change_ns(b), delay_change_ns(a)) ?:
	       compare_numbers(run_change_ns(b), run_change_ns(a)) ?:
	       strcmp(a->name ?: "", b->name ?: "");
}

static struct member describe(const struct task *task, enum matching matching, bool with_path)
{
	const struct task *leader = task->process ? task->process->leader : NULL;
	struct member member = { task, .path = with_path ? task_cgroup_path(task) ?: "" : "" };

	if (matching == MATCH_CGROUP)
		member.name = task_cgroup_path(task);
	else if (matching == MATCH_PROCESS && leader && leader->named)
		member.name = task_name(leader);
	else
		member.name = task_name(task);
	if (matching == MATCH_AUTO || matching == MATCH_POOL)
		strcpy(member.pattern, likeness_of(task).pattern);
	return member;
}

static void match(struct diff *diff, struct member *first, struct member *limit)
{
	add_members(&diff->total, first, limit);
	sort_members(first, limit, by_name);
	for_each_run(pool, first, limit, by_pattern) {
		bool as_pool = diff->matching == MATCH_POOL ||
			       (diff->matching == MATCH_AUTO &&
				!both_have_each_name(pool, pool_end));

		for_each_run(run, pool, pool_end, as_pool ? by_pattern : by_name)
			add_rows(diff, run, run_end);
	}
}

void diff_build(struct diff *diff, const struct totals sides[NR_SIDES], enum matching matching)
{
	/* A trace that has no cgroups can only be compared with the sum over all of the other's. */
	bool with_paths = sides[SIDE_OLD].observer.model->cgroups.nr &&
			  sides[SIDE_NEW].observer.model->cgroups.nr;
	ARRAY(struct member) members = {};

	for (int side = 0; side < NR_SIDES; side++) {
		model_for_each_task(task, sides[side].observer.model) {
			if (!totals_lists(&sides[side], task))
				continue;
			array_push(&members, describe(task, matching, with_paths));
			array_last(&members)->side = side;
			array_last(&members)->totals = task_totals(&sides[side], task);
		}
	}
	*diff = (struct diff){ matching };
	if (members.nr)
		match(diff, members.items, members.items + members.nr);
	array_free(&members);
	array_sort(&diff->rows, compare_rows);
}

static void free_row(struct diff_row *row)
{
	for (int side = 0; side < NR_SIDES; side++)
		task_totals_free(&row->sides[side].totals);
	free(row->name);
}

void diff_free(struct diff *diff)
{
	array_for_each(row, &diff->rows)
		free_row(row);
	free_row(&diff->total);
	array_free(&diff->rows);
}
