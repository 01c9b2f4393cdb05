// SPDX-License-Identifier: GPL-2.0-only
/* The first reading: how long each task waited, behind whom, and how it works and sleeps. */
#include "analysis/why/parts.h"

/* A task that stays awake for this long at a time is not answering anyone. */
#define LONG_AWAKE_NS	(100 * NSEC_PER_MSEC)
/* Any task sleeps a few times as it starts, so it takes more than this to show a habit. */
#define MIN_HABIT	4
#define MAX_FUTEXES	65536

struct sampling {
	struct surveyed *surveyed;
	const struct wait *wait;
	u64 ns[NR_URGENCIES];
	u64 realtime_ns;		/* of RIVAL_URGENT */
	u64 interrupt_ns;
};

static struct why *why_of(struct observer *observer)
{
	return container_of(observer, struct why_parts, survey)->why;
}

u64 scale_ns(const struct why *why, enum scale scale)
{
	static const u64 lengths[NR_SCALES] = {
		VERY_SLOW_NS, SLOW_NS, 100 * NSEC_PER_USEC, 10 * NSEC_PER_USEC
	};

	return scale == SCALE_SLOW ? why_min_ns(why) : max(lengths[scale], why->options.min_ns);
}

static void sample_rival(void *context, const struct slice *part)
{
	struct sampling *sampling = context;
	struct surveyed *surveyed = sampling->surveyed;
	u64 ns = part->end_ns - part->start_ns;
	struct rivalry rivalry;

	if (part->task->interrupt) {
		sampling->interrupt_ns += ns;
		return;
	}
	rivalry_then(&rivalry, sampling->wait, &surveyed->raised, part);
	sampling->ns[rivalry.urgency] += ns;
	if (rivalry.urgency == RIVAL_URGENT && is_realtime(rivalry.theirs.prio))
		sampling->realtime_ns += ns;
	if (vote(&surveyed->rival_votes, surveyed->rivalry.rival == part->task &&
		 surveyed->rivalry.urgency == rivalry.urgency, ns))
		surveyed->rivalry = rivalry;
}

/* Whether it waited past the time when it would next have been woken, going by its habit. */
static bool missed_a_turn(const struct sampling *sampling, u64 ns)
{
	const struct surveyed *surveyed = sampling->surveyed;
	const struct wait *wait = sampling->wait;

	return surveyed->wakeups > MIN_HABIT &&
	       ns >= (is_realtime(wait->task->prio) ? SLOW_NS : VERY_SLOW_NS) &&
	       ns > (surveyed->awake_since_ns - surveyed->first_woken_ns) / (surveyed->wakeups - 1);
}

/*
 * A weight does not ask that a task starves with work that it was woken for. A real-time priority
 * does not ask that others are shut out, unless they have asked to wait.
 */
static bool is_overrun(const struct sampling *sampling, u64 ns)
{
	const struct wait *wait = sampling->wait;

	if (sampling->realtime_ns > ns / 2 && !has_asked_to_wait(wait->task))
		return ns >= STARVED_NS || missed_a_turn(sampling, ns);
	return ns >= STARVED_NS && wait->origin == WAIT_WOKEN;
}

/* Short waits are many, so one of them stands for all since the last that was sampled. */
static void add_wait(const struct why *why, struct surveyed *surveyed, const struct wait *wait)
{
	u64 ns = wait->end_ns - wait->start_ns, contended_ns = ns - wait->throttled_ns;
	struct sampling sampling = { surveyed, wait };
	u64 sampled_ns = contended_ns;

	if (ns < why_min_ns(why)) {
		surveyed->unsampled_ns += contended_ns;
		sampled_ns = surveyed->unsampled_ns < SLOW_NS ? 0 : surveyed->unsampled_ns;
		surveyed->unsampled_ns -= sampled_ns;
	}
	if (sampled_ns)
		wait_sample(why->parts->survey.model, wait, false, sample_rival, &sampling);
	if (sampling.ns[RIVAL_URGENT] <= contended_ns / 2) {
		sampled_ns = 0;
	} else if (is_overrun(&sampling, contended_ns)) {
		surveyed->overruns++;
		sampled_ns = 0;
	}
	if (ns >= why_min_ns(why) && is_realtime(wait->task->prio))
		surveyed->outranking_ns += sampling.ns[RIVAL_OUTRANKED] + sampling.interrupt_ns +
					   wait->throttled_ns;
	for (int scale = 0; scale < NR_SCALES; scale++) {
		if (ns < scale_ns(why, scale))
			continue;
		surveyed->over_ns[scale] += ns;
		surveyed->asked_ns[scale] += sampled_ns;
	}
}

/*
 * Cuts an interval to the time from which habits are learnt, and returns whether any is left. A
 * file with an index is not read far beyond the chosen time.
 */
static bool in_context(const struct why *why, u64 *start_ns, u64 *end_ns)
{
	const struct filter *filter = why->parts->totals.filter;

	if (likely(!filter->by_place))
		return true;
	*start_ns = max(*start_ns, filter->from_ns - min(filter->from_ns, FILTER_CONTEXT_NS));
	*end_ns = min(*end_ns, filter->to_ns + min(U64_MAX - filter->to_ns, FILTER_CONTEXT_NS));
	return *start_ns <= *end_ns;
}

static void end_job(const struct why *why, struct surveyed *surveyed, const struct task *task)
{
	u64 run_ns = task_totals(&why->parts->totals, task)->run_ns;

	surveyed->longest_job_ns = max(surveyed->longest_job_ns, run_ns - surveyed->job_start_ns);
	surveyed->job_start_ns = run_ns;
}

/* Those who release a lock have had to wait for it too. Those who hand out work have not. */
static bool is_lock(struct map *futexes, const struct segment *segment)
{
	const struct task *task = segment->task, *waker = wakeup_waker(segment->wakeup);
	uintptr_t sleepers = (uintptr_t)map_get(futexes, segment->object_id);

	if (sleepers || futexes->nr < MAX_FUTEXES)
		map_put(futexes, segment->object_id, (void *)(sleepers | 1UL << task->utid % 64));
	return waker && waker->utid % 64 != task->utid % 64 && sleepers >> waker->utid % 64 & 1;
}

static void on_segment(struct observer *observer, const struct segment *segment)
{
	const struct why *why = why_of(observer);
	struct surveyed *surveyed;
	bool held = reason_info[segment->reason].cause == CAUSE_THROTTLED;
	u64 ns;

	if (likely(!held && !(observer->only_reasons & BIT(segment->reason))))
		return;
	surveyed = task_data(observer, segment->task);
	ns = filter_segment_ns(why->parts->totals.filter, segment, 0);
	if (held)
		surveyed->awake_throttled_ns += ns;
	else if (segment->reason == REASON_FUTEX && ns && segment->object_id)
		surveyed->locked_ns += is_lock(&why->parts->futexes, segment) ? ns : 0;
	else if (segment->reason == REASON_LATE_TIMER &&
		 ns >= (why->options.min_ns ?:
			is_realtime(segment->task->prio) ? SLOW_NS : VERY_SLOW_NS))
		surveyed->late_ns += ns;
}

static void on_wait(struct observer *observer, const struct wait *wait)
{
	struct surveyed *surveyed = task_data(observer, wait->task);
	const struct why *why = why_of(observer);
	u64 start_ns = wait->start_ns, end_ns = wait->end_ns;
	struct wait part;

	if (!surveyed->awake && in_context(why, &start_ns, &end_ns)) {
		surveyed->awake = true;
		surveyed->awake_since_ns = start_ns;
		if (!surveyed->wakeups++)
			surveyed->first_woken_ns = start_ns;
		surveyed->woken_wait_ns += wait->origin == WAIT_RUNNABLE ? 0 : end_ns - start_ns;
	}
	if (unlikely(waits_for_period(wait))) {
		end_job(why, surveyed, wait->task);
		surveyed->period_wait_ns += wait->end_ns - wait->start_ns;
		return;
	}
	if (wait->end_ns - wait->start_ns < min(scale_ns(why, SCALE_10_US), why_min_ns(why)) ||
	    !wait->known)
		return;
	part = *wait;
	if (filter_wait(why->parts->totals.filter, &part))
		add_wait(why, surveyed, &part);
}

static void end_awake(const struct why *why, const struct task *task, u64 end_ns)
{
	struct surveyed *surveyed = task_data(&why->parts->survey, task);
	u64 ns;

	if (!surveyed->awake || !in_context(why, &surveyed->awake_since_ns, &end_ns))
		return;
	ns = end_ns - surveyed->awake_since_ns;
	surveyed->awake = false;
	surveyed->awake_ns += ns;
	if (ns >= LONG_AWAKE_NS + surveyed->awake_throttled_ns)
		surveyed->long_awake_ns += ns;
	surveyed->awake_throttled_ns = 0;
	surveyed->longest_awake_ns = max(surveyed->longest_awake_ns, ns);
}

/* A sleep that a task ended has more to explain than one that a timer did, however long. */
int compare_naps(const struct nap *a, const struct nap *b)
{
	return compare_numbers(b->by_task, a->by_task) ?:
	       compare_numbers(b->end_ns - b->start_ns, a->end_ns - a->start_ns);
}

static void keep_nap(const struct why *why, struct nap *naps, const struct sleep *sleep)
{
	const struct filter *filter = why->parts->totals.filter;
	struct nap nap = { sleep->start_ns, sleep->end_ns, wakeup_waker(sleep->wakeup) };
	size_t i = MAX_CHAINS;

	if (nap.start_ns == nap.end_ns || !filter_cpu(filter, sleep->cpu) ||
	    !filter_time(filter, nap.end_ns))
		return;
	for (; i && compare_naps(&nap, &naps[i - 1]) < 0; i--) {
		if (i < MAX_CHAINS)
			naps[i] = naps[i - 1];
	}
	if (i < MAX_CHAINS)
		naps[i] = nap;
}

/* The leader's process is kept beside it, since the task itself is seldom in the cache. */
static void vote_for_waker(struct surveyed *surveyed, const struct task *waker)
{
	const struct process *process = waker ? waker->process : NULL;
	bool same = surveyed->waker == waker || (process && surveyed->waker_process == process);

	if (vote(&surveyed->waker_votes, same, 1))
		surveyed->waker = waker;
	if (surveyed->waker == waker)
		surveyed->waker_process = process;
}

static void on_sleep(struct observer *observer, const struct sleep *sleep)
{
	const struct task *waker = wakeup_waker(sleep->wakeup), *task = sleep->task;
	struct surveyed *surveyed = task_data(observer, task);
	u64 start_ns = sleep->start_ns, end_ns = sleep->end_ns;
	const struct why *why = why_of(observer);

	if (unlikely(task->prio < 0))
		end_job(why, surveyed, task);
	end_awake(why, task, sleep->start_ns);
	if (!in_context(why, &start_ns, &end_ns))
		return;
	if (sleep->known && state_info[sleep->state].kind == SWITCH_BLOCKED &&
	    filter_interval(why->parts->totals.filter, &start_ns, &end_ns))
		surveyed->blocked_ns += end_ns - start_ns;
	if (!sleep->known || !sleep->wakeup)
		return;
	vote_for_waker(surveyed, waker);
	if (why->options.follow_wakers)
		keep_nap(why, surveyed->naps, sleep);
	if (!waker || waker->exiting || task->prio == PRIO_UNKNOWN || task->prio == waker->prio ||
	    sleeps_for_work(observer->model, sleep))
		return;
	surveyed = task_data(observer, waker);
	surveyed->woke_prio = surveyed->woke ? min(surveyed->woke_prio, task->prio) : task->prio;
	surveyed->woke = true;
	surveyed->last_woke_ns = sleep->end_ns;
}

static void on_change(struct observer *observer, struct task *task, unsigned int changed,
		      const struct task *before)
{
	struct surveyed *surveyed = task_data(observer, task);

	note_raise(&surveyed->raised, observer->model, task, before);
}

static u64 last_ns(const struct model *model, const struct task *task)
{
	return task->status == TASK_DEAD ? task->since_ns : model->now_ns;
}

static void on_end(struct observer *observer)
{
	model_for_each_task(task, observer->model)
		end_awake(why_of(observer), task, last_ns(observer->model, task));
}

void survey_attach(struct why *why, const struct filter *filter)
{
	size_t size = sizeof(struct surveyed) +
		      (why->options.follow_wakers ? MAX_CHAINS * sizeof(struct nap) : 0);

	why->parts->survey = (struct observer){
		.segment = on_segment,
		.wait = on_wait,
		.sleep = on_sleep,
		.change = on_change,
		.end = on_end,
		.task_data_size = size,
		.cold_data_size = size - offsetof(struct surveyed, outranking_ns),
		.only_reasons = BIT(REASON_FUTEX) | BIT(REASON_LATE_TIMER),
	};
	model_observe(filter->observer.model, &why->parts->survey);
}

/* A file that is still being written can have more tasks the second time. */
static const struct task *surveyed_task(const struct why *why, const struct task *task)
{
	const struct model *model = why->parts->survey.model;

	return model_task(model, task->utid) ?: model_next_cpu(model, 0)->idle;
}

struct surveyed *surveyed_of(const struct why *why, const struct task *task)
{
	return task_data(&why->parts->survey, surveyed_task(why, task));
}

const struct task_totals *final_totals(const struct why *why, const struct task *task)
{
	return task_totals(&why->parts->totals, surveyed_task(why, task));
}

u64 life_of(const struct why *why, const struct task *task)
{
	return times_sum(&final_totals(why, task)->time);
}

bool is_cpu_bound(const struct why *why, const struct task *task)
{
	const struct surveyed *surveyed = surveyed_of(why, task);
	const struct task_totals *totals = final_totals(why, task);

	/* However long it takes over each, one that sleeps after short jobs is waited for. */
	if (totals->switches[SWITCH_SLEPT] > MIN_HABIT &&
	    totals->run_ns / totals->switches[SWITCH_SLEPT] < VERY_SLOW_NS)
		return false;
	/* One that was running when the trace began, and has done nothing else. */
	if (!surveyed->awake_ns)
		return totals->run_ns > life_of(why, task) / 2;
	return surveyed->woken_wait_ns < surveyed->awake_ns / 2 &&
	       (surveyed->long_awake_ns > surveyed->awake_ns / 2 ||
		surveyed->longest_awake_ns > max(life_of(why, task) / 10 * 9, LONG_AWAKE_NS / 2));
}

static bool is_woken_by(const struct why *why, const struct task *task, const struct task *other)
{
	const struct surveyed *surveyed = surveyed_of(why, task);

	return surveyed->waker && surveyed->waker_votes > MIN_HABIT &&
	       same_process(surveyed->waker, surveyed_task(why, other));
}

bool work_together(const struct why *why, const struct task *a, const struct task *b)
{
	return is_woken_by(why, a, b) || is_woken_by(why, b, a);
}
