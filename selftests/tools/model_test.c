// SPDX-License-Identifier: GPL-2.0-only
/* Each definition, and each mistake that other tools have made, with a known answer. */
#include <linux/sched.h>

#include "kselftest_harness.h"
#include "analysis/groups.h"
#include "lib/script.h"
#include "model/history.h"

enum { A = 10, B, C, HIGH = 4194303 };
enum { ROOT = 1, SVC, WEB, BATCH };

struct notes {
	struct causes causes;
	u64 blamed_ns;			/* for the waits of A */
	u64 slept_ns;
	u32 waker_tid, nr_changes;
};

#define fixture_data FIXTURE_DATA(model)

FIXTURE(model) {
	struct script *s;
	struct model *model;
	struct filter_spec spec;
	struct filter filter;
	struct totals totals;
	struct observer observer;
	u32 longest_queue;
};

static struct notes *notes_of(struct observer *observer, const struct task *task)
{
	return task_data(observer, task);
}

static void on_blame(void *observer, const struct slice *part)
{
	notes_of(observer, part->task)->blamed_ns += part->end_ns - part->start_ns;
}

static void on_wait(struct observer *observer, const struct wait *wait)
{
	struct notes *notes = notes_of(observer, wait->task);
	struct causes causes = wait_causes(observer->model, wait);

	if (!wait->known)
		return;
	for (int i = 0; i < NR_CAUSES; i++)
		notes->causes.ns[i] += causes.ns[i];
	notes->waker_tid = wakeup_waker(wait->wakeup) ? wait->wakeup->current->tid : 0;
	if (wait->task->tid == A)
		wait_blame(observer->model, wait, on_blame, observer);
}

static void on_sleep(struct observer *observer, const struct sleep *sleep)
{
	if (sleep->known)
		notes_of(observer, sleep->task)->slept_ns += sleep->end_ns - sleep->start_ns;
}

static void on_change(struct observer *observer, struct task *task, unsigned int changed,
		      const struct task *before)
{
	notes_of(observer, task)->nr_changes += !!(changed & CHANGED_PRIORITY);
}

static void on_queue(struct observer *observer, const struct cpu *cpu)
{
	fixture_data *self = container_of(observer, fixture_data, observer);

	self->longest_queue = max(self->longest_queue, cpu->nr_waiting);
}

/* Two CPUs, idle from time 0. */
FIXTURE_SETUP(model)
{
	self->s = script_new();
	self->model = model_new(&self->s->source.info);
	filter_attach(&self->filter, &self->spec, self->model, NULL);
	totals_attach(&self->totals, &self->filter);
	self->observer = (struct observer){
		.wait = on_wait, .sleep = on_sleep, .change = on_change, .queue = on_queue,
		.task_data_size = sizeof(struct notes), .needs_history = true,
	};
	model_observe(self->model, &self->observer);
	for (int cpu = 0; cpu < 2; cpu++) {
		at(self->s, 0, cpu);
		running(self->s, TID_IDLE);
	}
}

FIXTURE_TEARDOWN(model)
{
	model_free(self->model);
	totals_free(&self->totals);
	script_free(self->s);
}

static void end_at(fixture_data *self, u64 time_ns)
{
	at(self->s, time_ns, 0);
	tick(self->s);
	model_read(self->model, &self->s->source);
	model_finish(self->model);
}

/* The @nth task, from 0, that began with @tid. */
static struct task *life(fixture_data *self, u32 tid, int nth)
{
	model_for_each_task(task, self->model) {
		if (task->first_tid == tid && task->seen && !nth--)
			return task;
	}
	return NULL;
}

/* Each happens at a time and on a CPU. */
#define AT(time, cpu, what, ...)	(at(self->s, time, cpu), what(self->s, __VA_ARGS__))
#define SWITCH(time, cpu, tid, state)	AT(time, cpu, switch_to, tid, STATE_##state)
#define WAKE(time, cpu, tid, target)	AT(time, cpu, waking, tid, target)
#define TOTALS(tid)			task_totals(&self->totals, life(self, tid, 0))
#define NOTES(tid)			notes_of(&self->observer, life(self, tid, 0))
#define CAUSE(tid, cause)		NOTES(tid)->causes.ns[CAUSE_##cause]

#define EXPECT_WAITS(tid, total_ns, nr_known, nr_unknown) do {		\
	EXPECT_EQ(total_ns, TOTALS(tid)->waits.sum);			\
	EXPECT_EQ(nr_known, TOTALS(tid)->waits.count);			\
	EXPECT_EQ(nr_unknown, TOTALS(tid)->unknown_waits);		\
} while (0)

#define EXPECT_CPU(cpu, busy, idle, unknown) do {			\
	EXPECT_EQ(busy, self->totals.cpus[cpu].busy_ns);		\
	EXPECT_EQ(idle, self->totals.cpus[cpu].idle_ns);		\
	EXPECT_EQ(unknown, self->totals.cpus[cpu].unknown_ns);		\
} while (0)

TEST_F(model, waits_start_at_a_waking_or_a_runnable_switch_out)
{
	AT(0, 0, running, B);
	WAKE(10, 0, A, 0);
	WAKE(12, 0, A, 0);
	SWITCH(15, 0, A, PREEMPTED);
	SWITCH(22, 0, B, SLEEPING);
	end_at(self, 30);
	EXPECT_WAITS(A, 5, 1, 0);
	EXPECT_WAITS(B, 7, 1, 0);
	EXPECT_EQ(7, TOTALS(A)->run_ns);
	EXPECT_EQ(23, TOTALS(B)->run_ns);
	EXPECT_EQ(8, NOTES(A)->slept_ns);
	EXPECT_EQ(B, NOTES(A)->waker_tid);
}

TEST_F(model, a_wakeup_starts_a_wait_only_without_its_waking)
{
	WAKE(10, 0, A, 0);
	WAKE(13, 0, A, 0)->type = EVENT_WAKEUP;
	SWITCH(15, 0, A, RUNNABLE);
	SWITCH(20, 0, TID_IDLE, SLEEPING);
	WAKE(30, 0, A, 0)->type = EVENT_WAKEUP;
	SWITCH(32, 0, A, RUNNABLE);
	end_at(self, 40);
	EXPECT_WAITS(A, 7, 2, 0);
}

TEST_F(model, a_new_task_waits_from_its_first_wakeup)
{
	AT(0, 0, running, B);
	AT(5, 0, forks, A, A, "child");
	WAKE(10, 0, A, 1)->type = EVENT_WAKEUP_NEW;
	SWITCH(14, 1, A, RUNNABLE);
	end_at(self, 20);
	EXPECT_WAITS(A, 4, 1, 0);
	EXPECT_EQ(life(self, B, 0), life(self, A, 0)->parent);
}

TEST_F(model, a_task_that_never_runs_again_waits_to_the_end)
{
	AT(0, 0, running, A);
	SWITCH(10, 0, B, RUNNABLE);
	end_at(self, 1000);
	EXPECT_WAITS(A, 990, 1, 0);
	EXPECT_EQ(990, NOTES(B)->blamed_ns);
}

TEST_F(model, a_task_woken_on_its_cpu_waits_from_its_switch_out)
{
	AT(0, 0, running, A);
	WAKE(10, 1, A, 0);
	SWITCH(12, 0, TID_IDLE, SLEEPING);
	WAKE(15, 0, A, 0)->type = EVENT_WAKEUP;
	SWITCH(20, 0, A, RUNNABLE);
	end_at(self, 30);
	EXPECT_WAITS(A, 8, 1, 0);
	EXPECT_EQ(0, NOTES(A)->slept_ns);
}

TEST_F(model, waking_a_running_task_starts_nothing)
{
	AT(0, 0, running, A);
	WAKE(10, 1, A, 0);
	SWITCH(12, 0, TID_IDLE, SLEEPING);
	WAKE(50, 0, A, 0);
	SWITCH(53, 0, A, RUNNABLE);
	WAKE(60, 1, A, 0);
	SWITCH(62, 0, TID_IDLE, SLEEPING);
	end_at(self, 100);
	EXPECT_WAITS(A, 3, 1, 0);
}

TEST_F(model, waking_a_task_on_a_cpu_that_has_not_switched_yet_starts_nothing)
{
	WAKE(10, 0, A, 2);
	SWITCH(20, 2, TID_IDLE, BLOCKED)->current = A;
	end_at(self, 30);
	EXPECT_WAITS(A, 0, 0, 0);
	EXPECT_CPU(2, 0, 10, 20);
	EXPECT_EQ(0, self->model->mismatched_switches);
}

TEST_F(model, a_wait_with_no_start_is_only_counted)
{
	SWITCH(10, 0, A, RUNNABLE);
	SWITCH(20, 0, TID_IDLE, SLEEPING);
	AT(25, 0, migrate, A, 0, 1);
	SWITCH(30, 1, A, RUNNABLE);
	end_at(self, 40);
	EXPECT_WAITS(A, 0, 0, 2);
	EXPECT_EQ(20, TOTALS(A)->run_ns);
}

TEST_F(model, idle_is_a_task_for_each_cpu_and_never_waits)
{
	SWITCH(10, 0, A, RUNNABLE);
	SWITCH(15, 1, B, RUNNABLE);
	SWITCH(20, 0, TID_IDLE, SLEEPING);
	WAKE(25, 0, TID_IDLE, 1);
	end_at(self, 40);
	EXPECT_WAITS(TID_IDLE, 0, 0, 0);
	EXPECT_NE(self->model->cpus[0]->idle, self->model->cpus[1]->idle);
	EXPECT_CPU(0, 10, 30, 0);
	EXPECT_CPU(1, 25, 15, 0);
}

TEST_F(model, each_switch_has_one_reason)
{
	static const u64 expected[NR_REASONS] = { 2, 1, 1, 2, 2, 5 };

	for (int state = 0; state < NR_STATES; state++) {
		SWITCH(10 * state, 0, A, RUNNABLE);
		AT(10 * state + 5, 0, switch_to, TID_IDLE, state == STATE_DEAD ? 200 : state);
	}
	end_at(self, 200);
	EXPECT_EQ(0, memcmp(expected, TOTALS(A)->reasons, sizeof(expected)));
	EXPECT_EQ(NR_STATES, task_switches(TOTALS(A)));
}

TEST_F(model, blame_goes_by_time_and_not_to_the_last_to_run)
{
	WAKE(10, 0, A, 0);
	SWITCH(12, 0, B, RUNNABLE);
	SWITCH(63, 0, C, SLEEPING);
	SWITCH(64, 0, A, SLEEPING);
	end_at(self, 70);
	EXPECT_EQ(51, NOTES(B)->blamed_ns);
	EXPECT_EQ(1, NOTES(C)->blamed_ns);
	EXPECT_EQ(52, CAUSE(A, CONTENDED));
	EXPECT_EQ(2, CAUSE(A, IDLE_CPU));
	EXPECT_EQ(0, NOTES(A)->waker_tid);
}

TEST_F(model, an_interrupt_is_not_blamed_on_the_task_that_it_interrupted)
{
	AT(0, 0, running, B);
	WAKE(10, 0, A, 0)->context = CONTEXT_SOFTIRQ;
	end_at(self, 20);
	EXPECT_WAITS(A, 10, 1, 0);
	EXPECT_EQ(0, NOTES(A)->waker_tid);
}

TEST_F(model, a_migration_moves_the_wait_to_another_queue)
{
	AT(0, 0, running, B);
	AT(0, 1, running, C);
	WAKE(10, 0, A, 0);
	AT(11, 0, migrate, A, 0, 0);
	AT(13, 0, migrate, A, 0, 1);
	SWITCH(20, 1, A, RUNNABLE);
	end_at(self, 20);
	EXPECT_EQ(3, NOTES(B)->blamed_ns);
	EXPECT_EQ(7, NOTES(C)->blamed_ns);
	EXPECT_EQ(1, TOTALS(A)->migrations);
	EXPECT_EQ(0, self->model->cpus[0]->nr_waiting);
}

TEST_F(model, with_no_migration_the_whole_wait_belongs_where_it_ends)
{
	AT(0, 0, running, B);
	AT(0, 1, running, C);
	WAKE(10, 0, A, 0);
	WAKE(11, 0, HIGH, 0);
	SWITCH(20, 1, A, SLEEPING);
	end_at(self, 20);
	EXPECT_EQ(0, NOTES(B)->blamed_ns);
	EXPECT_EQ(10, NOTES(C)->blamed_ns);
	EXPECT_EQ(2, self->longest_queue);
	EXPECT_EQ(1, self->model->cpus[0]->nr_waiting);
}

TEST_F(model, a_wait_on_a_cpu_whose_state_is_not_known_has_an_unknown_cause)
{
	WAKE(10, 0, A, 3);
	SWITCH(16, 3, B, RUNNABLE);
	SWITCH(20, 3, A, SLEEPING);
	end_at(self, 20);
	EXPECT_WAITS(A, 10, 1, 0);
	EXPECT_EQ(6, CAUSE(A, UNKNOWN));
	EXPECT_EQ(4, CAUSE(A, CONTENDED));
}

/* A is in /svc/web and runs on CPU 0; C is in /svc and B in /batch, and both wait there. */
static void set_up_cgroups(fixture_data *self)
{
	AT(0, 0, new_cgroup, WEB, SVC, "/svc/web");
	new_cgroup(self->s, SVC, ROOT, "/svc");
	new_cgroup(self->s, BATCH, ROOT, "/batch");
	join_cgroup(self->s, A, WEB);
	join_cgroup(self->s, B, BATCH);
	join_cgroup(self->s, C, SVC);
	running(self->s, A);
	waking(self->s, B, 0);
	waking(self->s, C, 0);
	SWITCH(20, 0, B, THROTTLED);
	throttle(self->s, SVC, A);
}

TEST_F(model, a_quota_comes_before_the_neighbour_for_all_queued_below_it)
{
	set_up_cgroups(self);
	AT(30, 1, join_cgroup, HIGH, SVC);
	waking(self->s, HIGH, 1);
	AT(100, 0, unthrottle, SVC);
	SWITCH(104, 0, A, RUNNABLE);
	end_at(self, 110);
	EXPECT_EQ(80, CAUSE(A, THROTTLED));
	EXPECT_EQ(4, NOTES(B)->blamed_ns);
	EXPECT_EQ(80, TOTALS(C)->throttled_ns);
	EXPECT_EQ(30, CAUSE(C, CONTENDED));
	EXPECT_EQ(0, TOTALS(B)->throttled_ns);
	EXPECT_EQ(0, TOTALS(HIGH)->throttled_ns);
	EXPECT_EQ(20000, life(self, C, 0)->cgroup->quota_us);
}

TEST_F(model, a_throttle_holds_its_own_task_and_ends_when_that_runs)
{
	set_up_cgroups(self);
	AT(30, 0, join_cgroup, A, BATCH);
	SWITCH(50, 0, A, SLEEPING);
	end_at(self, 110);
	EXPECT_EQ(30, TOTALS(A)->throttled_ns);
	EXPECT_EQ(30, TOTALS(C)->throttled_ns);
}

TEST_F(model, a_loss_ends_every_throttle)
{
	set_up_cgroups(self);
	AT(30, 1, lose_events, 1, 31);
	WAKE(40, 0, C, 0);
	end_at(self, 50);
	EXPECT_WAITS(C, 10, 1, 1);
	EXPECT_EQ(0, TOTALS(C)->throttled_ns);
}

TEST_F(model, a_gap_runs_from_the_last_event_to_the_next_known_state)
{
	AT(0, 0, running, A);
	WAKE(10, 0, B, 1);
	AT(30, 0, lose_events, 5, 0);
	lose_events(self->s, 2, 0);
	WAKE(35, 0, C, 0);
	SWITCH(40, 0, C, SLEEPING)->current = HIGH;
	SWITCH(45, 1, B, RUNNABLE);
	end_at(self, 50);
	EXPECT_CPU(0, 20, 0, 30);
	EXPECT_EQ(10, TOTALS(A)->run_ns);
	EXPECT_EQ(0, TOTALS(HIGH)->run_ns);
	EXPECT_EQ(1, task_switches(TOTALS(HIGH)));
	EXPECT_WAITS(B, 0, 0, 1);
	EXPECT_WAITS(C, 5, 1, 0);
	EXPECT_EQ(7, self->model->lost);
	EXPECT_EQ(1, self->model->gaps);
	EXPECT_EQ(0, self->model->mismatched_switches);
}

TEST_F(model, a_wait_that_starts_during_a_loss_is_unknown)
{
	AT(10, 0, lose_events, 5, 30);
	WAKE(20, 1, A, 1);
	WAKE(30, 1, B, 1);
	SWITCH(40, 1, A, RUNNABLE);
	end_at(self, 50);
	EXPECT_WAITS(A, 0, 0, 1);
	EXPECT_WAITS(B, 20, 1, 0);
}

TEST_F(model, a_mismatch_makes_a_gap_and_spoils_only_that_queue)
{
	SWITCH(10, 0, HIGH, RUNNABLE);
	WAKE(12, 0, A, 0);
	WAKE(12, 0, B, 1);
	SWITCH(30, 0, TID_IDLE, RUNNABLE)->current = C;
	SWITCH(35, 0, A, RUNNABLE);
	SWITCH(36, 1, B, RUNNABLE);
	end_at(self, 40);
	EXPECT_EQ(1, self->model->mismatched_switches);
	EXPECT_CPU(0, 5, 15, 20);
	EXPECT_EQ(0, TOTALS(HIGH)->run_ns);
	EXPECT_WAITS(A, 0, 0, 1);
	EXPECT_WAITS(B, 24, 1, 0);
	EXPECT_WAITS(C, 10, 1, 0);
}

TEST_F(model, an_offline_cpu_is_unknown_but_loses_nothing)
{
	WAKE(5, 0, A, 0);
	AT(10, 1, add_event, EVENT_OFFLINE, TID_UNKNOWN, NULL, 0);
	end_at(self, 40);
	EXPECT_CPU(1, 0, 10, 30);
	EXPECT_WAITS(A, 35, 1, 0);
	EXPECT_EQ(0, self->model->gaps);
}

TEST_F(model, an_event_before_its_cpus_last_is_counted_and_skipped)
{
	SWITCH(20, 0, A, RUNNABLE);
	SWITCH(10, 0, B, SLEEPING);
	end_at(self, 40);
	EXPECT_EQ(1, self->model->out_of_order);
	EXPECT_EQ(2, self->model->events);
	EXPECT_EQ(1, self->model->switches);
	EXPECT_EQ(20, TOTALS(A)->run_ns);
}

TEST_F(model, a_reused_tid_is_a_new_task_and_a_rename_is_not)
{
	AT(0, 0, identify, HIGH, HIGH, "before");
	running(self->s, HIGH);
	AT(5, 0, identify, HIGH, HIGH, "first-life");
	add_event(self->s, EVENT_EXIT, HIGH, NULL, 0);
	SWITCH(10, 0, B, DEAD);
	AT(20, 0, forks, HIGH, HIGH, "second-life");
	forks(self->s, HIGH, HIGH, "second-life");
	SWITCH(30, 0, HIGH, SLEEPING);
	end_at(self, 33);
	ASSERT_NE(NULL, life(self, HIGH, 1));
	EXPECT_EQ(NULL, life(self, HIGH, 2));
	EXPECT_STREQ("first-life", life(self, HIGH, 0)->name);
	EXPECT_STREQ("second-life", life(self, HIGH, 1)->name);
	EXPECT_NE(life(self, HIGH, 0)->process, life(self, HIGH, 1)->process);
	EXPECT_EQ(10, TOTALS(HIGH)->run_ns);
	EXPECT_EQ(3, task_totals(&self->totals, life(self, HIGH, 1))->run_ns);
}

TEST_F(model, a_change_of_policy_alone_is_a_change)
{
	static const u8 policies[] = { SCHED_FIFO, SCHED_FIFO, SCHED_RR };
	struct event *event;

	AT(0, 0, running, A);
	for (int i = 0; i < 3; i++) {
		event = AT(i, 0, add_event, EVENT_PRIORITY, A, NULL, 0);
		event->policy = policies[i];
		event->prio = 49;
	}
	end_at(self, 10);
	EXPECT_EQ(2, NOTES(A)->nr_changes);
	EXPECT_STREQ("rr 50", priority_text(life(self, A, 0)->policy, life(self, A, 0)->prio));
	EXPECT_STREQ("idle", priority_text(SCHED_IDLE, 130));
	EXPECT_STREQ("nice 10", priority_text(SCHED_NORMAL, 130));
}

/* B, on CPU 0, is about to exec. Its leader A is exiting on CPU 1. */
static void set_up_exec(fixture_data *self)
{
	AT(0, 0, identify, A, A, "leader");
	identify(self->s, B, A, "thread");
	running(self->s, B);
	AT(0, 1, running, A);
	add_event(self->s, EVENT_EXIT, A, NULL, 0);
}

static void finish_exec(struct __test_metadata *_metadata, fixture_data *self)
{
	struct event_identity exec = { .known = IDENTITY_NAME | IDENTITY_OLD_TID, .old_tid = B,
				       .name = "program" };

	self->s->current[0] = A;
	AT(30, 0, add_event, EVENT_EXEC, A, &exec, sizeof(exec));
	SWITCH(40, 0, TID_IDLE, SLEEPING);
	end_at(self, 50);
	EXPECT_EQ(0, self->model->mismatched_switches);
	EXPECT_EQ(NULL, life(self, A, 1));
	EXPECT_EQ(A, life(self, B, 0)->tid);
	EXPECT_STREQ("program", life(self, B, 0)->name);
	EXPECT_EQ(40, TOTALS(B)->run_ns);
	EXPECT_EQ(TASK_DEAD, life(self, A, 0)->status);
	EXPECT_EQ(10, TOTALS(A)->run_ns);
}

TEST_F(model, an_exec_gives_a_thread_its_leaders_tid)
{
	set_up_exec(self);
	SWITCH(10, 1, TID_IDLE, DEAD);
	finish_exec(_metadata, self);
}

TEST_F(model, a_switch_can_show_the_exec_first)
{
	set_up_exec(self);
	SWITCH(10, 1, TID_IDLE, DEAD);
	AT(20, 0, identify, A, A, "thread");
	SWITCH(20, 0, C, PREEMPTED)->current = A;
	SWITCH(20, 0, A, SLEEPING);
	finish_exec(_metadata, self);
}

TEST_F(model, the_leader_can_die_under_the_threads_old_tid)
{
	set_up_exec(self);
	SWITCH(10, 1, TID_IDLE, DEAD)->current = B;
	finish_exec(_metadata, self);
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

TEST_F(model, a_starving_task_is_blamed_exactly_in_bounded_memory)
{
	const u64 rounds = 4 * HISTORY_EXACT_SLICES;

	AT(0, 0, running, B);
	WAKE(1, 0, A, 0);
	for (u64 i = 0; i < rounds; i++) {
		SWITCH(10 * i + 7, 0, C, RUNNABLE);
		SWITCH(10 * i + 10, 0, B, RUNNABLE);
	}
	end_at(self, 10 * rounds);
	EXPECT_EQ(7 * rounds - 1, NOTES(B)->blamed_ns);
	EXPECT_EQ(3 * rounds, NOTES(C)->blamed_ns);
	EXPECT_EQ(10 * rounds - 1, CAUSE(A, CONTENDED));
	EXPECT_LT(self->model->history_size, 4 * HISTORY_EXACT_SLICES);
}

TEST_F(model, a_live_view_sees_open_waits_and_can_forget_the_dead)
{
	struct task *task;

	AT(0, 0, running, C);
	SWITCH(5, 0, B, DEAD);
	WAKE(10, 0, A, 0);
	SWITCH(20, 0, HIGH, DEAD);
	AT(30, 0, add_event, EVENT_TICK, TID_UNKNOWN, NULL, 0);
	model_read(self->model, &self->s->source);
	model_forget_dead(self->model, 30);

	task = model_task_by_tid(self->model, A);
	EXPECT_EQ(10, model_open_wait(self->model, task).start_ns);
	EXPECT_EQ(30, model_open_wait(self->model, task).end_ns);
	EXPECT_EQ(task, model_task(self->model, task->utid));
	EXPECT_EQ(NULL, life(self, C, 0));
	end_at(self, 30);
	EXPECT_EQ(10, NOTES(B)->blamed_ns);
}

TEST_F(model, a_pool_is_the_threads_of_a_process_that_differ_by_a_number)
{
	static const char *const names[] = { "java", "GC Thread#0", "GC Thread#12", "GC Thread#1" };
	struct groups pools, processes;

	for (int i = 0; i < 4; i++) {
		AT(i, 0, identify, A + i, i < 3 ? A : A + i, names[i]);
		waking(self->s, A + i, 0);
	}
	end_at(self, 10);
	groups_build(&pools, &self->totals, BY_POOL);
	groups_build(&processes, &self->totals, BY_PROCESS);
	ASSERT_EQ(3, pools.list.nr);
	EXPECT_STREQ("GC Thread#*", pools.list.items[0].name);
	EXPECT_EQ(9 + 8, pools.list.items[0].totals->waits.sum);
	ASSERT_EQ(2, processes.list.nr);
	EXPECT_STREQ("java", processes.list.items[0].name);
	EXPECT_EQ(3, processes.list.items[0].nr_tasks);
	groups_free(&pools);
	groups_free(&processes);
}

TEST_HARNESS_MAIN
