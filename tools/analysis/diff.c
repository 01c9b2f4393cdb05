// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/diff.h"

struct member {
	const struct task *task;
	enum side side;
	char pattern[TASK_NAME_SIZE];
};

static int compare_pools(const struct member *a, const struct member *b)
{
	return compare_numbers(a->task->named, b->task->named) ?: strcmp(a->pattern, b->pattern);
}

static int compare_names(const struct member *a, const struct member *b)
{
	return compare_pools(a, b) ?: strcmp(a->task->name, b->task->name);
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return compare_names(a, b) ?: compare_numbers(a->side, b->side);
}

/* Where the run of members that are like the first ends. */
static const struct member *run_end(const struct member *first, const struct member *limit,
				    typeof(compare_names) *compare)
{
	const struct member *end = first;

	while (end < limit && !compare(first, end))
		end++;
	return end;
}

static bool both_have_each_name(const struct member *first, const struct member *limit)
{
	for (const struct member *end; first < limit; first = end) {
		end = run_end(first, limit, compare_names);
		if (first->side == end[-1].side)
			return false;
	}
	return true;
}

static void add_member(struct diff_row *row, const struct member *member,
		       const struct totals sides[NR_SIDES])
{
	struct diff_figures *figures = &row->sides[member->side];

	figures->nr_tasks++;
	task_totals_add(&figures->totals, task_totals(&sides[member->side], member->task));
}

static void add_row(struct diff *diff, const struct member *first, const struct member *end,
		    const struct totals sides[NR_SIDES])
{
	struct diff_row *row = array_add(&diff->rows);

	row->named = first->task->named;
	row->pool = compare_names(first, end - 1);
	strcpy(row->name, row->pool ? first->pattern : first->task->name);
	for (; first < end; first++) {
		add_member(row, first, sides);
		add_member(&diff->total, first, sides);
	}
}

static u64 distance(u64 a, u64 b)
{
	return max(a, b) - min(a, b);
}

static u64 wait_change_ns(const struct diff_row *row)
{
	return distance(row->sides[SIDE_OLD].totals.waits.sum,
			row->sides[SIDE_NEW].totals.waits.sum);
}

static u64 run_change_ns(const struct diff_row *row)
{
	return distance(row->sides[SIDE_OLD].totals.run_ns, row->sides[SIDE_NEW].totals.run_ns);
}

static int compare_rows(const void *left, const void *right)
{
	const struct diff_row *a = left, *b = right;

	return compare_numbers(wait_change_ns(b), wait_change_ns(a)) ?:
	       compare_numbers(run_change_ns(b), run_change_ns(a)) ?: strcmp(a->name, b->name);
}

static void add_rows(struct diff *diff, const struct member *first, const struct member *limit,
		     const struct totals sides[NR_SIDES], enum matching matching)
{
	while (first < limit) {
		const struct member *pool_end = run_end(first, limit, compare_pools);
		bool by_name = matching == MATCH_NAME ||
			       (matching == MATCH_AUTO && both_have_each_name(first, pool_end));

		for (const struct member *end; first < pool_end; first = end) {
			end = by_name ? run_end(first, pool_end, compare_names) : pool_end;
			add_row(diff, first, end, sides);
		}
	}
}

void diff_build(struct diff *diff, const struct totals sides[NR_SIDES], enum matching matching)
{
	ARRAY(struct member) members = {};

	for (int side = 0; side < NR_SIDES; side++) {
		model_for_each_task(task, sides[side].observer.model) {
			if (!totals_lists(&sides[side], task))
				continue;
			array_push(&members, { task, side });
			strcpy(array_last(&members)->pattern, likeness_of(task).pattern);
		}
	}
	array_sort(&members, compare_members);

	*diff = (struct diff){};
	if (members.nr)
		add_rows(diff, members.items, members.items + members.nr, sides, matching);
	array_free(&members);
	array_sort(&diff->rows, compare_rows);
}

static void free_row(struct diff_row *row)
{
	for (int side = 0; side < NR_SIDES; side++)
		task_totals_free(&row->sides[side].totals);
}

void diff_free(struct diff *diff)
{
	array_for_each(row, &diff->rows)
		free_row(row);
	free_row(&diff->total);
	array_free(&diff->rows);
}
