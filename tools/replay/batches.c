// SPDX-License-Identifier: GPL-2.0-only
#include "replay/batches.h"

/* Fewer batches than this do not show the size of an item. */
#define MIN_BATCHES	12
/* A larger batch is parted only this far. */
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
	const struct lives *lives;
	u64 *woken_at_ns;		/* the waker's work, by link */
	ARRAY(struct batch) batches;	/* of one consumer */
	ARRAY(struct item) items;
};

/* Returns how often the actor sleeps. */
static size_t list_batches(struct survey *survey, const struct actor *consumer)
{
	const struct step *last = NULL;
	size_t nr_sleeps = 0;

	survey->batches.nr = 0;
	array_for_each(step, &consumer->steps) {
		if (!step_sleeps(step))
			continue;
		nr_sleeps++;
		if (last && step->type == STEP_AWAIT && step->actor == last->actor)
			array_push(&survey->batches, {
				step->actor, survey->woken_at_ns[last->link],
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

/* The wait that came before the slice in which the actor reached @work_ns, or NULL. */
static const struct pause *pause_before(const struct survey *survey, u32 actor, u64 work_ns)
{
	const struct life *life = life_of(survey->lives, survey->plan->actors.items[actor].task);
	size_t nr = count_while(i, life->pauses.nr, life->pauses.items[i].at.work_ns < work_ns);

	return nr ? &life->pauses.items[nr - 1] : NULL;
}

/* It shares the order of the last thing that the actor is known to have done. */
static struct moment moment_of(const struct actor *actor, const struct pause *pause, u64 work_ns)
{
	size_t nr = count_while(i, actor->steps.nr, actor->steps.items[i].at.work_ns < work_ns);

	return (struct moment){
		max(pause->at.order, nr ? actor->steps.items[nr - 1].at.order : 0), work_ns,
	};
}

/* An item counts only if it was there before the slice that used it began. */
static void add_item(struct survey *survey, u32 producer, u64 made_ns, u32 consumer, u64 used_ns)
{
	const struct pause *making = pause_before(survey, producer, made_ns);
	const struct pause *using = pause_before(survey, consumer, used_ns);
	const struct actor *actors = survey->plan->actors.items;
	struct item item = { producer, consumer };

	if (!making || !using || making->end_ns + made_ns - making->at.work_ns > using->end_ns)
		return;
	item.made = moment_of(&actors[producer], making, made_ns);
	item.used = moment_of(&actors[consumer], using, used_ns);
	if (item.made.order < item.used.order && survey->items.nr < MAX_MARKS)
		array_push(&survey->items, item);
}

/* Most batches are of one item. A batch has several if it is that much longer on both sides. */
static void part_batches(struct survey *survey, u32 consumer)
{
	size_t nr_sleeps = list_batches(survey, &survey->plan->actors.items[consumer]);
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

void infer_batches(struct plan *plan, const struct lives *lives)
{
	struct survey survey = { plan, lives, xcalloc(plan->nr_links + 1, sizeof(u64)) };
	struct actor *actors = plan->actors.items;

	array_for_each(actor, &plan->actors) {
		array_for_each(step, &actor->steps) {
			if (step->type == STEP_WAKE)
				survey.woken_at_ns[step->link] = step->at.work_ns;
		}
	}
	for (u32 consumer = 0; consumer < plan->actors.nr; consumer++)
		part_batches(&survey, consumer);

	array_for_each(item, &survey.items) {
		u32 link = plan->nr_links++;

		array_push(&actors[item->producer].steps, {
			item->made, .actor = item->consumer, .link = link, .type = STEP_WAKE,
		});
		array_push(&actors[item->consumer].steps, {
			item->used, .actor = item->producer, .link = link, .type = STEP_AWAIT,
		});
	}
	array_free(&survey.batches);
	array_free(&survey.items);
	free(survey.woken_at_ns);
}
