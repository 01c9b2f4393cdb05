// SPDX-License-Identifier: GPL-2.0-only
#include <sched.h>

#include "kselftest_harness.h"
#include "lib/capture.h"
#include "lib/random.h"
#include "lib/simulator.h"
#include "replay/plan.h"

enum { A = 100, B, C };

#define fixture_data FIXTURE_DATA(plan)

FIXTURE(plan) {
	struct script *s;
	struct filter_spec spec;
	struct changes changes;
	struct cpulist cpus;

	struct model *model;
	struct filter filter;
	struct activities activities;
	struct plan plan;
	struct caveats caveats;
	char text[4096];
};

static void begin(fixture_data *self, struct script *s)
{
	memset(self, 0, sizeof(*self));
	self->s = s;
	self->cpus.words[0] = 0x3;
}

static void end(fixture_data *self)
{
	plan_free(&self->plan);
	model_free(self->model);
	activities_free(&self->activities);
	caveats_free(&self->caveats);
	changes_free(&self->changes);
	script_free(self->s);
}

FIXTURE_SETUP(plan)
{
	begin(self, script_new());
	identify(self->s, A, A, "a");
	identify(self->s, B, B, "b");
	running(self->s, TID_IDLE);
}

FIXTURE_TEARDOWN(plan)
{
	end(self);
}

static void read_trace(fixture_data *self)
{
	self->model = model_new(&self->s->source.info);
	filter_attach(&self->filter, &self->spec, self->model, NULL);
	activities_attach(&self->activities, &self->filter);
	model_read(self->model, &self->s->source);
	model_finish(self->model);
}

static int build(fixture_data *self)
{
	if (!self->model)
		read_trace(self);
	plan_free(&self->plan);
	return plan_build(&self->plan, &self->activities, &self->changes, &self->cpus,
			  &self->caveats);
}

/* As "until 0, 2 wake 1, 3 end": each step after the work so far, and all in milliseconds. */
static const char *steps_of(fixture_data *self, size_t index)
{
	static const char *const names[] = {
		"spawn", "wake", "await", "until", "for", "yield", "set", "lock", "unlock",
	};
	FILE *file = fmemopen(self->text, sizeof(self->text), "w");
	const struct plan_thread *thread = &self->plan.threads.items[index];

	array_for_each(step, &thread->steps) {
		u64 values[NR_STEP_TYPES] = {
			step->thread, step->thread, step->thread, step->time_ns / MS,
			step->length_ns / MS, 0, step->setting.level,
		};

		fprintf(file, "%llu %s %llu, ", step->at.work_ns / MS, names[step->type],
			values[step->type]);
	}
	fprintf(file, "%llu %s", thread->work_ns / MS, thread->exits ? "exit" : "end");
	fclose(file);
	return self->text;
}

/* A timer wakes @tid at @wake_ms, on an idle CPU. It runs from @start_ms, and sleeps at @end_ms. */
static void burst(struct script *s, u32 tid, u64 wake_ms, u64 start_ms, u64 end_ms)
{
	at(s, wake_ms * MS, s->cpu);
	waking(s, tid, s->cpu);
	at(s, start_ms * MS, s->cpu);
	switch_to(s, tid, STATE_RUNNABLE);
	at(s, end_ms * MS, s->cpu);
	switch_to(s, TID_IDLE, STATE_SLEEPING);
}

/* A wakes B after 2 ms of work, B preempts it for 5 ms, and A does 1 ms more. */
static void handoff(struct script *s, enum wake_context context)
{
	waking(s, A, 0);
	switch_to(s, A, STATE_RUNNABLE);
	at(s, 2 * MS, 0);
	waking(s, B, 0)->context = context;
	switch_to(s, B, STATE_PREEMPTED);
	at(s, 7 * MS, 0);
	switch_to(s, A, STATE_SLEEPING);
	at(s, 8 * MS, 0);
	switch_to(s, TID_IDLE, STATE_DEAD);
}

TEST_F(plan, a_wakeup_is_a_dependency_and_time_preempted_is_not_work)
{
	handoff(self->s, CONTEXT_TASK);
	ASSERT_EQ(0, build(self));
	ASSERT_EQ(2, self->plan.threads.nr);
	EXPECT_STREQ("0 until 0, 2 wake 1, 3 exit", steps_of(self, 0));
	EXPECT_STREQ("0 await 0, 5 end", steps_of(self, 1));
	EXPECT_EQ(8 * MS, self->plan.wall_ns);
}

static bool goes_second(fixture_data *self, size_t index)
{
	array_for_each(step, &self->plan.threads.items[index].steps) {
		if (step->keeps_turn)
			return true;
	}
	return false;
}

TEST_F(plan, a_waker_that_was_preempted_goes_second_unless_a_what_if_favours_it)
{
	handoff(self->s, CONTEXT_TASK);
	ASSERT_EQ(0, build(self));
	EXPECT_TRUE(goes_second(self, 0));
	EXPECT_FALSE(goes_second(self, 1));

	ASSERT_EQ(0, changes_add_task(&self->changes, "--set", "a:nice=-5"));
	ASSERT_EQ(0, build(self));
	EXPECT_FALSE(goes_second(self, 0));
	EXPECT_FALSE(goes_second(self, 1));
}

TEST_F(plan, a_woken_thread_that_waited_for_its_waker_goes_second)
{
	waking(self->s, A, 0);
	switch_to(self->s, A, STATE_RUNNABLE);
	at(self->s, 2 * MS, 0);
	waking(self->s, B, 0)->context = CONTEXT_TASK;
	at(self->s, 3 * MS, 0);
	switch_to(self->s, B, STATE_SLEEPING);
	at(self->s, 8 * MS, 0);
	switch_to(self->s, TID_IDLE, STATE_SLEEPING);
	ASSERT_EQ(0, build(self));
	EXPECT_FALSE(goes_second(self, 0));
	EXPECT_TRUE(goes_second(self, 1));
}

TEST_F(plan, an_interrupted_task_is_not_the_waker)
{
	handoff(self->s, CONTEXT_HARDIRQ);
	ASSERT_EQ(0, build(self));
	EXPECT_STREQ("0 until 0, 3 exit", steps_of(self, 0));
	EXPECT_STREQ("0 until 2, 5 end", steps_of(self, 1));
}

TEST_F(plan, a_softirq_that_is_never_answered_is_a_device)
{
	handoff(self->s, CONTEXT_SOFTIRQ);
	ASSERT_EQ(0, build(self));
	EXPECT_STREQ("0 until 2, 5 end", steps_of(self, 1));
}

TEST_F(plan, softirqs_that_go_both_ways_are_a_local_conversation)
{
	waking(self->s, A, 0);
	switch_to(self->s, A, STATE_RUNNABLE);
	for (int turn = 1; turn <= 2; turn++) {
		at(self->s, turn * MS, 0);
		waking(self->s, turn % 2 ? B : A, 0)->context = CONTEXT_SOFTIRQ;
		switch_to(self->s, turn % 2 ? B : A, STATE_SLEEPING);
	}
	ASSERT_EQ(0, build(self));
	EXPECT_STREQ("0 until 0, 1 await 1, 1 end", steps_of(self, 0));
	/* Only the answer shows that it is one. */
	EXPECT_STREQ("0 until 1, 1 wake 0, 1 end", steps_of(self, 1));
}

TEST_F(plan, a_removed_waker_becomes_the_clock)
{
	handoff(self->s, CONTEXT_TASK);
	array_push(&self->changes.without, "a");
	ASSERT_EQ(0, build(self));
	ASSERT_EQ(1, self->plan.threads.nr);
	EXPECT_STREQ("0 until 2, 5 end", steps_of(self, 0));
}

TEST_F(plan, the_command_and_its_descendants_are_chosen)
{
	struct script *s = self->s;

	s->source.info.command_tid = A;
	burst(s, B, 0, 0, 1);
	waking(s, A, 0);
	switch_to(s, A, STATE_RUNNABLE);
	at(s, 3 * MS, 0);
	forks(s, C, C, "c");
	waking(s, C, 0)->type = EVENT_WAKEUP_NEW;
	switch_to(s, C, STATE_YIELDED);
	at(s, 4 * MS, 0);
	switch_to(s, A, STATE_DEAD);
	ASSERT_EQ(0, build(self));
	ASSERT_EQ(2, self->plan.threads.nr);
	EXPECT_STREQ("0 until 0, 2 spawn 1, 2 yield 0, 2 end", steps_of(self, 0));
	EXPECT_STREQ("1 exit", steps_of(self, 1));
}

TEST_F(plan, a_period_is_kept_whatever_the_waits)
{
	for (u64 i = 0; i < 5; i++)
		burst(self->s, A, 10 * i, 10 * i + i % 3, 10 * i + i % 3 + 1);
	ASSERT_EQ(0, build(self));
	EXPECT_STREQ("0 until 0, 1 until 10, 2 until 20, 3 until 30, 4 until 40, 5 end",
		     steps_of(self, 0));
	EXPECT_EQ(10 * MS, self->plan.threads.items[0].period_ns);
}

TEST_F(plan, a_sleep_for_a_time_stays_one)
{
	for (u64 i = 0, now = 0; i < 5; now += i % 3 + 1 + 9, i++)
		burst(self->s, A, now, now + i % 3, now + i % 3 + 1);
	ASSERT_EQ(0, build(self));
	EXPECT_STREQ("0 until 0, 1 for 9, 2 for 9, 3 for 9, 4 for 9, 5 end", steps_of(self, 0));
}

TEST_F(plan, periods_that_a_late_task_ran_together_are_parted)
{
	for (u64 i = 0; i < 4; i++)
		burst(self->s, A, 10 * i, 10 * i, 10 * i + 1);
	burst(self->s, A, 40, 62, 65);
	burst(self->s, A, 70, 70, 71);
	ASSERT_EQ(0, build(self));
	EXPECT_STREQ("0 until 0, 1 until 10, 2 until 20, 3 until 30, 4 until 40, 5 until 50, "
		     "6 until 60, 7 until 70, 8 end", steps_of(self, 0));
}

TEST_F(plan, a_timer_that_was_overdue_gets_its_own_time_back)
{
	for (u64 i = 0; i < 4; i++)
		burst(self->s, A, 10 * i, 10 * i, 10 * i + 1);
	burst(self->s, A, 40, 55, 56);
	burst(self->s, A, 56, 56, 57);
	burst(self->s, A, 60, 60, 61);
	ASSERT_EQ(0, build(self));
	EXPECT_NE(NULL, strstr(steps_of(self, 0), "4 until 40, 5 until 50, 6 until 60, 7 end"));
}

TEST_F(plan, a_priority_is_raised_before_its_slice_and_lowered_after)
{
	struct script *s = self->s;
	static const s16 prios[] = { 120, 115, 125 };

	for (u64 i = 0; i < ARRAY_SIZE(prios); i++) {
		at(s, 10 * i * MS, 0);
		waking(s, A, 0)->prio = prios[i];
		switch_to(s, A, STATE_RUNNABLE)->prio = prios[i];
		at(s, (10 * i + 2) * MS, 0);
		switch_to(s, TID_IDLE, STATE_SLEEPING);
	}
	ASSERT_EQ(0, build(self));
	EXPECT_EQ(0, self->plan.threads.items[0].first.level);
	EXPECT_EQ(-5, self->plan.threads.items[0].steps.items[1].setting.level);
	EXPECT_EQ(0, self->plan.threads.items[0].steps.items[1].at.work_ns);
	EXPECT_NE(NULL, strstr(steps_of(self, 0), "2 for 8, 4 set 5, 4 for 8, 6 end"));
}

static void pin(struct script *s, u32 tid, u32 cpu)
{
	struct event *event = add_event(s, EVENT_AFFINITY, tid, NULL, 0);
	struct event_affinity *mask = xzalloc(sizeof(*mask) + sizeof(struct cpulist));

	mask->nr_words = cpu / 64 + 1;
	mask->words[cpu / 64] = 1ULL << cpu % 64;
	event->affinity = mask;
}

static u64 cpus_of(fixture_data *self, size_t index)
{
	return self->plan.cpu_sets.items[self->plan.threads.items[index].first.cpus].words[0];
}

TEST_F(plan, cpus_that_are_not_here_get_stand_ins)
{
	static const u16 cpus[] = { 70, 500, 8191 };

	for (u32 i = 0; i < ARRAY_SIZE(cpus); i++) {
		at(self->s, i * MS, cpus[i]);
		running(self->s, TID_IDLE);
		pin(self->s, A + i, cpus[i]);
		burst(self->s, A + i, i, i, i + 1);
	}
	ASSERT_EQ(0, build(self));
	EXPECT_EQ(0x121, cpus_of(self, 0) << 8 | cpus_of(self, 1) << 4 | cpus_of(self, 2));
	ASSERT_EQ(1, self->caveats.list.nr);
	EXPECT_STREQ("fewer CPUs: the tasks had 3, and share 2 here", self->caveats.list.items[0]);

	self->changes.nr_cpus = 1;
	ASSERT_EQ(0, build(self));
	EXPECT_EQ(1, cpus_of(self, 0) | cpus_of(self, 1) | cpus_of(self, 2));
}

TEST_F(plan, only_cgroups_that_schedule_become_groups)
{
	((struct event_cgroup *)new_cgroup(self->s, 2, 1, "/svc")->detail)->weight = 300;
	new_cgroup(self->s, 3, 2, "/svc/web");
	join_cgroup(self->s, A, 3);
	handoff(self->s, CONTEXT_TASK);
	ASSERT_EQ(0, build(self));
	ASSERT_EQ(2, self->plan.groups.nr);
	EXPECT_EQ(300,
		  self->plan.groups.items[self->plan.threads.items[0].first.group].limits.weight);
	EXPECT_TRUE(self->plan.needs_groups);

	ASSERT_EQ(0, changes_add_group(&self->changes, CHANGE_QUOTA, "svc/web/=20ms/100000"));
	ASSERT_EQ(0, build(self));
	ASSERT_EQ(2, self->plan.threads.items[0].first.group);
	EXPECT_EQ(1, self->plan.groups.items[2].parent);
	EXPECT_EQ(20000, self->plan.groups.items[2].limits.quota_us);
}

static void set_quota(struct script *s, u64 quota_us, u64 burst_us)
{
	struct event_cgroup *cgroup = (void *)new_cgroup(s, 2, 1, "/svc")->detail;

	cgroup->weight = 100;
	cgroup->quota_us = quota_us;
	cgroup->period_us = 100000;
	cgroup->burst_us = burst_us;
	cgroup->complete = true;
}

TEST_F(plan, a_limit_changes_when_it_did_unless_a_what_if_sets_it)
{
	set_quota(self->s, 10000, 5000);
	join_cgroup(self->s, A, 2);
	burst(self->s, A, 0, 0, 7);
	set_quota(self->s, 80000, 5000);
	burst(self->s, A, 10, 10, 11);
	ASSERT_EQ(0, build(self));
	EXPECT_EQ(10000, self->plan.groups.items[1].limits.quota_us);
	EXPECT_EQ(5000, self->plan.groups.items[1].limits.burst_us);
	ASSERT_EQ(1, self->plan.group_steps.nr);
	EXPECT_EQ(7 * MS, self->plan.group_steps.items[0].time_ns);
	EXPECT_EQ(80000, self->plan.group_steps.items[0].to.quota_us);

	ASSERT_EQ(0, changes_add_group(&self->changes, CHANGE_QUOTA, "/s*=2ms/100ms"));
	ASSERT_EQ(0, build(self));
	EXPECT_EQ(0, self->plan.group_steps.nr);
	EXPECT_EQ(0, self->plan.groups.items[0].limits.quota_us);
	EXPECT_EQ(2000, self->plan.groups.items[1].limits.burst_us);
}

static enum work_kind work_of(fixture_data *self, size_t index)
{
	return self->plan.threads.items[index].loop.kind;
}

/* A never sleeps. B preempts it for 1 ms in each 10. */
TEST_F(plan, a_hog_grows_and_a_periodic_thread_does_not)
{
	struct script *s = self->s;

	waking(s, A, 0);
	switch_to(s, A, STATE_RUNNABLE);
	for (u64 i = 0; i < 20; i++) {
		at(s, (10 * i + 1) * MS, 0);
		waking(s, B, 0)->context = CONTEXT_HARDIRQ;
		switch_to(s, B, STATE_PREEMPTED);
		at(s, (10 * i + 2 + i % 2) * MS, 0);
		switch_to(s, A, STATE_SLEEPING);
	}
	self->changes.work_grows = true;
	ASSERT_EQ(0, build(self));
	EXPECT_EQ(WORK_BUSY, work_of(self, 0));
	EXPECT_EQ(193 * MS, self->plan.threads.items[0].loop.stop_ns);
	EXPECT_EQ(WORK_FIXED, work_of(self, 1));

	ASSERT_EQ(0, changes_add_task(&self->changes, "--set", "a:work=fixed"));
	ASSERT_EQ(0, build(self));
	EXPECT_FALSE(self->plan.grows);
}

static void converse(struct script *s, u64 nr_turns)
{
	waking(s, A, 0);
	switch_to(s, A, STATE_RUNNABLE);
	for (u64 turn = 1; turn <= nr_turns; turn++) {
		at(s, turn * MS, 0);
		waking(s, turn % 2 ? B : A, 0);
		switch_to(s, turn % 2 ? B : A, STATE_SLEEPING);
	}
}

TEST_F(plan, a_client_and_its_server_grow_together_or_not_at_all)
{
	converse(self->s, 100);
	self->changes.work_grows = true;
	ASSERT_EQ(0, build(self));
	EXPECT_EQ(WORK_LOOP, work_of(self, 0));
	EXPECT_EQ(WORK_LOOP, work_of(self, 1));

	ASSERT_EQ(0, changes_add_task(&self->changes, "--set", "a:work=fixed"));
	ASSERT_EQ(0, build(self));
	EXPECT_FALSE(self->plan.grows);
}

TEST_F(plan, work_that_ended_before_the_trace_does_not_grow)
{
	converse(self->s, 100);
	switch_to(self->s, TID_IDLE, STATE_SLEEPING);
	burst(self->s, C, 200, 200, 201);
	self->changes.work_grows = true;
	ASSERT_EQ(0, build(self));
	EXPECT_FALSE(self->plan.grows);
}

/* A makes @nr items of 1 ms each, and then B uses them, in 2 ms each. */
static void batch(struct script *s, u64 nr)
{
	u64 start_ns = s->time_ns + MS;

	at(s, start_ns, 0);
	waking(s, A, 0);
	switch_to(s, A, STATE_RUNNABLE);
	at(s, start_ns + MS, 0);
	waking(s, B, 0);
	at(s, start_ns + nr * MS, 0);
	switch_to(s, B, STATE_SLEEPING);
	at(s, start_ns + 3 * nr * MS, 0);
	switch_to(s, TID_IDLE, STATE_SLEEPING);
}

TEST_F(plan, each_item_of_a_batch_is_awaited)
{
	for (int i = 0; i < 20; i++)
		batch(self->s, i == 1 ? 3 : 1);
	ASSERT_EQ(0, build(self));
	EXPECT_EQ(22, self->plan.nr_links);
	EXPECT_EQ(0, self->plan.nr_locks);
	EXPECT_NE(NULL, strstr(steps_of(self, 0), "2 wake 1, 3 wake 1, 4 wake 1, 4 "));
	EXPECT_NE(NULL, strstr(steps_of(self, 1), "2 await 0, 4 await 0, 6 await 0, 8 await 0"));
}

/* Three threads take turns of 4 ms on a CPU. Each holds a mutex for 0.6 ms of 0.8, on average. */
static void convoy(struct script *s, u64 seed, int nr_turns)
{
	u64 left_ns[3] = {}, asleep_since[3] = {}, now_ns = 0;
	int holder = -1;

	for (int i = 0; i < 3; i++)
		waking(s, A + i, 0);
	switch_to(s, A, STATE_RUNNABLE);
	for (int turn = 0, me = 0; turn < nr_turns; turn++) {
		u64 end_ns = now_ns + 4 * MS;
		bool wakes = true;	/* once: the one that it woke wakes the next */
		enum task_state state;

		while (!asleep_since[me] && now_ns + left_ns[me] < end_ns) {
			int first = (me + 1) % 3, other = (me + 2) % 3;

			now_ns += left_ns[me] + US;
			at(s, now_ns, 0);
			left_ns[me] = 0;
			if (holder >= 0 && holder != me) {
				asleep_since[me] = now_ns;
				continue;
			}
			holder = holder == me ? -1 : me;
			left_ns[me] = (holder == me ? 6 : 2) * (50 + random_below(&seed, 100)) * US;
			if (asleep_since[other] - 1 < asleep_since[first] - 1)
				first = other;
			if (holder < 0 && asleep_since[first] && wakes) {
				waking(s, A + first, 0);
				asleep_since[first] = 0;
				wakes = false;
			}
		}
		if (!asleep_since[me]) {
			left_ns[me] -= end_ns - min(now_ns, end_ns);
			now_ns = max(now_ns, end_ns);
			at(s, now_ns, 0);
		}
		state = asleep_since[me] ? STATE_SLEEPING : STATE_PREEMPTED;
		do {
			me = (me + 1) % 3;
		} while (asleep_since[me]);
		if (s->current[0] != A + me)
			switch_to(s, A + me, state);
	}
}

/* The work that the thread does with its lock held. -1 if it could keep the lock from the rest. */
static s64 held_ns(const struct plan_thread *thread)
{
	const struct step *taken = NULL;
	s64 total_ns = 0;

	array_for_each(step, &thread->steps) {
		if (step->type == (taken ? STEP_LOCK : STEP_UNLOCK) || (taken && step_sleeps(step)))
			return -1;
		if (step->type == STEP_UNLOCK)
			total_ns += step->at.work_ns - taken->at.work_ns;
		if (step_uses_lock(step))
			taken = taken ? NULL : step;
	}
	return taken ? -1 : total_ns;
}

TEST_F(plan, a_busy_lock_is_a_lock_also_without_one_of_its_threads)
{
	identify(self->s, A, A, "a");
	identify(self->s, B, A, "b");
	identify(self->s, C, A, "c");
	convoy(self->s, 1, 3000);
	for (int removed = 0; removed < 2; removed++) {
		ASSERT_EQ(0, build(self));
		EXPECT_EQ(1, self->plan.nr_locks);
		EXPECT_EQ(0, self->plan.nr_links);
		array_for_each(thread, &self->plan.threads) {
			EXPECT_GT(held_ns(thread), 0.70 * thread->work_ns);
			EXPECT_LT(held_ns(thread), 0.80 * thread->work_ns);
		}
		array_push(&self->changes.without, "b");
	}
}

TEST_F(plan, a_conversation_is_no_lock)
{
	identify(self->s, B, A, "b");
	converse(self->s, 100);
	ASSERT_EQ(0, build(self));
	EXPECT_EQ(0, self->plan.nr_locks);
	EXPECT_EQ(100, self->plan.nr_links);
}

/* Takes every step that can be taken, in any order. Returns how many threads are stuck. */
static size_t count_stuck(const struct plan *plan)
{
	size_t nr = plan->threads.nr, stuck = nr, *next = xcalloc(nr, sizeof(*next));
	bool *woken = xcalloc(plan->nr_links + 1, 1), *born = xcalloc(nr, 1), moved = true;

	while (moved) {
		moved = false;
		for (size_t i = nr; i--;) {
			const struct plan_thread *thread = &plan->threads.items[i];

			if (thread->spawned && !born[i])
				continue;
			for (; next[i] <= thread->steps.nr; next[i]++) {
				const struct step *step = next[i] < thread->steps.nr ?
							  &thread->steps.items[next[i]] : NULL;

				if (!step)
					stuck--;
				else if (step->type == STEP_AWAIT && !woken[step->link])
					break;
				else if (step->type == STEP_WAKE)
					woken[step->link] = true;
				else if (step->type == STEP_SPAWN)
					born[step->thread] = true;
				moved = true;
			}
		}
	}
	free(next);
	free(woken);
	free(born);
	return stuck;
}

/* Drops events in silence, and makes others name the wrong task. */
static void damage(struct script *s, u64 *seed)
{
	array_for_each(event, &s->events) {
		const struct event *other = &s->events.items[random_below(seed, s->events.nr)];
		u64 dice = random_below(seed, 60);

		if (dice == 0)
			event->type = EVENT_OTHER;
		else if (dice == 1)
			event->tid = other->tid;
		else if (dice == 2)
			event->current = other->current;
		else if (dice == 3 && event->type == EVENT_WAKING)
			event->type = EVENT_WAKEUP_NEW;
	}
}

static void choose_at_random(fixture_data *self, u64 *seed)
{
	u64 length_ns = array_last(&self->s->events)->time_ns - self->s->events.items[0].time_ns;

	if (!random_below(seed, 4)) {
		self->spec.from = (struct filter_time){ true, false, length_ns / 5 };
		self->spec.to = (struct filter_time){ true, false, length_ns / 5 * 4 };
	}
	self->spec.by_cpu = !random_below(seed, 4);
	self->spec.cpus.words[0] = 0x5;
	self->changes.work_grows = random_below(seed, 2);
	read_trace(self);
	model_for_each_task(task, self->model) {
		if (task->named && is_replayed(&self->activities, task) && !random_below(seed, 6))
			array_push(&self->changes.without, task->name);
	}
}

/* A random scheduler seldom makes what looks like a lock, or like a queue. */
static struct script *random_trace(u64 round)
{
	struct simulation simulation = { round, 1 + round % 5, 3 + round % 13, round & 1,
					 round & 2, round & 4, round & 8 };
	struct script *s;
	u64 seed = round;

	if (round < 300)
		return simulate(&simulation, 1500);
	s = script_new();
	running(s, TID_IDLE);
	if (round & 1)
		convoy(s, round, 300);
	for (int i = 0; i < 50 && !(round & 1); i++)
		batch(s, 1 + random_below(&seed, 5) / 3 * random_below(&seed, 9));
	return s;
}

TEST(no_trace_and_no_removal_makes_a_plan_that_deadlocks)
{
	u64 links = 0, locks = 0, removals = 0;

	for (u64 round = 0; round < 500; round++) {
		fixture_data data, *self = &data;
		u64 seed = round;
		const char *messages;
		int ret;

		begin(self, random_trace(round));
		if (round & 16)
			damage(self->s, &seed);
		choose_at_random(self, &seed);
		messages = stderr_of(ret = build(self));
		if (strstr(messages, "leaves no task"))
			ret = 0;
		ASSERT_EQ(0, ret) TH_LOG("round %llu", round);
		ASSERT_EQ(0, count_stuck(&self->plan)) TH_LOG("round %llu", round);

		array_for_each(thread, &self->plan.threads) {
			u64 work_ns = 0;

			ASSERT_EQ(task_totals(&self->activities.totals, thread->task)->run_ns,
				  thread->work_ns);
			ASSERT_GE(held_ns(thread), 0);
			ASSERT_TRUE(thread->spawned || step_sleeps(&thread->steps.items[0]));
			array_for_each(step, &thread->steps) {
				ASSERT_LE(work_ns, step->at.work_ns);
				work_ns = step->at.work_ns;
			}
			ASSERT_LE(work_ns, thread->work_ns);
		}
		links += self->plan.nr_links;
		locks += self->plan.nr_locks;
		removals += self->changes.without.nr;
		end(self);
	}
	EXPECT_GT(links, 10000);
	EXPECT_GT(locks, 50);
	EXPECT_GT(removals, 100);
}

TEST_HARNESS_MAIN
