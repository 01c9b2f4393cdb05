// SPDX-License-Identifier: GPL-2.0-only
#include "replay/batches.h"

/* Fewer batches than this do not show the size of an item. */
#define MIN_BATCHES	12
/* A larger batch is split into only this many items. */
#define MAX_ITEMS	64

/* From one wakeup to the next: one side makes some items, and the other uses as many. */
struct batch {
	u32 producer;
	u64 make_from_ns, make_ns;
	u64 use_from_ns, use_ns;
};

struct item {
	u32 producer, consumer;
	struct moment made, used;
};

struct survey {
	struct plan *plan;
	const struct activities *activities;
	u64 *woken_at_ns;		/* the waker's work, by link */
	ARRAY(struct batch) batches;	/* of one consumer */
	ARRAY(struct item) items;
};

/* Returns how often the thread sleeps. */
static size_t list_batches(struct survey *survey, const struct plan_thread *consumer)
{
	const struct step *last = NULL;
	size_t nr_sleeps = 0;

	survey->batches.nr = 0;
	array_for_each(step, &consumer->steps) {
		if (!step_sleeps(step))
			continue;
		nr_sleeps++;
		if (last && step->type == STEP_AWAIT && step->thread == last->thread)
			array_push(&survey->batches, {
				step->thread, survey->woken_at_ns[last->link],
				survey->woken_at_ns[step->link] - survey->woken_at_ns[last->link],
				last->at.work_ns, step->at.work_ns - last->at.work_ns,
			});
		last = step->type == STEP_AWAIT && !step->lends ? step : NULL;
	}
	return nr_sleeps;
}

static int compare_making(const void *a, const void *b)
{
	return compare_numbers(((const struct batch *)a)->make_ns,
			       ((const struct batch *)b)->make_ns);
}

static int compare_using(const void *a, const void *b)
{
	return compare_numbers(((const struct batch *)a)->use_ns,
			       ((const struct batch *)b)->use_ns);
}

/* The wait that came before the slice in which the thread reached @work_ns, or NULL. */
static const struct past_wait *wait_before(const struct survey *survey, u32 thread, u64 work_ns)
{
	const struct activity *activity = activity_of(survey->activities,
						      survey->plan->threads.items[thread].task);
	size_t nr = count_while(i, activity->waits.nr,
				activity->waits.items[i].at.work_ns < work_ns);

	return nr ? &activity->waits.items[nr - 1] : NULL;
}

/* It shares the order of the last thing that the thread is known to have done. */
static struct moment moment_of(const struct plan_thread *thread, const struct past_wait *wait,
			       u64 work_ns)
{
	size_t nr = count_while(i, thread->steps.nr, thread->steps.items[i].at.work_ns < work_ns);

	return (struct moment){
		max(wait->at.order, nr ? thread->steps.items[nr - 1].at.order : 0), work_ns,
	};
}

/* An item counts only if it was there before the slice that used it began. */
static void add_item(struct survey *survey, u32 producer, u64 made_ns, u32 consumer, u64 used_ns)
{
	const struct past_wait *making = wait_before(survey, producer, made_ns);
	const struct past_wait *using = wait_before(survey, consumer, used_ns);
	const struct plan_thread *threads = survey->plan->threads.items;
	struct item item = { producer, consumer };

	if (!making || !using || making->end_ns + made_ns - making->at.work_ns > using->end_ns)
		return;
	item.made = moment_of(&threads[producer], making, made_ns);
	item.used = moment_of(&threads[consumer], using, used_ns);
	if (item.made.order < item.used.order && survey->items.nr < MAX_MARKS)
		array_push(&survey->items, item);
}

/* Most batches are of one item. A batch has several if it is that much longer on both sides. */
static void split_batches(struct survey *survey, u32 consumer)
{
	size_t nr_sleeps = list_batches(survey, &survey->plan->threads.items[consumer]);
	const struct batch *median;
	u64 make_ns, use_ns;

	if (survey->batches.nr < max(nr_sleeps / 2, (size_t)MIN_BATCHES))
		return;
	median = &survey->batches.items[survey->batches.nr / 2];
	array_sort(&survey->batches, compare_making);
	make_ns = median->make_ns ?: 1;
	array_sort(&survey->batches, compare_using);
	use_ns = median->use_ns ?: 1;

	array_for_each(batch, &survey->batches) {
		u64 nr = min((batch->make_ns + make_ns / 2) / make_ns,
			     (batch->use_ns + use_ns / 2) / use_ns);

		nr = min(nr, (u64)MAX_ITEMS);
		for (u64 i = 1; i < nr; i++)
			add_item(survey, batch->producer,
				 batch->make_from_ns + batch->make_ns / nr * i, consumer,
				 batch->use_from_ns + batch->use_ns / nr * i);
	}
}

bool infer_batches(struct plan *plan, const struct activities *activities)
{
	struct survey survey = { plan, activities, xcalloc(plan->nr_links + 1, sizeof(u64)) };
	struct plan_thread *threads = plan->threads.items;
	u32 nr_links = plan->nr_links;

	array_for_each(thread, &plan->threads) {
		array_for_each(step, &thread->steps) {
			if (step->type == STEP_WAKE)
				survey.woken_at_ns[step->link] = step->at.work_ns;
		}
	}
	for (u32 consumer = 0; consumer < plan->threads.nr; consumer++)
		split_batches(&survey, consumer);

	array_for_each(item, &survey.items) {
		u32 link = plan->nr_links++;

		array_push(&threads[item->producer].steps, {
			item->made, .thread = item->consumer, .link = link, .type = STEP_WAKE,
		});
		array_push(&threads[item->consumer].steps, {
			item->used, .thread = item->producer, .link = link, .type = STEP_AWAIT,
		});
	}
	array_free(&survey.batches);
	array_free(&survey.items);
	free(survey.woken_at_ns);
	return plan->nr_links > nr_links;
}
