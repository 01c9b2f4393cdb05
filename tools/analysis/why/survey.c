// SPDX-License-Identifier: GPL-2.0-only
/* The first reading: who suffered, and from what length a wait is slow for them. */
#include "analysis/why/parts.h"

/* Short slow waits are notable from these parts of the runnable time, and of the whole trace. */
#define RUNNABLE_PARTS	10
#define DURATION_PARTS	100
/* How much less the waits of background work count. */
#define BACKGROUND_DISCOUNT	8
/* No subject has suffered this many times less than the first. */
#define SUBJECT_RANGE	50

struct suffering {
	u64 runnable_ns, slow_ns, very_slow_ns;
	u64 score;
	u32 party;
};

static struct why *why_of(struct observer *observer)
{
	return container_of(observer, struct why_parts, survey)->why;
}

static void on_wait(struct observer *observer, const struct wait *wait)
{
	struct surveyed *surveyed = task_data(observer, wait->task);
	const struct why *why = why_of(observer);
	struct wait part;
	u64 ns;

	if (wait->end_ns - wait->start_ns < why_min_ns(why) || !wait->known)
		return;
	part = *wait;
	if (!filter_wait(why->parts->totals.filter, &part))
		return;
	ns = part.end_ns - part.start_ns;
	if (ns >= why_min_ns(why))
		surveyed->slow_ns += ns;
	if (ns >= max(why_min_ns(why), VERY_SLOW_NS))
		surveyed->very_slow_ns += ns;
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

static void on_sleep(struct observer *observer, const struct sleep *sleep)
{
	const struct task *waker = wakeup_waker(sleep->wakeup), *task = sleep->task;
	const struct why *why = why_of(observer);
	struct surveyed *surveyed;

	if (!sleep->known || !sleep->wakeup)
		return;
	if (why->options.follow_wakers) {
		surveyed = task_data(observer, task);
		keep_nap(why, surveyed->naps, sleep);
	}
	if (!waker || waker->exiting || task->prio == PRIO_UNKNOWN || task->prio == waker->prio ||
	    sleeps_for_work(observer->model, sleep))
		return;
	surveyed = task_data(observer, waker);
	surveyed->woke_prio = surveyed->woke ? min(surveyed->woke_prio, task->prio) : task->prio;
	surveyed->woke = true;
	surveyed->last_woke_ns = sleep->end_ns;
}

void survey_attach(struct why *why, const struct filter *filter)
{
	size_t nr_naps = why->options.follow_wakers ? MAX_CHAINS : 0;

	why->parts->survey = (struct observer){
		.wait = on_wait,
		.sleep = on_sleep,
		.task_data_size = sizeof(struct surveyed) + nr_naps * sizeof(struct nap),
	};
	model_observe(filter->observer.model, &why->parts->survey);
}

static struct surveyed *surveyed_of(const struct why *why, const struct task *task)
{
	return task_data(&why->parts->survey, task);
}

/*
 * Nobody is waiting for its answer: it has asked to come last, or it hardly ever sleeps. But nor
 * does a server that its quota keeps from catching up.
 */
static bool is_background(const struct why *why, const struct task *task)
{
	const struct task_totals *totals = task_totals(&why->parts->totals, task);
	u64 sleeps = totals->reasons[REASON_SLEPT] + totals->reasons[REASON_BLOCKED];

	return task->prio > PRIO_NICE_0 || is_kernel_thread(why->parts->survey.model, task) ||
	       (totals->run_ns / (sleeps + 1) > 10 * VERY_SLOW_NS &&
		totals->throttled_ns <= totals->waits.sum / 2);
}

static void add_suffering(const struct why *why, struct suffering *sum, const struct task *task)
{
	const struct task_totals *totals = task_totals(&why->parts->totals, task);
	const struct surveyed *surveyed = surveyed_of(why, task);
	u64 score = surveyed->slow_ns / (is_background(why, task) ? BACKGROUND_DISCOUNT : 1);

	sum->runnable_ns += totals->run_ns + totals->waits.sum;
	sum->slow_ns += surveyed->slow_ns;
	sum->very_slow_ns += surveyed->very_slow_ns;
	sum->score = max(sum->score, score);
}

/* Any machine has a task that once waited a few milliseconds: that matters if the user asks. */
static bool is_notable(const struct why *why, const struct suffering *suffering)
{
	const struct filter *filter = why->parts->totals.filter;
	u64 duration_ns = filter_length_ns(filter);

	if (!suffering->slow_ns)
		return false;
	if (why->options.min_ns || suffering->very_slow_ns)
		return true;
	return suffering->slow_ns >= suffering->runnable_ns / RUNNABLE_PARTS &&
	       (filter->by_task || suffering->slow_ns >= duration_ns / DURATION_PARTS);
}

static struct account *new_account(const struct why *why, size_t from, size_t to)
{
	struct account *account = xzalloc(sizeof(*account));
	struct suffering sum = {};

	model_for_each_task(task, why->parts->survey.model) {
		size_t subject = surveyed_of(why, task)->subject;

		if (subject >= from && subject <= to)
			add_suffering(why, &sum, task);
	}
	account->notable = why->picked || (why->filter->by_task && is_notable(why, &sum));
	account->slow_ns = why_min_ns(why);
	if (!why->options.min_ns && sum.very_slow_ns > sum.slow_ns / 2)
		account->slow_ns = VERY_SLOW_NS;
	return account;
}

static int compare_suffering(const void *left, const void *right)
{
	const struct suffering *a = left, *b = right;

	return compare_numbers(b->score, a->score) ?: compare_numbers(a->party, b->party);
}

/* Kernel threads wait behind every real-time task, and mostly nobody minds. */
static bool may_be_picked(const struct why *why, const struct task *task)
{
	const struct model *model = why->parts->survey.model;
	const struct totals *totals = &why->parts->totals;

	return totals_lists(totals, task) && !is_recorder(model->info, task) &&
	       (!is_kernel_thread(model, task) ||
		task_totals(totals, task)->waits.max >= STARVED_NS);
}

static void pick_parties(struct why *why)
{
	const struct model *model = why->parts->survey.model;
	ARRAY(struct suffering) parties = {};
	struct shares candidates = {};
	u64 least_score = 0;

	model_for_each_task(task, model) {
		if (may_be_picked(why, task))
			array_push(&candidates.tasks, { task });
	}
	shares_rank(&candidates);
	for (u32 i = 0; i < candidates.parties.nr; i++)
		array_push(&parties, { .party = i });
	array_for_each(share, &candidates.tasks)
		add_suffering(why, &parties.items[share->party], share->task);
	array_sort(&parties, compare_suffering);

	array_for_each(party, &parties) {
		if (why->nr_subjects == WHY_MAX_SUBJECTS || party->score < least_score)
			break;
		if (!is_notable(why, party))
			continue;
		array_for_each(share, &candidates.tasks) {
			if (share->party == party->party)
				surveyed_of(why, share->task)->subject = why->nr_subjects;
		}
		if (!why->nr_subjects++)
			least_score = party->score / SUBJECT_RANGE;
	}
	why->picked = why->nr_subjects;
	array_free(&parties);
	shares_free(&candidates);
}

void pick_subjects(struct why *why)
{
	const struct model *model = why->parts->survey.model;

	model_for_each_task(task, model)
		surveyed_of(why, task)->subject = NO_SUBJECT;
	if (!why->filter->by_task)
		pick_parties(why);
	if (!why->picked) {
		why->nr_subjects = 1;
		model_for_each_task(task, model) {
			if (totals_lists(&why->parts->totals, task))
				surveyed_of(why, task)->subject = 0;
		}
	}
	for (size_t i = 0; i < why->nr_subjects; i++)
		why->subjects[i] = new_account(why, i, i);
	why->all = why->nr_subjects > 1 ? new_account(why, 0, NO_SUBJECT - 1) : why->subjects[0];
}
