// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/shares.h"
#include "replay/growth.h"

/* Parts of the trace's length. */
#define LONG_SLEEP_SHARE	10	/* a sleep this long is a lack of work */
#define END_SHARE		10	/* a thread that works into the last such part lasts */
#define MIN_SPELL_SHARE		4
#define TOGETHER_SHARE		50	/* threads that end this close end together */

/* A thread is paced from outside if more of its sleeps than these end from there. */
#define FEW_SLEEPS		2
#define OUTSIDE_SHARE		10

/* A wakeup within this much work of a thread's end is most likely about that end. */
#define ENDING_WORK_NS		NSEC_PER_MSEC

#define BEHIND_TIMES		4

#define WOKEN_IN_LOOP		BIT(0)
#define AWAITED_IN_LOOP		BIT(1)

/* A thread's longest time without a long sleep. Its times are since the plan's start. */
struct spell {
	struct moment from, to;
	u64 from_ns, to_ns;
	u64 nr_sleeps, nr_outside;
	bool grows;
};

struct survey {
	struct plan *plan;
	const struct activities *activities;
	const struct changes *changes;
	u64 length_ns;			/* from the plan's start to the trace's end */
	struct spell *spells;		/* by thread */
	u8 *links;
	ARRAY(u32) dropped;		/* threads whose sleepers have yet to be told */
};

static struct spell *spell_of(const struct survey *survey, const struct plan_thread *thread)
{
	return &survey->spells[thread - survey->plan->threads.items];
}

static void end_spell(struct spell *longest, struct spell spell, struct moment to, u64 to_ns)
{
	spell.to = to;
	spell.to_ns = max(to_ns, spell.from_ns);
	if (spell.from.order && spell.to_ns - spell.from_ns >= longest->to_ns - longest->from_ns)
		*longest = spell;
}

static struct spell longest_spell(const struct survey *survey, const struct plan_thread *thread)
{
	struct spell longest = {}, spell = {};

	array_for_each(mark, &activity_of(survey->activities, thread->task)->marks) {
		u64 time_ns = sub_floor(mark->time_ns, survey->plan->start_ns);

		if (mark->type > MARK_FOUND ||
		    (spell.from.order && mark->slept_ns < survey->length_ns / LONG_SLEEP_SHARE))
			continue;
		end_spell(&longest, spell, mark->at, sub_floor(time_ns, mark->slept_ns));
		spell = (struct spell){ .from = mark->at, .from_ns = time_ns };
	}
	end_spell(&longest, spell, (struct moment){ U64_MAX, thread->work_ns }, thread->end_ns);
	return longest;
}

/* One long wait for a little work, and then a sleep, shows no appetite for more. */
static bool lasts(const struct survey *survey, const struct plan_thread *thread)
{
	const struct activity *activity = activity_of(survey->activities, thread->task);
	const struct spell *spell = spell_of(survey, thread);
	u64 min_ns = survey->length_ns / MIN_SPELL_SHARE;
	size_t nr_waits = activity->waits.nr;

	if (activity->asleep && spell->to.work_ns - spell->from.work_ns < min_ns &&
	    (nr_waits < 2 || activity->waits.items[nr_waits - 2].at.order < spell->from.order))
		return false;
	return spell->to_ns >= survey->length_ns - survey->length_ns / END_SHARE &&
	       spell->to_ns - spell->from_ns >= min_ns;
}

static u64 work_before(const struct plan_thread *thread, size_t index)
{
	return index < thread->steps.nr ? thread->steps.items[index].at.work_ns : thread->work_ns;
}

/* It neither starts nor ends with a lock held. */
static struct loop loop_of(const struct plan_thread *thread, const struct spell *spell)
{
	const struct step *steps = thread->steps.items;
	struct loop loop = {};
	bool held = false;
	size_t i = 0;

	for (; i < thread->steps.nr && (held || steps[i].at.order <= spell->from.order); i++)
		held ^= step_uses_lock(&steps[i]);
	loop.first = i;
	loop.from_work_ns = i ? steps[i - 1].at.work_ns : 0;
	for (; i < thread->steps.nr && (held || steps[i].at.order < spell->to.order); i++)
		held ^= step_uses_lock(&steps[i]);
	loop.end = i;
	loop.to_work_ns = work_before(thread, i);
	loop.stop_ns = spell->to_ns;
	return loop;
}

#define loop_for_each_step(step, thread)						\
	for (struct step *step = (thread)->steps.items + (thread)->loop.first;		\
	     step < (thread)->steps.items + (thread)->loop.end; step++)

static void count_sleeps(struct survey *survey, struct plan_thread *thread)
{
	struct spell *spell = spell_of(survey, thread);

	loop_for_each_step(step, thread) {
		spell->nr_sleeps += step_sleeps(step);
		spell->nr_outside += step->type == STEP_SLEEP_UNTIL;
		if (step->type == STEP_WAKE)
			survey->links[step->link] |= WOKEN_IN_LOOP;
		if (step->type == STEP_AWAIT && !step->lends)
			survey->links[step->link] |= AWAITED_IN_LOOP;
	}
}

/* What ends at the same time as another, with other work and no link to it, ends by the clock. */
static bool ends_by_clock(const struct survey *survey, const struct plan_thread *thread,
			  const struct plan_thread *witness)
{
	const struct activity *activity = activity_of(survey->activities, thread->task);
	const struct spell *own = spell_of(survey, thread), *other = spell_of(survey, witness);
	u64 near_ns = survey->length_ns / TOGETHER_SHARE, last_wait_ns = 0;
	u64 nr_awaits = 0;

	if (activity->waits.nr)
		last_wait_ns = array_last(&activity->waits)->end_ns -
			       array_last(&activity->waits)->start_ns;
	if (own->to_ns > other->to_ns + near_ns + last_wait_ns ||
	    other->to_ns > own->to_ns + near_ns ||
	    4 * min(thread->work_ns, witness->work_ns) > 3 * max(thread->work_ns, witness->work_ns))
		return false;
	array_for_each(step, &thread->steps) {
		if (step->type == STEP_SPAWN && other == &survey->spells[step->thread])
			return false;
	}
	loop_for_each_step(step, witness)
		nr_awaits += step->type == STEP_AWAIT || step->type == STEP_LOCK;
	return nr_awaits <= FEW_SLEEPS;
}

/* -1 if the user has not said. */
static int told_to_grow(const struct survey *survey, const struct plan_thread *thread)
{
	int grows = -1;

	array_for_each(change, &survey->changes->work) {
		if (change->kind == CHANGE_WORK &&
		    name_matches(change->glob, task_name(thread->task)))
			grows = change->value;
	}
	return grows;
}

static bool is_paced(const struct spell *spell)
{
	return spell->nr_outside > max(spell->nr_sleeps / OUTSIDE_SHARE, (u64)FEW_SLEEPS);
}

static void drop(struct survey *survey, u32 thread)
{
	if (survey->spells[thread].grows)
		array_push(&survey->dropped, thread);
	survey->spells[thread].grows = false;
}

/* One that exits may have finished its job. The least and the most busy make the best witnesses. */
static const struct task *drop_finished(struct survey *survey)
{
	const struct plan_thread *least = NULL, *most = NULL, *busiest = NULL;
	struct plan *plan = survey->plan;

	array_for_each(thread, &plan->threads) {
		if (!spell_of(survey, thread)->grows)
			continue;
		least = least && least->work_ns <= thread->work_ns ? least : thread;
		most = most && most->work_ns >= thread->work_ns ? most : thread;
	}
	array_for_each(thread, &plan->threads) {
		const struct spell *spell = spell_of(survey, thread);
		int told = told_to_grow(survey, thread);

		if (!spell->grows || told > 0 ||
		    (told && (!thread->exits || ends_by_clock(survey, thread, least) ||
			      ends_by_clock(survey, thread, most))))
			continue;
		if (told && !is_paced(spell) && (!busiest || thread->work_ns > busiest->work_ns))
			busiest = thread;
		drop(survey, thread - plan->threads.items);
	}
	return busiest ? busiest->task : NULL;
}

/* Whoever mostly waits for a thread that does not grow cannot grow either. */
static void drop_paced(struct survey *survey)
{
	struct plan_thread *threads = survey->plan->threads.items;

	for (u32 i = 0; i < survey->plan->threads.nr; i++) {
		loop_for_each_step(step, &threads[i]) {
			if (step->type == STEP_AWAIT &&
			    survey->links[step->link] != (WOKEN_IN_LOOP | AWAITED_IN_LOOP))
				survey->spells[i].nr_outside++;
		}
		if (is_paced(&survey->spells[i]))
			drop(survey, i);
	}
	while (survey->dropped.nr) {
		u32 index = survey->dropped.items[--survey->dropped.nr];
		const struct plan_thread *waker = &threads[index];

		loop_for_each_step(step, waker) {
			if (step->type == STEP_AWAIT)
				survey->links[step->link] &= ~AWAITED_IN_LOOP;
			if (step->type != STEP_WAKE)
				continue;
			survey->spells[step->thread].nr_outside +=
				!!(survey->links[step->link] & AWAITED_IN_LOOP);
			survey->links[step->link] &= ~WOKEN_IN_LOOP;
			if (is_paced(&survey->spells[step->thread]))
				drop(survey, step->thread);
		}
	}
}

static bool repeats(const struct survey *survey, const struct step *step)
{
	if (step->type == STEP_WAKE || step->type == STEP_AWAIT)
		return survey->links[step->link] == (WOKEN_IN_LOOP | AWAITED_IN_LOOP);
	return step->type != STEP_SPAWN && step->type != STEP_SET;
}

/* A sleep that is tied to the recorded time would hold the loop to its recorded pace. */
static void close_loop(const struct survey *survey, struct plan_thread *thread)
{
	struct loop *loop = &thread->loop;
	u64 end_work_ns = loop->to_work_ns;

	while (loop->end > loop->first) {
		const struct step *last = &thread->steps.items[loop->end - 1];

		if (repeats(survey, last) || last->at.work_ns + ENDING_WORK_NS < end_work_ns ||
		    last->at.work_ns == loop->from_work_ns)
			break;
		loop->end--;
		loop->to_work_ns = last->at.work_ns;
	}
	loop->stop_ns = sub_floor(loop->stop_ns, end_work_ns - loop->to_work_ns);
	loop->kind = spell_of(survey, thread)->nr_sleeps > FEW_SLEEPS ? WORK_LOOP : WORK_BUSY;

	loop_for_each_step(step, thread) {
		if (step->type == STEP_SLEEP_UNTIL) {
			step->type = STEP_SLEEP_FOR;
			step->leeway_us = 0;
		} else if (step->type == STEP_AWAIT && !step->lends && !repeats(survey, step)) {
			*step = (struct step){
				step->at, step->time_ns, .type = STEP_SLEEP_FOR,
				.length_ns = step->slept_us * NSEC_PER_USEC,
			};
		}
		step->repeats = repeats(survey, step);
	}
}

/* 0 if the user has not said. */
static u64 told_period_ns(const struct survey *survey, const struct plan_thread *thread)
{
	u64 period_ns = 0;

	array_for_each(change, &survey->changes->work) {
		if (change->kind == CHANGE_PERIOD &&
		    name_matches(change->glob, task_name(thread->task)))
			period_ns = change->value;
	}
	return period_ns;
}

/* Each of its timers was then the start of a period, and of one job. */
static void impose_period(struct plan_thread *thread, u64 period_ns, struct caveats *caveats)
{
	const struct step *first = NULL, *last = NULL;
	size_t nr_timers = 0;

	array_for_each(step, &thread->steps) {
		if (!step->timer)
			continue;
		step->type = STEP_SLEEP_UNTIL;
		first = first ?: step;
		last = step;
		nr_timers++;
	}
	if (first == last) {
		grave_caveat(caveats, "the period given for %s: it has too few timers",
			     task_text(thread->task));
		return;
	}
	thread->job_ns = (last->at.work_ns - first->at.work_ns) / (nr_timers - 1);
	thread->period_ns = period_ns;
	thread->skips = true;
	thread->kept_up = false;
}

static void grow_by_periods(const struct survey *survey, struct plan_thread *thread,
			    struct caveats *caveats)
{
	u64 period_ns = told_period_ns(survey, thread);
	int told = told_to_grow(survey, thread);

	if (period_ns)
		impose_period(thread, period_ns, caveats);
	thread->may_skip &= told && !thread->skips;
	thread->loop = (struct loop){ told && thread->skips ? WORK_PERIODS : WORK_FIXED };
}

/* It waited for most of the time and far more than it worked, yet slept after a part of that. */
static bool was_behind(const struct survey *survey, const struct plan_thread *thread)
{
	u64 wait_ns = task_waited_ns(task_totals(&survey->activities->totals, thread->task));

	if (thread->period_ns || thread->loop.kind == WORK_LOOP ||
	    wait_ns <= survey->length_ns / 2 || wait_ns <= BEHIND_TIMES * thread->work_ns)
		return false;
	array_for_each(step, &thread->steps) {
		if (step->timer && step->at.work_ns > thread->work_ns / BEHIND_TIMES)
			return true;
	}
	return false;
}

void infer_growth(struct plan *plan, const struct activities *activities,
		  const struct changes *changes, struct caveats *caveats)
{
	struct survey survey = {
		plan, activities, changes,
		sub_floor(filter_end_ns(activities->totals.filter), plan->start_ns),
		xcalloc(plan->threads.nr, sizeof(struct spell)), xzalloc(plan->nr_links + 1),
	};
	const struct task *finished;

	array_for_each(thread, &plan->threads) {
		struct spell *spell = spell_of(&survey, thread);
		struct loop loop;

		*spell = longest_spell(&survey, thread);
		loop = loop_of(thread, spell);
		spell->grows = loop.to_work_ns > loop.from_work_ns &&
			       !told_period_ns(&survey, thread) &&
			       (lasts(&survey, thread) || told_to_grow(&survey, thread) > 0);
		if (spell->grows)
			thread->loop = loop;
		count_sleeps(&survey, thread);
	}
	finished = drop_finished(&survey);
	drop_paced(&survey);
	array_for_each(thread, &plan->threads) {
		if (spell_of(&survey, thread)->grows)
			close_loop(&survey, thread);
		else
			grow_by_periods(&survey, thread, caveats);
		if (told_to_grow(&survey, thread) < 0)
			thread->was_behind = was_behind(&survey, thread);
		else
			thread->kept_up = false;
		plan->grows |= thread->loop.kind != WORK_FIXED;
	}
	if (finished)
		caveat(caveats, "whether %s would have done more: %s", task_text(finished),
		       "it exits, so its work is taken as fixed (see --set GLOB:work=growing)");
	array_free(&survey.dropped);
	free(survey.spells);
	free(survey.links);
}
