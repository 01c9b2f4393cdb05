// SPDX-License-Identifier: GPL-2.0-only
#include "views/report/shown_threads.h"

struct family {
	char pattern[TASK_NAME_SIZE];
	const char *name;		/* NULL if its threads' names differ */
	u64 run_ns;
	bool leads;
};

struct leads {
	const u32 *utids;
	size_t nr;
};

static bool is_lead(const struct leads *leads, const struct task *task)
{
	for (size_t i = 0; i < leads->nr; i++) {
		if (leads->utids[i] == task->utid)
			return true;
	}
	return false;
}

static int compare_need(const void *left, const void *right, void *leads)
{
	const struct group *a = left, *b = right;

	return is_lead(leads, b->task) - is_lead(leads, a->task) ?:
	       compare_numbers(b->totals->run_ns + b->totals->waits.sum,
			       a->totals->run_ns + a->totals->waits.sum) ?:
	       compare_numbers(a->task->utid, b->task->utid);
}

static int compare_patterns(const void *left, const void *right)
{
	const struct family *a = left, *b = right;

	return strcmp(a->pattern, b->pattern);
}

static int compare_weight(const void *left, const void *right)
{
	const struct family *a = left, *b = right;

	return b->leads - a->leads ?: compare_numbers(b->run_ns, a->run_ns) ?:
	       compare_patterns(a, b);
}

/* Returns how many are left. */
static size_t merge_families(struct family *families, size_t nr)
{
	size_t nr_merged = 0;

	for (size_t i = 0; i < nr; i++) {
		struct family *last = &families[nr_merged ? nr_merged - 1 : 0];

		if (!nr_merged || compare_patterns(last, &families[i])) {
			families[nr_merged++] = families[i];
			continue;
		}
		last->run_ns += families[i].run_ns;
		last->leads |= families[i].leads;
		if (last->name && strcmp(last->name, families[i].name))
			last->name = NULL;
	}
	return nr_merged;
}

static void choose_colours(struct shown_threads *shown, const struct totals *totals, u32 lead)
{
	const struct model *model = totals->observer.model;
	ARRAY(struct family) families = {};

	model_for_each_task(task, model) {
		struct family family = { "", task->name, task_totals(totals, task)->run_ns,
					 task->utid == lead };

		strcpy(family.pattern, likeness_of(task).pattern);
		if (!task->idle && *task->name && (family.run_ns || family.leads))
			array_push(&families, family);
	}
	array_sort(&families, compare_patterns);
	families.nr = merge_families(families.items, families.nr);
	array_sort(&families, compare_weight);
	families.nr = min(families.nr, ARRAY_SIZE(shown->legend));
	for (size_t i = 0; i < families.nr; i++)
		strcpy(shown->legend[i], families.items[i].name ?: families.items[i].pattern);

	shown->nr_utids = model->tasks.nr + 1;
	shown->colours = xcalloc(shown->nr_utids, sizeof(*shown->colours));
	model_for_each_task(task, model) {
		struct likeness likeness = likeness_of(task);

		shown->colours[task->utid] = NR_COLOURS - 1;
		for (size_t i = 0; i < families.nr; i++) {
			if (!strcmp(likeness.pattern, families.items[i].pattern))
				shown->colours[task->utid] = i;
		}
	}
	array_free(&families);
}

void shown_choose(struct shown_threads *shown, const struct totals *totals, const u32 *leads,
		  size_t nr_leads)
{
	*shown = (struct shown_threads){};
	groups_build(&shown->threads, totals, BY_THREAD);
	shown->nr_rows = min(shown->threads.list.nr, (size_t)MAX_THREAD_ROWS);
	if (shown->threads.list.nr > shown->nr_rows)
		qsort_r(shown->threads.list.items, shown->threads.list.nr, sizeof(struct group),
			compare_need, &(struct leads){ leads, nr_leads });
	choose_colours(shown, totals, nr_leads ? leads[0] : 0);
}

void shown_free(struct shown_threads *shown)
{
	groups_free(&shown->threads);
	free(shown->colours);
}
