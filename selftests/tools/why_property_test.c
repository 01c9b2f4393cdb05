// SPDX-License-Identifier: GPL-2.0-only
/* On random schedules, why's sums are exact, and equal those of a witness that forgets nothing. */
#include "kselftest_harness.h"
#include "lib/explain.h"
#include "lib/simulator.h"

struct blamed {
	struct slice part;
	s16 waiter_prio;
};

struct witnessed {
	u64 blame_ns;
	u64 inverted_ns;
	ARRAY(struct blamed) ahead;	/* of it, in all its waits */
};

struct witness {
	struct observer observer;
	const struct explanation *explanation;
	const struct task *waiter;
	u64 wait_ns;
};

static void note_part(void *context, const struct slice *part)
{
	struct witness *witness = context;
	struct witnessed *waiter = task_data(&witness->observer, witness->waiter);
	struct witnessed *runner = task_data(&witness->observer, part->task);

	array_push(&waiter->ahead, { *part, witness->waiter->prio });
	if (filter_task(&witness->explanation->filters[1], witness->waiter))
		runner->blame_ns += part->end_ns - part->start_ns;
}

static void on_wait(struct observer *observer, const struct wait *wait)
{
	struct witness *witness = container_of(observer, struct witness, observer);
	const struct filter *filter = &witness->explanation->filters[1];
	struct wait part = *wait;

	if (!wait->known || !filter_wait(filter, &part))
		return;
	witness->waiter = wait->task;
	witness->wait_ns += filter_task(filter, wait->task) ? part.end_ns - part.start_ns : 0;
	wait_blame(observer->model, &part, note_part, witness);
}

/* The definition of an inversion, word for word. */
static void on_sleep(struct observer *observer, const struct sleep *sleep)
{
	struct witnessed *waiter = task_data(observer, sleep->task), *holder;

	if (!sleep->known || !wakeup_waker(sleep->wakeup) || sleep->task->prio == PRIO_UNKNOWN)
		return;
	holder = task_data(observer, wakeup_waker(sleep->wakeup));
	for (size_t i = holder->ahead.nr; i--;) {
		const struct slice *part = &holder->ahead.items[i].part;

		if (part->end_ns <= sleep->start_ns)
			break;
		if (sleep->task->prio < part->prio &&
		    part->prio < holder->ahead.items[i].waiter_prio)
			waiter->inverted_ns += part->end_ns - max(part->start_ns, sleep->start_ns);
	}
}

static void on_release(struct observer *observer, struct task *task)
{
	array_free(&((struct witnessed *)task_data(observer, task))->ahead);
}

static bool is_ranked(const struct shares *shares, u64 total_ns)
{
	u64 tasks_ns = 0, pools_ns = 0;

	array_for_each(share, &shares->tasks) {
		if (share != shares->tasks.items && share[-1].ns < share->ns)
			return false;
		tasks_ns += share->ns;
	}
	array_for_each(pool, &shares->pools)
		pools_ns += pool->ns;
	return tasks_ns == total_ns && pools_ns == total_ns && shares->ns == total_ns;
}

static bool is_exact(const struct causes *causes, const struct shares *blame, u64 wait_ns)
{
	for (int cause = 0; cause < NR_CAUSES; cause++) {
		if (causes->ns[cause] > wait_ns)
			return false;
	}
	return causes_sum(causes) == wait_ns && is_ranked(blame, causes->ns[CAUSE_CONTENDED]);
}

static void check_account(struct __test_metadata *_metadata, const struct account *account)
{
	u64 limits_ns = 0, cgroups_ns = 0;

	ASSERT_TRUE(is_exact(&account->all.causes, &account->all.blame, account->waits.sum));
	ASSERT_TRUE(is_exact(&account->slow.causes, &account->slow.blame, account->slow.wait_ns));
	ASSERT_EQ(account->waits.count, account->all.waits);
	array_for_each(limit, &account->limits)
		limits_ns += limit->ns;
	ASSERT_EQ(account->all.causes.ns[CAUSE_THROTTLED], limits_ns);
	array_for_each(share, &account->cgroups)
		cgroups_ns += share->ns;
	ASSERT_EQ(account->all.blame.ns, cgroups_ns);
	array_for_each(incident, &account->incidents) {
		ASSERT_TRUE(is_exact(&incident->causes, &incident->blame, incident->wait_ns));
		ASSERT_LE(incident->wait_ns, incident == account->incidents.items ? U64_MAX :
									  incident[-1].wait_ns);
	}
	if (account->incidents.nr)
		ASSERT_EQ(account->waits.max, account->incidents.items->wait_ns);
}

static struct script *schedule(u64 seed, size_t nr_events)
{
	struct script *s = simulate(&(struct simulation){
		.seed = seed, .nr_cpus = 1 + seed % 4, .nr_tasks = 3 + seed % 23, .lives = seed & 1,
		.quotas = seed & 2, .early_wakeups = seed & 4, .losses = seed % 5 == 0,
	}, nr_events);

	array_for_each(event, &s->events) {
		if (event->type == EVENT_SWITCH)
			event->prio = 110 + event->tid % 7;
	}
	return s;
}

static void choose_place(struct filter_spec *spec, const struct script *s, u64 seed)
{
	u64 length_ns = array_last(&s->events)->time_ns - s->events.items->time_ns;

	spec->from = (struct filter_time){ seed % 3 == 1, false, length_ns / 4 };
	spec->to = (struct filter_time){ seed % 3 == 1, false, length_ns / 2 };
	spec->by_cpu = seed % 7 == 1;
	cpulist_add(&spec->cpus, 0);
}

TEST(causes_and_blame_sum_exactly_for_whoever_is_picked)
{
	for (u64 seed = 1; seed <= 40; seed++) {
		struct explanation explanation = { .options = { seed % 2 * 5 * US, 0, true } };
		struct script *s = schedule(seed, 10000);
		const struct why *why;
		u64 wait_ns = 0;

		choose_place(&explanation.spec, s, seed);
		why = explain(&explanation, s);
		check_account(_metadata, why->all);
		for (size_t i = 0; i < why->nr_subjects; i++) {
			check_account(_metadata, why->subjects[i]);
			wait_ns += why->subjects[i]->all.wait_ns;
		}
		ASSERT_EQ(why->all->all.wait_ns, wait_ns);
		array_for_each(chain, &why->chains) {
			for (u32 i = 0; i < chain->nr_links; i++) {
				const struct link *link = &chain->links[i];

				ASSERT_EQ(i ? link[-1].start_ns : chain->end_ns, link->end_ns);
				ASSERT_GE(link->end_ns - link->start_ns,
					  link->run_ns + causes_sum(&link->causes));
			}
		}
		explanation_free(&explanation);
		script_free(s);
	}
}

/* Returns the time that the witness found in inversions. */
static u64 compare(struct __test_metadata *_metadata, const struct script *s, u32 tid, u64 seed)
{
	struct explanation explanation = { .options.min_ns = 1 };
	struct witness witness = {
		.observer = { .wait = on_wait, .sleep = on_sleep, .release = on_release,
			      .task_data_size = sizeof(struct witnessed), .needs_history = true },
		.explanation = &explanation,
	};
	u64 expected_ns = 0, inverted_ns = 0;
	const struct why *why;

	explanation.witness = &witness.observer;
	array_push(&explanation.spec.tids, tid);
	choose_place(&explanation.spec, s, seed);
	why = explain(&explanation, s);

	check_account(_metadata, why->all);
	EXPECT_EQ(witness.wait_ns, why->all->all.wait_ns);
	array_for_each(share, &why->all->all.blame.tasks)
		EXPECT_EQ(((struct witnessed *)task_data(&witness.observer, share->task))->blame_ns,
			  share->ns);
	array_for_each(share, &why->all->tasks.tasks)
		expected_ns += ((struct witnessed *)task_data(&witness.observer,
							      share->task))->inverted_ns;
	array_for_each(finding, &why->findings)
		inverted_ns += finding->kind == FINDING_INVERSION ? finding->ns : 0;
	/* With lives, a tid has more names than there are findings. */
	if (!(seed & 1) && !why->filter->by_place)
		EXPECT_EQ(expected_ns, inverted_ns) TH_LOG("seed %llu", seed);
	explanation_free(&explanation);
	return inverted_ns;
}

static u32 most_urgent_tid(const struct script *s)
{
	const struct event *best = NULL;

	array_for_each(event, &s->events) {
		if (event->type == EVENT_SWITCH && event->tid &&
		    (!best || event->prio < best->prio))
			best = event;
	}
	return best->tid;
}

TEST(blame_and_inversions_equal_those_of_a_witness)
{
	u64 inverted_ns = 0;

	for (u64 seed = 1; seed <= 24; seed++) {
		struct script *s = schedule(seed, 30000);

		inverted_ns += compare(_metadata, s, most_urgent_tid(s), seed);
		script_free(s);
	}
	EXPECT_GT(inverted_ns, 0);
}

/* Long enough for the model to sum its history, and for the holder's log to be shortened. */
TEST(a_wait_of_very_many_slices_is_still_exact)
{
	enum { WAITER = 1, HOLDER, FIRST, TURNS = 4 * HISTORY_EXACT_SLICES };
	struct explanation explanation = {};
	struct script *s = script_new();
	const struct why *why;

	at(s, 0, 0);
	switch_to(s, WAITER, STATE_RUNNABLE)->prio = 10;
	switch_to(s, HOLDER, STATE_SLEEPING);
	for (u32 turn = 0; turn < TURNS; turn++) {
		at(s, turn * US, 0);
		switch_to(s, FIRST + turn % 2, STATE_PREEMPTED)->prio = 50;
	}
	at(s, TURNS * US, 0);
	switch_to(s, HOLDER, STATE_PREEMPTED);
	waking(s, WAITER, 0);

	array_push(&explanation.spec.tids, WAITER);
	array_push(&explanation.spec.tids, HOLDER);
	why = explain(&explanation, s);
	check_account(_metadata, why->all);
	ASSERT_EQ(2, why->inversions.nr);
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(TURNS / 2 * US, why->all->all.blame.tasks.items[i].ns);
		EXPECT_EQ(TURNS / 2 * US, why->inversions.items[i].ns);
	}
	explanation_free(&explanation);
	script_free(s);
}

TEST_HARNESS_MAIN
