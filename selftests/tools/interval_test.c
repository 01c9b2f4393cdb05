// SPDX-License-Identifier: GPL-2.0-only
/* The figures behind top. */
#include "kselftest_harness.h"
#include "analysis/interval.h"
#include "analysis/totals.h"
#include "lib/simulator.h"

enum { VICTIM = 100, HOG, TWIN, SLEEPER, FIRST_CHILD };

struct rig {
	struct script *s;
	struct model *model;
	struct filter_spec spec;
	struct filter filter;
	struct intervals intervals;
	struct interval last;
	size_t nr_fed;
};

static void rig_start(struct rig *rig, struct script *s)
{
	*rig = (struct rig){ .s = s, .model = model_new(&s->source.info) };
	filter_attach(&rig->filter, &rig->spec, rig->model, NULL);
	intervals_attach(&rig->intervals, &rig->filter);
}

static void rig_end(struct rig *rig)
{
	model_free(rig->model);
	intervals_free(&rig->intervals);
	interval_free(&rig->last);
	script_free(rig->s);
}

static void cut_after(struct rig *rig, size_t nr_events)
{
	model_feed(rig->model, rig->s->events.items + rig->nr_fed, nr_events - rig->nr_fed);
	rig->nr_fed = nr_events;
	interval_free(&rig->last);
	intervals_cut(&rig->intervals, &rig->last);
}

static void cut_at(struct rig *rig, u64 time_ns)
{
	at(rig->s, time_ns, 0);
	tick(rig->s);
	cut_after(rig, rig->s->events.nr);
}

static struct interval_task row(const struct rig *rig, u32 tid)
{
	array_for_each(task, &rig->last.tasks) {
		if (task->tid == tid)
			return *task;
	}
	return (struct interval_task){};
}

TEST(a_long_wait_is_booked_as_it_passes_and_counted_when_it_ends)
{
	struct script *s = script_new();
	struct rig rig;

	rig_start(&rig, s);
	at(s, 0, 0);
	identify(s, HOG, HOG, "hog");
	identify(s, TWIN, TWIN, "hog");
	running(s, HOG);
	at(s, 40 * MS, 0);
	waking(s, VICTIM, 0);
	cut_at(&rig, 100 * MS);
	EXPECT_EQ(60 * MS, row(&rig, VICTIM).wait_ns);
	EXPECT_EQ(60 * MS, row(&rig, VICTIM).open_ns);
	EXPECT_EQ(0, row(&rig, VICTIM).waits);
	EXPECT_EQ(HOG, row(&rig, VICTIM).culprits[0].tid);
	EXPECT_EQ(60 * MS, rig.last.cpus.items[0].queued_ns);

	at(s, 120 * MS, 0);
	switch_to(s, TWIN, STATE_DEAD);
	at(s, 150 * MS, 0);
	switch_to(s, VICTIM, STATE_SLEEPING);
	cut_at(&rig, 200 * MS);
	EXPECT_EQ(50 * MS, row(&rig, VICTIM).wait_ns);
	EXPECT_EQ(50 * MS, row(&rig, VICTIM).run_ns);
	EXPECT_EQ(110 * MS, row(&rig, VICTIM).wait_max_ns);
	EXPECT_EQ(1, rig.last.decades[5]);
	EXPECT_EQ(20 * MS, row(&rig, HOG).run_ns);
	/* Two threads of one name are one culprit. */
	EXPECT_EQ(50 * MS, row(&rig, VICTIM).culprits[0].ns);
	EXPECT_EQ(0, row(&rig, VICTIM).culprits[0].tid);
	rig_end(&rig);
}

TEST(programs_of_one_name_in_two_cgroups_stay_apart)
{
	struct script *s = script_new();
	struct interval_task victim;
	struct rig rig;

	rig_start(&rig, s);
	rig.intervals.by = BY_POOL;
	at(s, 0, 0);
	new_cgroup(s, 2, 1, "/a");
	new_cgroup(s, 3, 1, "/b");
	for (u32 tid = VICTIM; tid <= TWIN; tid++) {
		identify(s, tid, tid, "node");
		join_cgroup(s, tid, tid == TWIN ? 3 : 2);
	}
	running(s, HOG);
	waking(s, VICTIM, 0);
	at(s, 10 * MS, 0);
	switch_to(s, TWIN, STATE_SLEEPING);
	cut_at(&rig, 40 * MS);
	victim = row(&rig, VICTIM);
	ASSERT_EQ(30 * MS, victim.culprits[0].ns);
	EXPECT_STREQ("/b", victim.culprits[0].cgroup->path);
	EXPECT_EQ(10 * MS, victim.culprits[1].ns);

	rig.intervals.by = BY_CGROUP;
	cut_at(&rig, 50 * MS);
	ASSERT_EQ(2, rig.last.tasks.nr);
	EXPECT_EQ(2, row(&rig, 0).nr_threads);
	EXPECT_EQ(50 * MS, row(&rig, 0).open_ns);
	EXPECT_EQ(10 * MS, row(&rig, 0).time.ns[REASON_CONTENDED]);
	rig_end(&rig);
}

/* Both a starving task and a sleeper that may be waiting would keep all history otherwise. */
TEST(memory_stays_flat_while_tasks_come_and_go)
{
	struct script *s = script_new();
	u32 child = FIRST_CHILD;
	struct rig rig;
	u64 ns = 0;

	rig_start(&rig, s);
	at(s, ns, 0);
	running(s, SLEEPER);
	waking(s, SLEEPER, 0);
	switch_to(s, HOG, STATE_SLEEPING);
	waking(s, VICTIM, 0);
	for (int frame = 0; frame < 200; frame++) {
		for (int i = 0; i < 50; i++, child++) {
			at(s, ns += MS, 0);
			forks(s, child, child, "child");
			waking(s, child, 0)->type = EVENT_WAKEUP_NEW;
			switch_to(s, child, STATE_PREEMPTED);
			at(s, ns += MS, 0);
			switch_to(s, HOG, STATE_DEAD);
		}
		cut_at(&rig, ns += MS);
		ASSERT_EQ(101 * MS, row(&rig, VICTIM).causes.ns[CAUSE_CONTENDED]);
		ASSERT_EQ(4, rig.model->tasks.nr);
		ASSERT_LE(rig.model->processes.nr + rig.model->history_size, 1);
		ASSERT_EQ(1, rig.model->history_marks.nr);
	}
	rig_end(&rig);
}

struct sums {
	u64 run_ns, wait_ns, throttled_ns, switches;
};

static struct sums sum_whole_trace(struct script *s)
{
	struct model *model = model_new(&s->source.info);
	struct filter_spec spec = {};
	struct totals totals;
	struct filter filter;
	struct sums sums = {};

	filter_attach(&filter, &spec, model, NULL);
	totals_attach(&totals, &filter);
	model_feed(model, s->events.items, s->events.nr);
	model_finish(model);
	model_for_each_task(task, model) {
		const struct task_totals *own = task_totals(&totals, task);

		sums.run_ns += task->idle ? 0 : own->run_ns;
		sums.wait_ns += own->waits.sum;
		sums.throttled_ns += own->throttled_ns;
	}
	sums.switches = totals.switches;
	model_free(model);
	totals_free(&totals);
	return sums;
}

TEST(the_intervals_add_up_to_the_whole_trace)
{
	for (u64 seed = 0; seed < 40; seed++) {
		struct simulation simulation = {
			seed, 1 + seed % 4, 2 + seed % 11, .lives = seed % 2, .quotas = seed % 3,
		};
		struct script *s = simulate(&simulation, 2000);
		struct sums whole = sum_whole_trace(s), parts = {};
		struct rig rig;

		rig_start(&rig, s);
		while (rig.nr_fed < s->events.nr) {
			cut_after(&rig, min(rig.nr_fed + 50 + seed, (u64)s->events.nr));
			array_for_each(task, &rig.last.tasks) {
				ASSERT_LE(task->run_ns + task->wait_ns,
					  rig.last.end_ns - rig.last.start_ns);
				parts.run_ns += task->run_ns;
				parts.wait_ns += task->wait_ns;
				parts.throttled_ns += task->causes.ns[CAUSE_THROTTLED];
			}
			array_for_each(cpu, &rig.last.cpus)
				parts.switches += cpu->switches;
		}
		EXPECT_EQ(whole.run_ns, parts.run_ns);
		EXPECT_EQ(whole.wait_ns, parts.wait_ns);
		EXPECT_EQ(whole.throttled_ns, parts.throttled_ns);
		EXPECT_EQ(whole.switches, parts.switches);
		rig_end(&rig);
	}
}

TEST_HARNESS_MAIN
