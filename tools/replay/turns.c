// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched.h>

#include "replay/turns.h"

#define SELDOM	16

/* Sets a flag for each link that was the thread's last before it was preempted by the woken. */
static void find_preempting(const struct plan_thread *thread, const struct activity *activity,
			    bool *preempting)
{
	const struct step *steps = thread->steps.items;
	size_t i = 0;

	array_for_each(wait, &activity->waits) {
		const struct step *last = NULL;

		for (; i < thread->steps.nr && steps[i].at.order < wait->at.order; i++)
			last = steps[i].type == STEP_WAKE ? &steps[i] : last;
		if (last && wait->cause == PREEMPTED_BY_WOKEN)
			preempting[last->link] = true;
	}
}

/* The replay has its own share of rare chances. To force the recorded ones would add to those. */
static bool seldom_waits(const struct plan_thread *thread, const bool *preempting)
{
	size_t nr_links = 0, nr_waited = 0;

	array_for_each(step, &thread->steps) {
		if (step->type != STEP_AWAIT || !step->keeps_turn)
			continue;
		nr_links++;
		nr_waited += !preempting[step->link];
	}
	return nr_links >= SELDOM && nr_waited * SELDOM < nr_links;
}

static bool changes_weights(const struct changes *changes)
{
	array_for_each(change, &changes->groups) {
		if (change->kind == CHANGE_WEIGHT || change->kind == CHANGE_IDLE)
			return true;
	}
	array_for_each(change, &changes->tasks) {
		if (change->kind == CHANGE_AUTOGROUP)
			return true;
	}
	return false;
}

/* Both are ordinary threads, and the what-if has favoured neither. */
static bool stand_as_they_did(const struct setting *a, const struct setting *b, bool new_weights)
{
	if (a->policy != SCHED_NORMAL || b->policy != SCHED_NORMAL ||
	    (new_weights && a->group != b->group))
		return false;
	return !((a->demanded | b->demanded) & BIT(PART_PRIORITY)) ||
	       (a->demanded == b->demanded && a->level == b->level);
}

void infer_turns(struct plan *plan, const struct activities *activities,
		 const struct changes *changes)
{
	bool *preempting = xcalloc(plan->nr_links + 1, sizeof(*preempting));
	bool *left_to_chance = xcalloc(plan->threads.nr + 1, sizeof(*left_to_chance));
	bool new_weights = changes_weights(changes);
	ARRAY(struct setting) settings = {};

	array_for_each(thread, &plan->threads) {
		find_preempting(thread, activity_of(activities, thread->task), preempting);
		array_push(&settings, *thread_last_setting(thread));
	}
	for (size_t i = 0; i < plan->threads.nr; i++)
		left_to_chance[i] = seldom_waits(&plan->threads.items[i], preempting);
	for (size_t i = 0; i < plan->threads.nr; i++) {
		array_for_each(step, &plan->threads.items[i].steps) {
			bool wakes = step->type == STEP_WAKE;

			if (!step->keeps_turn)
				continue;
			step->keeps_turn = preempting[step->link] == wakes &&
				!left_to_chance[wakes ? step->thread : i] &&
				stand_as_they_did(&settings.items[i], &settings.items[step->thread],
						  new_weights);
		}
	}
	array_free(&settings);
	free(left_to_chance);
	free(preempting);
}
