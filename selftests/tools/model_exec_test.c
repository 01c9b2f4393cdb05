// SPDX-License-Identifier: GPL-2.0-only
/* A thread that execs swaps tids with its leader, some time before the kernel says so. */
#include "lib/model_fixture.h"
#include "lib/random.h"

#define NR_SEEDS	4000
#define SHARED_CPUS		3
#define WAKER_CPU	SHARED_CPUS

/* The leader A is exiting on CPU 1, and its thread B is on CPU 0. */
static void set_up_exec(struct script *s)
{
	at(s, 0, 0);
	identify(s, A, A, "leader");
	identify(s, B, A, "thread");
	running(s, B);
	at(s, 0, 1);
	running(s, A);
	add_event(s, EVENT_EXIT, A, NULL, 0);
}

/* As the module writes it. */
static void die_as(struct script *s, u32 tid)
{
	s->current[s->cpu] = tid;
	identify(s, tid, A, "leader");
	switch_to(s, TID_IDLE, STATE_DEAD);
}

static void announce_exec(struct script *s)
{
	struct event_identity exec = {
		.known = IDENTITY_NAME | IDENTITY_PID | IDENTITY_OLD_TID,
		.pid = A, .old_tid = B, .name = "program",
	};

	s->current[s->cpu] = A;
	identify(s, A, A, "program");
	add_event(s, EVENT_EXEC, A, &exec, sizeof(exec));
}

/* The two lives, in one process, and no others. */
static bool lives_are_whole(const struct model *model)
{
	const struct task *leader = NULL, *thread = model_task_by_tid(model, A);

	model_for_each_task(task, model) {
		if (task->idle || task == thread)
			continue;
		if (leader)
			return false;
		leader = task;
	}
	return !model->mismatched_switches && model->processes.nr == 1 && leader && thread &&
	       leader->first_tid == A && leader->status == TASK_DEAD &&
	       !strcmp(leader->name, "leader") && thread->first_tid == B && thread->tid == A &&
	       !strcmp(thread->name, "program") && thread->process->leader == thread;
}

#define EXPECT_EXEC(leader_run_ns, thread_run_ns) do {			\
	at(self->s, 30, 0);						\
	announce_exec(self->s);						\
	SWITCH(40, 0, TID_IDLE, SLEEPING);				\
	end_at(self, 50);						\
	ASSERT_TRUE(lives_are_whole(self->model));			\
	EXPECT_EQ(leader_run_ns, TOTALS(A)->run_ns);			\
	EXPECT_EQ(thread_run_ns, TOTALS(B)->run_ns);			\
} while (0)

TEST_F(model, the_leader_dies_before_the_swap)
{
	set_up_exec(self->s);
	AT(10, 1, die_as, A);
	EXPECT_EXEC(10, 40);
}

TEST_F(model, the_leader_dies_under_the_threads_old_tid)
{
	set_up_exec(self->s);
	AT(10, 1, die_as, B);
	EXPECT_EXEC(10, 40);
}

TEST_F(model, the_leader_dies_under_it_before_the_thread_has_last_used_it)
{
	set_up_exec(self->s);
	SWITCH(5, 0, TID_IDLE, BLOCKED);
	WAKE(8, 1, B, 0);
	AT(10, 1, die_as, B);
	SWITCH(12, 0, B, RUNNABLE);
	EXPECT_EXEC(10, 33);
	EXPECT_WAITS(B, 4, 1, 0);
}

TEST_F(model, a_switch_of_the_thread_shows_the_swap)
{
	set_up_exec(self->s);
	SWITCH(20, 0, TID_IDLE, PREEMPTED)->current = A;
	AT(21, 1, die_as, B);
	SWITCH(22, 0, A, RUNNABLE);
	EXPECT_EXEC(21, 38);
	EXPECT_WAITS(B, 2, 1, 0);
}

TEST_F(model, the_thread_is_woken_on_its_cpu_under_the_dead_leaders_tid)
{
	set_up_exec(self->s);
	AT(10, 1, die_as, A);
	WAKE(15, 1, A, 0);
	SWITCH(16, 0, TID_IDLE, BLOCKED)->current = A;
	SWITCH(19, 0, A, RUNNABLE);
	EXPECT_EXEC(10, 37);
	EXPECT_WAITS(B, 3, 1, 0);
}

TEST_F(model, the_leader_is_woken_and_moved_under_the_threads_old_tid)
{
	set_up_exec(self->s);
	SWITCH(10, 1, TID_IDLE, BLOCKED);
	WAKE(12, 1, B, 1);
	migrate(self->s, B, 1, 2);
	SWITCH(15, 2, B, RUNNABLE);
	AT(17, 2, die_as, B);
	EXPECT_EXEC(12, 40);
	EXPECT_WAITS(A, 3, 1, 0);
	EXPECT_EQ(1, TOTALS(A)->migrations);
}

TEST_F(model, both_switch_in_under_the_threads_old_tid)
{
	set_up_exec(self->s);
	SWITCH(10, 0, TID_IDLE, PREEMPTED);
	SWITCH(10, 1, TID_IDLE, PREEMPTED);
	SWITCH(12, 1, B, RUNNABLE);
	SWITCH(13, 0, B, RUNNABLE);
	AT(20, 1, die_as, B);
	EXPECT_EXEC(18, 37);
}

TEST_F(model, the_leader_outlives_the_exec)
{
	set_up_exec(self->s);
	SWITCH(10, 1, TID_IDLE, PREEMPTED);
	at(self->s, 20, 0);
	announce_exec(self->s);
	SWITCH(30, 0, B, SLEEPING);
	AT(35, 0, die_as, B);
	end_at(self, 50);
	ASSERT_TRUE(lives_are_whole(self->model));
	EXPECT_WAITS(A, 20, 1, 0);
}

TEST_F(model, a_living_leader_in_a_threads_place_is_a_mismatch)
{
	AT(0, 0, identify, A, A, "leader");
	identify(self->s, B, A, "thread");
	running(self->s, B);
	SWITCH(20, 0, C, SLEEPING)->current = A;
	end_at(self, 30);
	EXPECT_EQ(1, self->model->mismatched_switches);
}

TEST_F(model, without_migrations_a_thread_is_not_taken_for_a_leader_that_waits_where_it_enters)
{
	self->s->source.info.has = 0;
	set_up_exec(self->s);
	SWITCH(10, 0, TID_IDLE, PREEMPTED);
	SWITCH(10, 1, TID_IDLE, PREEMPTED);
	SWITCH(12, 1, B, RUNNABLE);
	end_at(self, 20);
	EXPECT_EQ(18, TOTALS(B)->run_ns);
}

/* One of the two tasks, as the kernel has it, and its true figures. */
struct actor {
	u32 tid;
	u8 status;
	u16 cpu;
	u64 since_ns, run_ns, switches, migrations;
};

struct race {
	struct script *s;
	u64 random;
	struct actor leader, thread;
	/* The leader's last events, from here to before @late_end, may yet read its new tid. */
	size_t late_start, late_end;
};

static void leave(struct race *race, struct actor *actor, enum task_state state)
{
	if (state == STATE_DEAD)
		die_as(race->s, actor->tid);
	else
		switch_to(race->s, TID_IDLE, state);
	actor->status = state == STATE_DEAD ? TASK_DEAD :
			state == STATE_BLOCKED ? TASK_SLEEPING : TASK_WAITING;
	actor->run_ns += race->s->time_ns - actor->since_ns;
	actor->switches++;
}

static void step(struct race *race, struct actor *actor)
{
	u16 other_cpu = (actor->cpu + 1 + random_below(&race->random, 2)) % SHARED_CPUS;
	u64 dice = random_below(&race->random, 4);
	struct script *s = race->s;

	at(s, s->time_ns + 1 + random_below(&race->random, 100), actor->cpu);
	if (actor->status == TASK_SLEEPING || (actor->status == TASK_RUNNING && !dice)) {
		s->cpu = WAKER_CPU;
		waking(s, actor->tid, actor->cpu);
		actor->status = actor->status == TASK_SLEEPING ? TASK_WAITING : TASK_RUNNING;
	} else if (actor->status == TASK_RUNNING) {
		leave(race, actor, dice == 1 ? STATE_BLOCKED :
				   dice == 2 && actor == &race->leader ? STATE_DEAD :
				   STATE_PREEMPTED);
	} else if (actor->status == TASK_WAITING && (!dice || s->current[actor->cpu])) {
		migrate(s, actor->tid, actor->cpu, other_cpu);
		actor->cpu = other_cpu;
		actor->migrations++;
	} else if (actor->status == TASK_WAITING) {
		switch_to(s, actor->tid, STATE_RUNNABLE);
		actor->status = TASK_RUNNING;
		actor->since_ns = s->time_ns;
	}
}

static void step_either(struct race *race)
{
	struct script *s = race->s;
	size_t first = s->events.nr;
	u16 locked_cpu = race->leader.cpu;

	if (random_below(&race->random, 2)) {
		step(race, &race->thread);
	} else if (race->leader.status != TASK_DEAD) {
		step(race, &race->leader);
		race->late_start = first;
		race->late_end = s->events.nr;
	}
	/* A probe holds the lock of its CPU's queue, so the thread cannot get by it there. */
	if (race->thread.cpu == locked_cpu || race->thread.cpu == race->leader.cpu ||
	    (race->late_end && race->thread.cpu == s->events.items[race->late_start].cpu))
		race->late_end = 0;
}

static void swap_tids(struct race *race)
{
	struct script *s = race->s;

	race->leader.tid = B;
	race->thread.tid = A;
	s->current[race->thread.cpu] = A;
	if (race->leader.status == TASK_RUNNING)
		s->current[race->leader.cpu] = B;
	if (random_below(&race->random, 2))
		return;
	for (size_t i = race->late_start; i < race->late_end; i++) {
		struct event *event = &s->events.items[i];

		event->tid = event->tid == A ? B : event->tid;
		event->current = event->current == A ? B : event->current;
	}
}

static void step_until_thread_runs(struct race *race)
{
	while (race->thread.status != TASK_RUNNING || random_below(&race->random, 3))
		step_either(race);
}

static void run_race(struct race *race)
{
	set_up_exec(race->s);
	step_until_thread_runs(race);
	swap_tids(race);
	step_until_thread_runs(race);
	at(race->s, race->s->time_ns + 1, race->thread.cpu);
	announce_exec(race->s);
	while (race->leader.status != TASK_DEAD || race->thread.status == TASK_RUNNING)
		step_either(race);
}

static bool figures_are_true(const struct task_totals *totals, const struct actor *actor)
{
	return totals->run_ns == actor->run_ns && task_switches(totals) == actor->switches &&
	       totals->migrations == actor->migrations;
}

TEST(every_ordering_gives_two_lives_and_their_figures)
{
	for (u64 seed = 0; seed < NR_SEEDS; seed++) {
		struct race race = {
			script_new(), seed, { A, TASK_RUNNING, 1 }, { B, TASK_RUNNING, 0 }
		};
		struct model *model = model_new(&race.s->source.info);
		struct filter_spec spec = {};
		struct filter filter;
		struct totals totals;

		run_race(&race);
		filter_attach(&filter, &spec, model, NULL);
		totals_attach(&totals, &filter);
		model_read(model, &race.s->source);
		model_finish(model);
		ASSERT_TRUE(lives_are_whole(model)) TH_LOG("seed %llu", seed);
		model_for_each_task(task, model) {
			const struct actor *actor = task->first_tid == A ? &race.leader :
									   &race.thread;

			ASSERT_TRUE(task->idle ||
				    figures_are_true(task_totals(&totals, task), actor))
				TH_LOG("seed %llu, tid %u", seed, task->first_tid);
		}
		model_free(model);
		totals_free(&totals);
		script_free(race.s);
	}
}

TEST_HARNESS_MAIN
