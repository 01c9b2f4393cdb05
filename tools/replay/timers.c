// SPDX-License-Identifier: GPL-2.0-only
#include "replay/timers.h"

/* Fewer timers than this show no pattern, and are most likely plain sleeps. */
#define MIN_TIMERS	4
/* A timer that ends a sleep as short as this had most likely expired before it was set. */
#define OVERDUE_NS	(30 * NSEC_PER_USEC)
/* Differences below this are the interrupt's own jitter. */
#define NOISE_NS	(2 * NSEC_PER_USEC)

/* A sleep that is known to be for a time gives no more than this part of it to keep in step. */
#define LEEWAY_SHARE	32

/* A period that no cycle shows alone is looked for down to this part of the shortest cycle. */
#define MAX_SKIPPED	8

/* From one timer's expiry to the next. */
struct cycle {
	u64 ns;
	u64 work_ns;
	u64 slept_ns;
};

struct cycles {
	ARRAY(struct cycle) list;
};

struct rhythm {
	u64 period_ns;
	u64 work_ns;			/* in one period */
};

static u64 distance(u64 a, u64 b)
{
	return a > b ? a - b : b - a;
}

static struct cycle cycle_between(const struct step *from, const struct step *to)
{
	return (struct cycle){
		sub_floor(to->time_ns, from->time_ns), to->at.work_ns - from->at.work_ns,
		to->length_ns,
	};
}

/* Waits stretch the cycles of a task that sleeps for a time, and shorten the sleeps of the rest. */
static bool lengths_repeat(const struct cycles *cycles)
{
	size_t for_lengths = 0, for_period = 0;

	for (size_t i = 1; i < cycles->list.nr; i++) {
		const struct cycle *a = &cycles->list.items[i - 1], *b = a + 1;
		u64 in_length = distance(a->slept_ns, b->slept_ns);
		u64 in_cycle = distance(a->ns, b->ns);

		for_lengths += in_length + NOISE_NS < in_cycle / 2 && in_length < b->slept_ns / 8;
		for_period += in_cycle + NOISE_NS < in_length / 2;
	}
	return for_lengths > for_period && for_lengths >= cycles->list.nr / 10;
}

/* How many whole periods the cycle took, or 0 if it is not near a whole number. */
static u64 periods_in(const struct cycle *cycle, u64 period_ns)
{
	u64 periods = (cycle->ns + period_ns / 2) / period_ns;

	return distance(cycle->ns, periods * period_ns) <= period_ns / 16 ? periods : 0;
}

/* Whether it did the work of each period that it missed, as a task with a fixed rate does. */
static bool catches_up(const struct cycle *cycle, u64 periods, const struct rhythm *rhythm)
{
	return periods > 1 &&
	       distance(cycle->work_ns / periods, rhythm->work_ns) < rhythm->work_ns / 4;
}

static int compare_cycles(const void *a, const void *b)
{
	return compare_numbers(((const struct cycle *)a)->ns, ((const struct cycle *)b)->ns);
}

/* Sorts @cycles. Returns how many of them catch up, and leaves the period 0 if there is none. */
static size_t find_rhythm(struct cycles *cycles, struct rhythm *rhythm)
{
	size_t on_beat = 0, singles = 0, catching_up = 0;
	u64 guess_ns, total_ns = 0, work_ns = 0;

	array_sort(&cycles->list, compare_cycles);
	guess_ns = cycles->list.items[cycles->list.nr / 8].ns;
	if (guess_ns < NOISE_NS)
		return 0;
	array_for_each(cycle, &cycles->list) {
		u64 periods = periods_in(cycle, guess_ns);

		on_beat += !!periods;
		if (periods != 1)
			continue;
		singles++;
		total_ns += cycle->ns;
		work_ns += cycle->work_ns;
	}
	if (on_beat < cycles->list.nr - cycles->list.nr / 5)
		return 0;
	*rhythm = (struct rhythm){ total_ns / singles, work_ns / singles };
	array_for_each(cycle, &cycles->list)
		catching_up += catches_up(cycle, periods_in(cycle, rhythm->period_ns), rhythm);
	return catching_up > (on_beat - singles) / 2 ? catching_up : 0;
}

/* It was still at work when the periods between came, and did one period's work for them all. */
static bool skips_periods(const struct cycles *cycles, const struct rhythm *rhythm)
{
	size_t nr_long = 0, nr_skips = 0;

	array_for_each(cycle, &cycles->list) {
		if (periods_in(cycle, rhythm->period_ns) < 2)
			continue;
		nr_long++;
		nr_skips += cycle->slept_ns <= rhythm->period_ns &&
			    distance(cycle->work_ns, rhythm->work_ns) < rhythm->work_ns / 2;
	}
	return nr_skips > 1 && nr_skips > nr_long / 2;
}

/* Cycles of 150 and 200 ms, with sleeps under 50, are those of a period of 50 that was skipped. */
static bool find_skipped_rhythm(const struct cycles *cycles, struct rhythm *rhythm)
{
	const struct cycle *shortest = cycles->list.items;

	for (u64 part = 2; part <= MAX_SKIPPED && shortest->ns / part > AT_ONCE_NS; part++) {
		u64 period_ns = shortest->ns / part, work_ns = 0;
		size_t nr = 0;

		array_for_each(cycle, &cycles->list) {
			nr += distance(cycle->ns, periods_in(cycle, period_ns) * period_ns) <
			      period_ns / 64 && cycle->slept_ns <= period_ns;
			work_ns += cycle->work_ns;
		}
		if (nr == cycles->list.nr) {
			*rhythm = (struct rhythm){ period_ns, work_ns / nr };
			return true;
		}
	}
	return false;
}

/* Waits always kept it past half of its period, which its work alone would not have. */
static bool fits_half_period(const struct cycles *cycles, const struct rhythm *rhythm)
{
	array_for_each(cycle, &cycles->list) {
		if (cycle->slept_ns > rhythm->period_ns / 2)
			return false;
	}
	return rhythm->work_ns < rhythm->period_ns / 2;
}

static int compare_by_work(const void *left, const void *right)
{
	const struct step *a = left, *b = right;

	return compare_numbers(a->at.work_ns, b->at.work_ns) ?:
	       compare_numbers(a->at.order, b->at.order);
}

static bool is_overdue(const struct step *step)
{
	return step->timer && step->length_ns < OVERDUE_NS;
}

/* Gives the overdue timers between two steps the times that they were set for, if there are any. */
static bool retime_overdue(struct step *from, const struct step *to, u64 periods)
{
	u64 period_ns = cycle_between(from, to).ns / periods, period = 0;

	for (struct step *step = from + 1; step < to; step++) {
		if (is_overdue(step) && ++period < periods) {
			step->type = STEP_SLEEP_UNTIL;
			step->time_ns = from->time_ns + period * period_ns;
		}
	}
	return period;
}

/*
 * A timer that had expired before the task came to it fired late, or left no event at all. Left so,
 * a what-if that cured the lateness would still do the work of several periods in one burst.
 */
static void restore_missed_timers(struct plan_thread *thread, const struct rhythm *rhythm)
{
	size_t nr_steps = thread->steps.nr, room = MAX_MARKS, last = nr_steps;

	for (size_t i = 0; i < nr_steps; i++) {
		struct step *step = &thread->steps.items[i], *from, added;
		struct cycle cycle;
		u64 periods;

		if (!step->timer || is_overdue(step))
			continue;
		from = last < nr_steps ? &thread->steps.items[last] : step;
		last = i;
		cycle = cycle_between(from, step);
		periods = periods_in(&cycle, rhythm->period_ns);
		if (periods > room || !catches_up(&cycle, periods, rhythm) ||
		    retime_overdue(from, step, periods))
			continue;
		room -= periods;
		added = *from;
		for (u64 period = 1; period < periods; period++) {
			added.at.work_ns += cycle.work_ns / periods;
			added.time_ns += cycle.ns / periods;
			array_push(&thread->steps, added);
		}
	}
	array_sort(&thread->steps, compare_by_work);
}

void infer_timers(struct plan_thread *thread)
{
	const struct step *last = NULL;
	struct rhythm rhythm = {};
	struct cycles cycles = {};
	bool by_length = true;

	array_for_each(step, &thread->steps) {
		if (is_overdue(step)) {
			step->type = STEP_SLEEP_FOR;
			step->leeway_us = 0;
		} else if (step->timer) {
			if (last)
				array_push(&cycles.list, cycle_between(last, step));
			last = step;
		}
	}
	if (cycles.list.nr + 1 >= MIN_TIMERS) {
		by_length = lengths_repeat(&cycles);
		if (find_rhythm(&cycles, &rhythm)) {
			by_length = false;
			restore_missed_timers(thread, &rhythm);
		} else if ((rhythm.period_ns || find_skipped_rhythm(&cycles, &rhythm)) &&
			   skips_periods(&cycles, &rhythm)) {
			by_length = false;
			thread->skips = true;
		} else {
			thread->may_skip = !by_length && fits_half_period(&cycles, &rhythm);
			thread->kept_up = !by_length && rhythm.period_ns;
		}
	}
	thread->job_ns = rhythm.work_ns;
	thread->period_ns = by_length ? 0 : rhythm.period_ns;
	array_for_each(step, &thread->steps) {
		if (!step->timer || !by_length)
			continue;
		step->type = STEP_SLEEP_FOR;
		if (cycles.list.nr + 1 >= MIN_TIMERS)
			step->leeway_us = min(step->length_ns / LEEWAY_SHARE / NSEC_PER_USEC,
					      (u64)step->leeway_us);
	}
	array_free(&cycles.list);
}
