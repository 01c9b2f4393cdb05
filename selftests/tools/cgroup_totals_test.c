// SPDX-License-Identifier: GPL-2.0-only
/* The counters behind stat --by cgroup. */
#include "analysis/cgroup_totals.h"
#include "kselftest_harness.h"
#include "lib/script.h"

enum { VICTIM = 100, FIRST_HOG };

#define fixture_data FIXTURE_DATA(totals)

FIXTURE(totals) {
	struct script *s;
	struct model *model;
	struct filter_spec spec;
	struct filter filter;
	struct cgroup_totals totals;
	u64 now_ns;
};

static void add_task_in_cgroup(struct script *s, u32 tid, u32 weight)
{
	struct {
		struct event_cgroup cgroup;
		char path[16];
	} described = { { tid, 1, .weight = weight } };

	sprintf(described.path, "/%u", tid);
	memmove((char *)&described + offsetof(struct event_cgroup, path), described.path, 16);
	add_event(s, EVENT_CGROUP, TID_UNKNOWN, &described, sizeof(described));
	identify(s, tid, tid, "task");
	join_cgroup(s, tid, tid);
}

FIXTURE_SETUP(totals)
{
	self->s = script_new();
	self->model = model_new(&self->s->source.info);
	filter_attach(&self->filter, &self->spec, self->model, NULL);
	cgroup_totals_init(&self->totals, 100);
	cgroup_totals_attach(&self->totals, &self->filter);
	at(self->s, 0, 0);
	running(self->s, TID_IDLE);
}

FIXTURE_TEARDOWN(totals)
{
	model_free(self->model);
	cgroup_totals_free(&self->totals);
	script_free(self->s);
}

static void run_for(fixture_data *self, u32 tid, u64 ns, enum task_state then)
{
	switch_to(self->s, tid, STATE_SLEEPING);
	at(self->s, self->now_ns += ns, 0);
	switch_to(self->s, TID_IDLE, then);
}

/* Returns the victim's counters. */
static const struct cgroup_counters *cut(fixture_data *self)
{
	model_read(self->model, &self->s->source);
	cgroup_totals_cut(&self->totals);
	cgroup_totals_prune(&self->totals, &(struct map){});
	return self->totals.list.items[0];
}

static u64 delay_behind(fixture_data *self, u32 weight, u32 hog_weight)
{
	add_task_in_cgroup(self->s, VICTIM, weight);
	add_task_in_cgroup(self->s, FIRST_HOG, hog_weight);
	run_for(self, VICTIM, MS, STATE_PREEMPTED);
	for (int i = 0; i < 3; i++) {
		run_for(self, FIRST_HOG, 600 * MS, STATE_SLEEPING);
		cut(self);
	}
	run_for(self, VICTIM, MS, STATE_SLEEPING);
	return cut(self)->delayed_ns;
}

TEST_F(totals, a_wait_behind_an_equal_is_a_delay_and_one_stall)
{
	EXPECT_EQ(1800 * MS, delay_behind(self, 39, 39));
	EXPECT_EQ(1, self->totals.list.items[0]->stalls);
	EXPECT_EQ(1, self->totals.list.items[0]->waits[NR_WAIT_BUCKETS - 1]);
}

TEST_F(totals, a_wait_that_a_low_weight_asks_for_is_neither)
{
	EXPECT_EQ(0, delay_behind(self, 10, 100));
	EXPECT_EQ(0, self->totals.list.items[0]->stalls);
}

TEST_F(totals, a_late_culprit_takes_a_place_and_no_time_is_dropped)
{
	const struct cgroup_counters *victim;
	u64 ns, late_ns = 0, nr_shown = 0;

	add_task_in_cgroup(self->s, VICTIM, 100);
	run_for(self, VICTIM, MS, STATE_PREEMPTED);
	for (u32 i = 0; i < 20; i++) {
		add_task_in_cgroup(self->s, FIRST_HOG + i, 100);
		run_for(self, FIRST_HOG + i, MS, STATE_SLEEPING);
	}
	cut(self);
	run_for(self, FIRST_HOG + 19, 50 * MS, STATE_SLEEPING);
	victim = cut(self);
	ns = victim->other_blame_ns;
	map_for_each(entry, &victim->blame) {
		const struct cgroup_blame *blame = entry->value;

		ns += blame->ns;
		nr_shown += blame->shown;
		late_ns += blame->shown && !strcmp(blame->culprit->name, "/120") ? blame->ns : 0;
	}
	EXPECT_EQ(MAX_SHOWN_CULPRITS, nr_shown);
	EXPECT_EQ(50 * MS, late_ns);
	EXPECT_EQ(70 * MS, ns);
}

TEST_F(totals, memory_stays_flat_while_cgroups_come_and_go)
{
	add_task_in_cgroup(self->s, VICTIM, 100);
	run_for(self, VICTIM, MS, STATE_PREEMPTED);
	for (u32 tid = FIRST_HOG; tid < 999; tid++) {
		add_task_in_cgroup(self->s, tid, 100);
		run_for(self, tid, MS, STATE_DEAD);
		ASSERT_LE(cut(self)->blame.nr, 2);
		ASSERT_LE(self->totals.list.nr, 3);
		ASSERT_LE(self->model->tasks.nr, 4);
	}
}

TEST_HARNESS_MAIN
