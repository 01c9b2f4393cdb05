// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/graph.h"
#include "analysis/stacks.h"

static u32 site_id(const struct site *site)
{
	return site ? site->id : 0;
}

static void on_segment(struct observer *observer, const struct segment *segment)
{
	struct stacks *stacks = container_of(observer, struct stacks, observer);
	enum task_status status = reason_info[segment->reason].status;
	/* A late timer's site is not the task's own. */
	const struct site *site = segment->reason == REASON_LATE_TIMER ? NULL : segment->site;
	u64 key = ((u64)segment->task->utid << 32) + site_id(site) * NR_REASONS + segment->reason;
	u64 ns = filter_segment_ns(stacks->filter, segment, 0);
	uintptr_t place;

	if (!ns || (status != TASK_WAITING && status != TASK_SLEEPING) ||
	    (!stacks->filter->by_task && is_idling(observer->model, segment)))
		return;
	place = (uintptr_t)map_get(&stacks->places, key);
	if (!place) {
		array_push(&stacks->totals, { segment->task, site, segment->reason });
		place = stacks->totals.nr;
		map_put(&stacks->places, key, (void *)place);
	}
	stacks->totals.items[place - 1].ns += ns;
	stacks->totals.items[place - 1].count++;
}

static int compare_stacks(const void *left, const void *right)
{
	const struct stack_total *a = left, *b = right;

	return strcmp(a->task->name, b->task->name) ?: compare_numbers(a->reason, b->reason) ?:
	       compare_numbers(site_id(a->site), site_id(b->site));
}

static int compare_totals(const void *left, const void *right)
{
	const struct stack_total *a = left, *b = right;

	return compare_numbers(b->ns, a->ns) ?: compare_stacks(a, b);
}

static void on_end(struct observer *observer)
{
	struct stacks *stacks = container_of(observer, struct stacks, observer);
	struct stack_total *merged = stacks->totals.items;
	size_t nr = 0;

	array_sort(&stacks->totals, compare_stacks);
	array_for_each(total, &stacks->totals) {
		/* A task that only the end of the trace found asleep was never scheduled. */
		if (!filter_task(stacks->filter, total->task) ||
		    !(total->task->seen || total->site))
			continue;
		stacks->ns += total->ns;
		if (nr && !compare_stacks(&merged[nr - 1], total)) {
			merged[nr - 1].ns += total->ns;
			merged[nr - 1].count += total->count;
		} else {
			merged[nr++] = *total;
		}
	}
	stacks->totals.nr = nr;
	array_sort(&stacks->totals, compare_totals);
}

void stacks_attach(struct stacks *stacks, const struct filter *filter)
{
	*stacks = (struct stacks){ { .segment = on_segment, .end = on_end }, filter };
	model_observe(filter->observer.model, &stacks->observer);
}

void stacks_free(struct stacks *stacks)
{
	map_free(&stacks->places);
	array_free(&stacks->totals);
}
