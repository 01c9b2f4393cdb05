// SPDX-License-Identifier: GPL-2.0-only
/* Slices, waits, causes and gaps: each definition and each known mistake, with its answer. */
#include "lib/model_fixture.h"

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
	static const u64 expected[NR_SWITCH_KINDS] = { 2, 1, 1, 2, 2, 5 };

	for (int state = 0; state < NR_STATES; state++) {
		SWITCH(10 * state, 0, A, RUNNABLE);
		AT(10 * state + 5, 0, switch_to, TID_IDLE, state == STATE_DEAD ? 200 : state);
	}
	end_at(self, 200);
	EXPECT_EQ(0, memcmp(expected, TOTALS(A)->switches, sizeof(expected)));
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

enum { ROOT = 1, SVC, WEB, BATCH };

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

TEST_F(model, a_throttle_with_no_end_ends_when_its_own_task_runs)
{
	set_up_cgroups(self);
	SWITCH(50, 0, A, SLEEPING);
	end_at(self, 110);
	EXPECT_EQ(30, TOTALS(A)->throttled_ns);
	EXPECT_EQ(30, TOTALS(C)->throttled_ns);
}

TEST_F(model, a_throttle_holds_its_own_task_though_its_cgroup_is_not_known)
{
	AT(0, 0, running, A);
	SWITCH(20, 0, TID_IDLE, THROTTLED);
	throttle(self->s, SVC, A);
	AT(30, 0, join_cgroup, A, WEB);
	SWITCH(50, 0, A, RUNNABLE);
	end_at(self, 60);
	EXPECT_EQ(30, TOTALS(A)->throttled_ns);
}

TEST_F(model, a_task_that_is_moved_out_leaves_its_siblings_throttled)
{
	set_up_cgroups(self);
	AT(30, 0, join_cgroup, A, BATCH);
	SWITCH(50, 0, A, SLEEPING);
	SWITCH(90, 0, C, SLEEPING);
	end_at(self, 110);
	EXPECT_EQ(10, TOTALS(A)->throttled_ns);
	EXPECT_EQ(20, CAUSE(A, CONTENDED));
	EXPECT_EQ(70, TOTALS(C)->throttled_ns);
	EXPECT_EQ(0, self->model->cpus[0]->throttles.nr);
}

TEST_F(model, a_throttle_ends_when_the_last_that_it_holds_is_moved_out)
{
	set_up_cgroups(self);
	AT(30, 0, join_cgroup, A, BATCH);
	AT(40, 0, join_cgroup, C, BATCH);
	AT(50, 0, join_cgroup, HIGH, SVC);
	waking(self->s, HIGH, 0);
	end_at(self, 110);
	EXPECT_EQ(20, TOTALS(C)->throttled_ns);
	EXPECT_EQ(0, TOTALS(HIGH)->throttled_ns);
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

TEST_HARNESS_MAIN
