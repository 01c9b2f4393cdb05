// SPDX-License-Identifier: GPL-2.0-only
/* Each finding of why, on events whose answer can be worked out by hand, and its control. */
#include <sched.h>

#include "cli/why/why.h"
#include "kselftest_harness.h"
#include "lib/explain.h"

enum { VICTIM = 10, HOG, DECOY, LOW, MEDIUM, HIGH, WORKER };
enum { ROOT = 1, SVC, BATCH };

static struct explanation explanation;
static struct script *s;

FIXTURE(why) {
};

FIXTURE_SETUP(why)
{
	static const char *const names[] = { "victim", "hog", "decoy", "low", "medium", "high" };

	s = script_new();
	at(s, 0, 0);
	running(s, TID_IDLE);
	for (u32 tid = VICTIM; tid < WORKER; tid++)
		identify(s, tid, tid, names[tid - VICTIM]);
}

FIXTURE_TEARDOWN(why)
{
	explanation_free(&explanation);
	script_free(s);
}

/* Of @tid, or with no filter for 0. */
static const struct why *ask(u32 tid)
{
	if (tid)
		array_push(&explanation.spec.tids, tid);
	return explain(&explanation, s);
}

static const struct finding *found(const struct why *why, enum finding_kind kind)
{
	array_for_each(finding, &why->findings) {
		if (finding->kind == kind)
			return finding;
	}
	return NULL;
}

static const char *first_check(const struct why *why)
{
	static char *command;

	command = why->advice.nr ? why_check_command(why->advice.items, NULL) : NULL;
	return command ?: "none";
}

/* All on CPU 0. */
static void wake(u64 time_ns, u32 tid)
{
	at(s, time_ns, 0);
	waking(s, tid, 0);
}

static void run(u64 time_ns, u32 tid, enum task_state state)
{
	at(s, time_ns, 0);
	switch_to(s, tid, state);
}

static void run_fifo(u64 time_ns, u32 tid, enum task_state state, int priority)
{
	run(time_ns, tid, state);
	array_last(&s->events)->policy = SCHED_FIFO;
	array_last(&s->events)->prio = 99 - priority;
}

static void allow(u32 tid, u64 cpus)
{
	u64 mask[] = { 0, cpus };

	memcpy(mask, &(struct event_affinity){ 1 }, sizeof(u32));
	add_event(s, EVENT_AFFINITY, tid, mask, sizeof(mask));
}

static void add_cpu(u32 tid)
{
	at(s, 0, 1);
	running(s, tid);
}

static void hog_then_decoy(void)
{
	run(1 * MS, HOG, STATE_RUNNABLE);
	wake(1 * MS, VICTIM);
	run(4 * MS, DECOY, STATE_SLEEPING);
	run(4100 * US, VICTIM, STATE_SLEEPING);
	run(5 * MS, TID_IDLE, STATE_SLEEPING);
}

TEST_F(why, blame_is_by_time_and_not_by_who_ran_last)
{
	const struct why *why;

	hog_then_decoy();
	why = ask(VICTIM);
	EXPECT_STREQ("Waiting for a CPU was 62.0% of the thread's time. "
		     "Slow waits come from sharing a CPU with hog (11).", why->verdict);
	ASSERT_EQ(2, why->all->all.blame.tasks.nr);
	EXPECT_EQ(HOG, why->all->all.blame.tasks.items[0].task->tid);
	EXPECT_EQ(3 * MS, why->all->all.blame.tasks.items[0].ns);
	EXPECT_EQ(100 * US, why->all->all.blame.tasks.items[1].ns);
	EXPECT_EQ(3100 * US, why->all->incidents.items->wait_ns);
	EXPECT_STREQ("schedmon replay --set hog:nice=19", first_check(why));
}

TEST_F(why, a_check_takes_in_all_tasks_when_the_command_did_not_start_the_culprit)
{
	s->source.info.command_tid = VICTIM;
	hog_then_decoy();
	EXPECT_STREQ("schedmon replay --comm '*' --set hog:nice=19", first_check(ask(VICTIM)));
}

TEST_F(why, threads_of_the_same_process_are_set_apart)
{
	const struct why *why;

	identify(s, HOG, VICTIM, "hog");
	hog_then_decoy();
	why = ask(VICTIM);
	EXPECT_EQ(FINDING_OWN_THREADS, why->findings.items->kind);
	EXPECT_FALSE(found(why, FINDING_NEIGHBOUR));
	EXPECT_EQ(3 * MS, why->all->cgroups.items->own_ns);
	EXPECT_EQ(3100 * US, why->all->cgroups.items->ns);
}

TEST_F(why, waits_below_min_are_counted_but_not_listed)
{
	const struct why *why;

	hog_then_decoy();
	explanation.options.min_ns = 5 * MS;
	why = ask(VICTIM);
	EXPECT_STREQ("Nothing notable: waiting for a CPU was 62.0% of the thread's time, "
		     "but in short waits. The longest wait was 3.10 ms.", why->verdict);
	EXPECT_EQ(3100 * US, why->all->all.wait_ns);
	EXPECT_EQ(0, why->all->incidents.nr);
	EXPECT_EQ(0, why->advice.nr);
}

/* The neighbour runs throughout the victim's 80 ms wait, of which 70 are throttled. */
static void quota_beside_neighbour(void)
{
	new_cgroup(s, ROOT, 0, "/");
	new_cgroup(s, SVC, ROOT, "/svc");
	new_cgroup(s, BATCH, ROOT, "/batch");
	join_cgroup(s, VICTIM, SVC);
	join_cgroup(s, HOG, BATCH);
	for (u64 ns = 0; ns < 1000 * MS; ns += 100 * MS) {
		run(ns, VICTIM, STATE_RUNNABLE);
		at(s, ns + 20 * MS, 0);
		throttle(s, SVC, VICTIM);
		switch_to(s, HOG, STATE_THROTTLED);
		at(s, ns + 90 * MS, 0);
		unthrottle(s, SVC);
	}
	run(1000 * MS, VICTIM, STATE_RUNNABLE);
}

TEST_F(why, a_quota_is_not_blamed_on_the_neighbour)
{
	const struct why *why;

	quota_beside_neighbour();
	why = ask(VICTIM);
	EXPECT_STREQ("Waiting for a CPU was 80.0% of the thread's time. "
		     "Slow waits come from the CPU quota of /svc.", why->verdict);
	EXPECT_EQ(700 * MS, why->all->all.causes.ns[CAUSE_THROTTLED]);
	EXPECT_EQ(100 * MS, why->all->all.blame.ns);
	EXPECT_STREQ("/batch", why->all->cgroups.items->cgroup->path);
	EXPECT_EQ(20000, why->all->limits.items->quota_us);
	ASSERT_EQ(1, why->advice.nr);
	EXPECT_STREQ("raise cpu.max of /svc: 10 of the 10 waits over 10 ms hit it. It would slow "
		     "hog (11). victim (10) hardly sleeps, so it will take whatever is added.",
		     why->advice.items->text);
	EXPECT_STREQ("schedmon replay --cpu-max /svc=max", first_check(why));
}

TEST_F(why, with_no_filter_the_worst_off_comes_first)
{
	quota_beside_neighbour();
	EXPECT_STREQ("Slow waits of victim (10) come from the CPU quota of /svc.",
		     ask(0)->findings.items->headline);
}

TEST_F(why, a_throttled_server_that_never_sleeps_is_not_background_work)
{
	quota_beside_neighbour();
	wake(1000 * MS, DECOY);
	run(1020 * MS, TID_IDLE, STATE_PREEMPTED);
	at(s, 1150 * MS, 0);
	switch_to(s, DECOY, STATE_RUNNABLE);
	EXPECT_EQ(VICTIM, ask(0)->subjects[0]->tasks.tasks.items->task->tid);
}

TEST_F(why, short_waits_are_nothing_notable)
{
	const struct why *why;

	for (u64 ns = 0; ns < 100 * MS; ns += MS) {
		wake(ns, VICTIM);
		run(ns + 20 * US, VICTIM, STATE_RUNNABLE);
		run(ns + 200 * US, TID_IDLE, STATE_SLEEPING);
	}
	why = ask(0);
	EXPECT_STREQ("Nothing notable: waiting for a CPU was at most 2.0% of a thread's time, so "
		     "the scheduler is not the problem. The longest wait was 20.0 us.",
		     why->verdict);
	EXPECT_EQ(2 * MS, why->all->all.causes.ns[CAUSE_IDLE_CPU]);
	EXPECT_EQ(0, why->findings.nr + why->advice.nr);
}

TEST_F(why, a_long_wait_for_an_idle_cpu_is_nobodys_fault)
{
	const struct why *why;

	wake(0, VICTIM);
	run(30 * MS, VICTIM, STATE_RUNNABLE);
	why = ask(VICTIM);
	ASSERT_EQ(1, why->findings.nr);
	EXPECT_EQ(FINDING_IDLE_CPU, why->findings.items->kind);
	EXPECT_EQ(0, why->advice.nr);
}

/* Low is preempted at 1 ms; high sleeps from 6 ms; medium runs to 26; low wakes high at 27. */
static void lock_scene(int medium_priority, int low_priority_later, enum wake_context context)
{
	run_fifo(0, LOW, STATE_RUNNABLE, 10);
	run_fifo(1 * MS, MEDIUM, STATE_PREEMPTED, medium_priority);
	run_fifo(5 * MS, HIGH, STATE_PREEMPTED, 30);
	run_fifo(6 * MS, MEDIUM, STATE_SLEEPING, medium_priority);
	run_fifo(26 * MS, LOW, STATE_SLEEPING, low_priority_later);
	wake(27 * MS, HIGH);
	array_last(&s->events)->context = context;
	run_fifo(27 * MS + 10 * US, HIGH, STATE_PREEMPTED, 30);
}

TEST_F(why, an_inversion_is_the_holders_wait_within_the_sleep)
{
	const struct why *why;

	lock_scene(20, 10, CONTEXT_TASK);
	why = ask(HIGH);
	ASSERT_EQ(1, why->inversions.nr);
	EXPECT_EQ(HIGH, why->inversions.items->waiter->tid);
	EXPECT_EQ(LOW, why->inversions.items->holder->tid);
	EXPECT_EQ(MEDIUM, why->inversions.items->preempter->tid);
	EXPECT_EQ(20 * MS, why->inversions.items->ns);
	EXPECT_STREQ("schedmon replay --set low:fifo=30", first_check(why));
}

TEST_F(why, an_inversion_outranks_the_holders_own_wait)
{
	const struct why *why;

	lock_scene(20, 10, CONTEXT_TASK);
	why = ask(0);
	EXPECT_EQ(FINDING_INVERSION, why->findings.items->kind);
	EXPECT_EQ(1, why->advice.nr);
}

TEST_F(why, a_preempter_above_the_waiter_is_no_inversion)
{
	lock_scene(40, 10, CONTEXT_TASK);
	EXPECT_EQ(0, ask(0)->inversions.nr);
}

TEST_F(why, a_holder_that_inherits_is_no_inversion)
{
	lock_scene(20, 30, CONTEXT_TASK);
	EXPECT_EQ(0, ask(0)->inversions.nr);
}

TEST_F(why, a_timer_is_not_the_task_that_it_interrupted)
{
	const struct why *why;

	lock_scene(20, 10, CONTEXT_HARDIRQ);
	explanation.options.follow_wakers = true;
	why = ask(HIGH);
	EXPECT_EQ(0, why->inversions.nr);
	EXPECT_EQ(0, why->wakers.tasks.nr);
	EXPECT_EQ(21 * MS, why->by_interrupt.ns);
	EXPECT_EQ(ORIGIN_INTERRUPT, why->chains.items->origin);
	EXPECT_EQ(0, why->chains.items->nr_links);
}

TEST_F(why, a_link_counts_only_what_is_within_the_sleep)
{
	const struct chain *chain;

	lock_scene(20, 10, CONTEXT_TASK);
	explanation.options.follow_wakers = true;
	chain = ask(HIGH)->chains.items;
	ASSERT_EQ(1, chain->nr_links);
	EXPECT_EQ(ORIGIN_AWAKE, chain->origin);
	EXPECT_EQ(1 * MS, chain->links[0].run_ns);
	EXPECT_EQ(20 * MS, causes_sum(&chain->links[0].causes));
	EXPECT_EQ(MEDIUM, chain->links[0].culprit->tid);
}

/* After a timer, each worker waits 1 ms, runs 2 ms and wakes the next. The victim is last. */
static const struct chain *relay(u32 nr_workers)
{
	u64 ns = 10 * MS;

	run(0, VICTIM, STATE_RUNNABLE);
	run(1 * MS, TID_IDLE, STATE_SLEEPING);
	for (u32 tid = WORKER; tid < WORKER + nr_workers; tid++, ns += 3 * MS) {
		wake(ns, tid);
		run(ns + MS, tid, STATE_SLEEPING);
	}
	wake(ns, VICTIM);
	explanation.options.follow_wakers = true;
	return ask(VICTIM)->chains.items;
}

TEST_F(why, a_chain_leads_back_to_the_interrupt)
{
	const struct chain *chain = relay(3);

	ASSERT_EQ(3, chain->nr_links);
	EXPECT_EQ(ORIGIN_INTERRUPT, chain->origin);
	for (u32 i = 0; i < 3; i++) {
		EXPECT_EQ(WORKER + 2 - i, chain->links[i].task->tid);
		EXPECT_EQ((16 - 3 * i) * MS, chain->links[i].start_ns);
		EXPECT_EQ(2 * MS, chain->links[i].run_ns);
		EXPECT_EQ(1 * MS, causes_sum(&chain->links[i].causes));
	}
}

TEST_F(why, a_chain_may_have_any_length)
{
	const struct chain *chain = relay(40);

	EXPECT_EQ(40, chain->nr_links);
	EXPECT_EQ(ORIGIN_INTERRUPT, chain->origin);
}

TEST_F(why, a_task_that_never_runs_again_is_starved)
{
	const struct why *why;

	run(0, VICTIM, STATE_RUNNABLE);
	run_fifo(1 * MS, HOG, STATE_PREEMPTED, 50);
	at(s, 501 * MS, 0);
	tick(s);
	why = ask(0);
	EXPECT_STREQ("victim (10) starved for 500 ms behind hog (11) at fifo 50, "
		     "and was still waiting at the end.", why->findings.items->headline);
	EXPECT_TRUE(why->all->incidents.items->open);
	ASSERT_EQ(1, why->advice.nr);
	EXPECT_STREQ("inspect", why->advice.items->action);
}

/* On CPU 0, from time 0. */
static void take_turns(u32 nr_workers, u32 nr_turns, u64 turn_ns, enum task_state state)
{
	char name[TASK_NAME_SIZE];

	for (u32 i = 0; i < nr_workers; i++) {
		snprintf(name, sizeof(name), "GC Thread#%u", i % 1000);
		identify(s, WORKER + i, WORKER, name);
		wake(0, WORKER + i);
	}
	for (u32 turn = 0; turn <= nr_turns; turn++)
		run(turn * turn_ns, WORKER + turn % nr_workers, turn ? state : STATE_RUNNABLE);
}

TEST_F(why, a_long_fair_queue_is_overload_and_not_starvation)
{
	const struct why *why;

	take_turns(50, 500, 4 * MS, STATE_PREEMPTED);
	why = ask(0);
	EXPECT_EQ(FINDING_OVERLOAD, why->findings.items->kind);
	EXPECT_EQ(50, why->findings.items->count);
	EXPECT_FALSE(found(why, FINDING_STARVATION));
	EXPECT_FALSE(found(why, FINDING_YIELD_STORM));
}

TEST_F(why, a_yield_storm_is_named_with_what_it_burns)
{
	const struct why *why;

	take_turns(16, 22000, 100 * US, STATE_YIELDED);
	why = ask(0);
	EXPECT_STREQ("A yield storm: GC Thread#* (16 threads) yielded 22,000 times, "
		     "and burnt 2.20 s of CPU time.", why->findings.items->headline);
	EXPECT_TRUE(found(why, FINDING_OVERLOAD));
}

TEST_F(why, yields_between_long_spells_of_work_are_no_storm)
{
	take_turns(2, 1000, 15 * MS, STATE_YIELDED);
	EXPECT_FALSE(found(ask(0), FINDING_YIELD_STORM));
}

TEST_F(why, a_storm_elsewhere_does_not_concern_the_chosen_task)
{
	add_cpu(VICTIM);
	take_turns(4, 1000, 100 * US, STATE_YIELDED);
	EXPECT_EQ(0, ask(VICTIM)->findings.nr);
}

/* The victim waits 10 ms behind the hog, while CPU 1 is idle for the first @idle_ns. */
static const struct why *wait_beside_cpu(u64 allowed, u64 idle_ns)
{
	allow(VICTIM, allowed);
	add_cpu(TID_IDLE);
	run(0, HOG, STATE_RUNNABLE);
	wake(0, VICTIM);
	at(s, idle_ns, 1);
	switch_to(s, DECOY, STATE_RUNNABLE);
	run(10 * MS, VICTIM, STATE_SLEEPING);
	at(s, 100 * MS, 0);
	tick(s);
	return ask(VICTIM);
}

TEST_F(why, an_allowed_cpu_was_idle)
{
	const struct why *why = wait_beside_cpu(3, 7 * MS);

	ASSERT_TRUE(found(why, FINDING_IDLE_ELSEWHERE));
	EXPECT_EQ(7 * MS, found(why, FINDING_IDLE_ELSEWHERE)->ns);
	EXPECT_FALSE(found(why, FINDING_PINNED));
}

TEST_F(why, an_idle_cpu_that_is_not_allowed_is_a_matter_of_affinity)
{
	const struct why *why = wait_beside_cpu(1, 7 * MS);

	ASSERT_TRUE(found(why, FINDING_PINNED));
	EXPECT_EQ(7 * MS, found(why, FINDING_PINNED)->ns);
	EXPECT_FALSE(found(why, FINDING_IDLE_ELSEWHERE));
	EXPECT_STREQ("--set victim:cpus=0-1", array_last(&why->advice)->check);
}

TEST_F(why, an_idle_cpu_is_seen_when_there_are_several_victims)
{
	const struct why *why;

	allow(VICTIM, 3);
	allow(DECOY, 3);
	add_cpu(TID_IDLE);
	run(0, HOG, STATE_RUNNABLE);
	wake(0, VICTIM);
	wake(0, DECOY);
	run(20 * MS, VICTIM, STATE_SLEEPING);
	run(21 * MS, DECOY, STATE_SLEEPING);
	run(22 * MS, TID_IDLE, STATE_SLEEPING);
	why = ask(0);
	ASSERT_EQ(2, why->nr_subjects);
	ASSERT_TRUE(found(why, FINDING_IDLE_ELSEWHERE));
	EXPECT_EQ(21 * MS, found(why, FINDING_IDLE_ELSEWHERE)->ns);
}

TEST_F(why, its_own_cpu_offers_no_room_while_an_interrupt_has_it)
{
	struct event_interrupt interrupt[2] = { { .ns = 10 * MS, .kind = HARDIRQ } };
	const struct why *why;

	s->source.info.has |= TRACE_HAS_INTERRUPTS;
	allow(VICTIM, 1);
	wake(0, VICTIM);
	at(s, 10 * MS, 0);
	add_event(s, EVENT_INTERRUPT, TID_UNKNOWN, interrupt, sizeof(interrupt));
	run(10 * MS, VICTIM, STATE_RUNNABLE);
	run(11 * MS, TID_IDLE, STATE_SLEEPING);
	why = ask(VICTIM);
	ASSERT_EQ(10 * MS, why->all->slow.time.ns[REASON_INTERRUPTS]);
	EXPECT_FALSE(found(why, FINDING_IDLE_ELSEWHERE));
}

TEST_F(why, a_busy_cpu_offers_no_room)
{
	EXPECT_EQ(1, wait_beside_cpu(3, 0)->findings.nr);
}

/* For a second, the victim is woken in each 20 ms, waits @wait_ns behind the hog, and runs 1 ms. */
static void behind_hog(s16 prio, s16 hog_prio, u64 wait_ns)
{
	run(0, HOG, STATE_RUNNABLE);
	array_last(&s->events)->prio = hog_prio;
	for (u64 ns = MS; ns < 1000 * MS; ns += 20 * MS) {
		wake(ns, VICTIM);
		run(ns + wait_ns, VICTIM, STATE_PREEMPTED);
		array_last(&s->events)->prio = prio;
		run(ns + wait_ns + MS, HOG, STATE_SLEEPING);
		array_last(&s->events)->prio = hog_prio;
	}
	array_for_each(event, &s->events) {
		if (event->type == EVENT_WAKING)
			event->prio = prio;
	}
}

TEST_F(why, a_task_that_waits_as_its_nice_asks_is_no_victim)
{
	const struct why *why;

	behind_hog(PRIO_NICE_0 + 19, PRIO_NICE_0, 12 * MS);
	why = ask(0);
	EXPECT_EQ(0, why->findings.nr + why->advice.nr);
	EXPECT_TRUE(strstr(why->verdict, "victim (10), at nice 19, waited for 6"));
}

TEST_F(why, a_real_time_task_is_never_told_to_move_a_less_urgent_one)
{
	const struct why *why;

	add_cpu(TID_IDLE);
	allow(VICTIM, 1);
	behind_hog(19, PRIO_NICE_0 + 19, 5 * MS);
	why = ask(0);
	ASSERT_EQ(1, why->findings.nr);
	EXPECT_STREQ("unpreemptible", finding_key(why->findings.items));
	ASSERT_EQ(1, why->advice.nr);
	EXPECT_STREQ("inspect", why->advice.items->action);
}

TEST_F(why, the_priority_that_counts_is_the_one_held_during_the_wait)
{
	s->source.info.has &= ~TRACE_HAS_INTERRUPTS;
	behind_hog(19, PRIO_NICE_0, 5 * MS);
	run(1001 * MS, VICTIM, STATE_PREEMPTED);
	EXPECT_EQ(FINDING_HELD_BACK, ask(VICTIM)->findings.items->kind);
}

TEST_F(why, many_short_waits_are_not_an_all_clear)
{
	take_turns(8, 10000, 50 * US, STATE_PREEMPTED);
	EXPECT_STREQ("Waiting for a CPU was 87.5% of the threads' time. The many short waits of GC "
		     "Thread#* (8 threads) come from more runnable threads than CPUs: about 8 on "
		     "1.",
		     ask(0)->verdict);
}

TEST_F(why, a_wait_across_a_loss_is_only_counted)
{
	const struct why *why;

	run(0, HOG, STATE_RUNNABLE);
	wake(1 * MS, VICTIM);
	lose_events(s, 5, 0);
	run(900 * MS, VICTIM, STATE_SLEEPING);
	why = ask(VICTIM);
	EXPECT_STREQ("The trace does not show how long any of the waits lasted. At least 5 events "
		     "were lost, against 9 kept, so waits are missing.", why->verdict);
	EXPECT_EQ(1, why->all->unknown_waits);
	EXPECT_EQ(0, why->all->all.wait_ns);
}

TEST_HARNESS_MAIN
