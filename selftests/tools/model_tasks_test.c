// SPDX-License-Identifier: GPL-2.0-only
/* The lives of tasks, and their attributes. */
#include <linux/sched.h>

#include "lib/model_fixture.h"
#include "analysis/groups.h"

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
