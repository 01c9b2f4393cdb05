// SPDX-License-Identifier: GPL-2.0-only
/* Critical paths of random schedules, against an oracle that keeps every segment. */
#include <kselftest_harness.h>
#include <math.h>

#include "analysis/holdups.h"
#include "analysis/walk.h"
#include "lib/simulator.h"

#define SEEDS	24
#define EVENTS	3000

struct kept {
	const struct task *task, *waker;
	u64 start_ns, end_ns;
	u8 reason;
};

struct trial {
	struct observer observer;
	struct script *script;
	struct model *model;
	struct graph plain, with_jobs, moments;
	struct window whole;
	ARRAY(struct kept) segments;
	ARRAY(struct node) steps;
};

static void keep_segment(struct observer *observer, const struct segment *segment)
{
	array_push(&container_of(observer, struct trial, observer)->segments,
		   { segment->task, wakeup_waker(segment->wakeup), segment->start_ns,
		     segment->end_ns, segment->reason });
}

static void keep_step(void *trial, const struct node *step)
{
	array_push(&((struct trial *)trial)->steps, *step);
}

static void start_trial(struct trial *trial, u64 seed)
{
	struct simulation simulation = {
		seed, 1 + seed % 4, 3 + seed % 9, .lives = seed & 1, .quotas = seed & 2,
		.early_wakeups = seed & 4, .losses = seed % 3 == 0,
	};
	struct script *script = simulate(&simulation, EVENTS);

	*trial = (struct trial){
		{ .segment = keep_segment }, script, model_new(&script->source.info),
		.with_jobs.with_jobs = true,
		.whole = { script->events.items->time_ns, array_last(&script->events)->time_ns },
	};
	model_observe(trial->model, &trial->observer);
	graph_keep(&trial->plain, 0, U64_MAX);
	graph_keep(&trial->with_jobs, 0, U64_MAX);
	graph_attach(&trial->plain, trial->model);
	graph_attach(&trial->with_jobs, trial->model);
	holdups_attach(&trial->moments, trial->model, trial->whole, simulation.nr_tasks);
	model_read(trial->model, &script->source);
	model_finish(trial->model);
}

static void end_trial(struct trial *trial)
{
	model_free(trial->model);
	script_free(trial->script);
	graph_free(&trial->plain);
	graph_free(&trial->with_jobs);
	graph_free(&trial->moments);
	array_free(&trial->segments);
	array_free(&trial->steps);
}

static size_t walk(struct trial *trial, const struct graph *graph, const struct task *task)
{
	trial->steps.nr = 0;
	return walk_path(graph, task, trial->whole, keep_step, trial);
}

static struct kept segment_at(const struct trial *trial, const struct task *task, u64 time_ns)
{
	array_for_each(kept, &trial->segments) {
		if (kept->task == task && kept->start_ns <= time_ns && time_ns < kept->end_ns)
			return *kept;
	}
	return (struct kept){ task, .reason = REASON_UNKNOWN };
}

static struct kept oracle(const struct trial *trial, const struct task *task, u64 time_ns)
{
	struct kept kept = segment_at(trial, task, time_ns);

	if (task->parent && !task->parent->idle && time_ns < task->first_ns)
		return oracle(trial, task->parent, time_ns);
	return kept.waker ? oracle(trial, kept.waker, time_ns) : kept;
}

TEST(each_step_is_where_the_wakers_lead)
{
	size_t nr_followed = 0;

	for (u64 seed = 1; seed <= SEEDS; seed++) {
		const struct task *task;
		struct trial trial;

		start_trial(&trial, seed);
		task = array_last(&trial.segments)->task;
		walk(&trial, &trial.plain, task);
		array_for_each(step, &trial.steps) {
			struct kept first = oracle(&trial, task, step->start_ns);
			struct kept last = oracle(&trial, task, step->end_ns - 1);

			ASSERT_TRUE(step->task == first.task && step->reason == first.reason &&
				    step->task == last.task && step->reason == last.reason)
				TH_LOG("seed %llu, at %llu", seed, step->start_ns);
			nr_followed += step->task != task;
		}
		end_trial(&trial);
	}
	EXPECT_GT(nr_followed, 1000);
}

TEST(steps_tile_the_time_at_a_linear_cost)
{
	for (u64 seed = 1; seed <= SEEDS; seed++) {
		struct trial trial;

		start_trial(&trial, seed);
		model_for_each_task(task, trial.model) {
			u64 at_ns = trial.whole.start_ns;

			if (task->idle)
				continue;
			ASSERT_LE(walk(&trial, &trial.with_jobs, task), trial.model->wakeups + 1);
			array_for_each(step, &trial.steps) {
				ASSERT_EQ(at_ns, step->start_ns);
				ASSERT_LT(step->start_ns, step->end_ns);
				at_ns = step->end_ns;
			}
			ASSERT_EQ(trial.whole.end_ns, at_ns);
		}
		end_trial(&trial);
	}
}

TEST(holdups_are_near_the_totals_of_the_whole_paths)
{
	for (u64 seed = 1; seed <= SEEDS; seed++) {
		double error[NR_REASONS] = {};
		struct shares sleepers = {};
		struct holdups holdups;
		struct trial trial;
		u64 asleep_ns = 0;

		start_trial(&trial, seed);
		array_for_each(kept, &trial.segments) {
			if (reason_info[kept->reason].status != TASK_SLEEPING)
				continue;
			shares_add_task(&sleepers, kept->task, 1, 1);
			asleep_ns += kept->end_ns - kept->start_ns;
			walk_path(&trial.plain, kept->task,
				  (struct window){ kept->start_ns, kept->end_ns }, keep_step,
				  &trial);
		}
		array_for_each(step, &trial.steps)
			error[step->reason] += (double)(step->end_ns - step->start_ns) / asleep_ns;
		shares_rank(&sleepers);
		holdups = holdups_find(&trial.moments, &sleepers, ALL_REASONS);
		array_for_each(row, &holdups.rows)
			error[row->reason] -= row->share;
		for_each_reason(reason) {
			ASSERT_TRUE(fabs(error[reason]) < 0.05)
				TH_LOG("seed %llu: %s is off by %f", seed, reason_info[reason].key,
				       error[reason]);
		}
		array_free(&holdups.rows);
		shares_free(&sleepers);
		end_trial(&trial);
	}
}

TEST_HARNESS_MAIN
