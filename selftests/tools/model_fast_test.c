// SPDX-License-Identifier: GPL-2.0-only
/* The model's fast paths tell observers the same as its slow ones, and leave the same state. */
#include "kselftest_harness.h"
#include "lib/spoilt.h"
#include "model/checkpoint.h"
#include "model/history.h"

enum listening { TO_SLICES, TO_SEGMENTS, TO_SUMS, TO_EVENTS, TO_SOME_TASKS, NR_LISTENINGS };

struct run {
	struct observer observer;
	enum listening listening;
	u64 digest, nr_ahead, nr_wrong, nr_unwanted;
	struct observer sleeps;		/* beside one that sums */
};

static struct run *run_of(struct observer *observer)
{
	return container_of(observer, struct run, observer);
}

#define digest(observer, ...) do {							\
	u64 words[] = { __LINE__, __VA_ARGS__ }, *sum = &run_of(observer)->digest;	\
											\
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)					\
		*sum = (*sum ^ words[i]) * 0x100000001b3ULL;				\
} while (0)

static u32 id(const struct task *task)
{
	return task ? task->utid : 0;
}

/* Every other task is muted for the rest of each millisecond in which it is heard of. */
static bool is_unwanted(struct observer *observer, struct task *task)
{
	u64 now_ns = observer->model->now_ns;
	struct run *run = run_of(observer);

	if (run->listening != TO_SOME_TASKS || task->utid % 2)
		return false;
	model_mute(task, now_ns - now_ns % NSEC_PER_MSEC + NSEC_PER_MSEC);
	run->nr_unwanted++;
	return true;
}

static void digest_segment(struct observer *observer, const struct segment *segment)
{
	digest(observer, id(segment->task), segment->start_ns, segment->end_ns, segment->cpu,
	       segment->reason, id(segment->culprit), !segment->cgroup, !segment->wait,
	       !segment->wakeup, !segment->site, segment->object_id);
}

static void on_segment(struct observer *observer, const struct segment *segment)
{
	struct times *times = task_data(observer, segment->task);

	if (is_unwanted(observer, segment->task))
		return;
	times->ns[segment->reason] += segment->end_ns - segment->start_ns;
	if (run_of(observer)->listening == TO_SUMS)
		model_sum_into(observer->model, segment->task, times);
	else
		digest_segment(observer, segment);
}

static void on_sleep_segment(struct observer *sleeps, const struct segment *segment)
{
	if (sleeps->only_reasons & BIT(segment->reason))
		digest_segment(&container_of(sleeps, struct run, sleeps)->observer, segment);
}

static void on_wakeup(struct observer *observer, struct task *task, const struct wakeup *wakeup,
		      const struct event *event)
{
	if (!is_unwanted(observer, task))
		digest(observer, id(task), task->status, wakeup->time_ns, id(wakeup_waker(wakeup)),
		       wakeup->cpu, wakeup->context);
}

static void on_slice(struct observer *observer, const struct slice *slice)
{
	digest(observer, id(slice->task), slice->start_ns, slice->end_ns, slice->cpu, slice->prio,
	       slice->policy, slice->end_state, slice->open);
}

static void on_switch_out(struct observer *observer, struct task *task, const struct cpu *cpu,
			  enum task_state state)
{
	if (!is_unwanted(observer, task))
		digest(observer, id(task), task->status, cpu->id, state);
}

static void take_from_wait(void *context, const struct slice *part)
{
	struct wait *wait = context;

	if (part->task == wait->ahead)
		wait->end_ns -= part->end_ns - part->start_ns;
}

static void on_wait(struct observer *observer, const struct wait *wait)
{
	struct wait rest = *wait;

	if (is_unwanted(observer, wait->task))
		return;
	digest(observer, id(wait->task), wait->start_ns, wait->end_ns, wait->throttled_ns,
	       wait->cpu, wait->origin, wait->state, wait->known, wait->open, wait->nr_legs,
	       id(wakeup_waker(wait->wakeup)), wait->last_held, !wait->last_throttled_by);
	if (!wait->ahead)
		return;
	wait_blame(observer->model, wait, take_from_wait, &rest);
	run_of(observer)->nr_wrong += rest.end_ns != rest.start_ns;
	run_of(observer)->nr_ahead++;
}

static void on_sleep(struct observer *observer, const struct sleep *sleep)
{
	digest(observer, id(sleep->task), sleep->start_ns, sleep->end_ns, sleep->cpu, sleep->state,
	       sleep->known, sleep->open, id(wakeup_waker(sleep->wakeup)), sleep->task->status);
}

static void on_queue(struct observer *observer, const struct cpu *cpu)
{
	digest(observer, cpu->id, id(cpu->current), cpu->nr_waiting, cpu->nr_throttled);
}

static void on_event(struct observer *observer, const struct event *event,
		     const struct event_tasks *tasks)
{
	digest(observer, event->type, id(tasks->current), id(tasks->task));
}

static void digest_state(struct observer *observer)
{
	struct bytes bytes = {};

	checkpoint_save(observer->model, &(struct aliases){}, &bytes);
	digest(observer, hash_bytes(bytes.items, bytes.nr));
	array_free(&bytes);
}

static struct run play(struct script *s, enum listening listening, bool slow)
{
	struct model *model = model_new(&s->source.info);
	struct run run = { {
		.segment = listening != TO_SLICES ? on_segment : NULL,
		.queue = listening == TO_EVENTS ? on_queue : NULL,
		.sleep = listening == TO_EVENTS ? on_sleep : NULL,
		.event = listening == TO_EVENTS ? on_event : NULL,
		.wakeup = listening >= TO_EVENTS ? on_wakeup : NULL,
		.slice = on_slice, .switch_out = on_switch_out, .wait = on_wait,
		.task_data_size = sizeof(struct times),
	}, listening, .sleeps = {
		.segment = on_sleep_segment, .only_reasons = BIT(REASON_ASLEEP),
	} };

	model->slow_paths_only = slow;
	model_observe(model, &run.observer);
	if (listening == TO_SUMS && s->events.nr % 2)
		model_observe(model, &run.sleeps);
	for (size_t i = 0; i < s->events.nr; i += 100) {
		model_feed(model, s->events.items + i, min(s->events.nr - i, (size_t)100));
		digest_state(&run.observer);
	}
	model_finish(model);
	model_for_each_task(task, model)
		digest(&run.observer,
		       hash_bytes(task_data(&run.observer, task), sizeof(struct times)));
	model_free(model);
	return run;
}

TEST(the_fast_paths_do_as_the_slow_ones)
{
	u64 nr_ahead = 0, nr_spared = 0;

	for (u64 seed = 0; seed < 600; seed++) {
		enum listening listening = seed / 12 % NR_LISTENINGS;
		struct arena arena = {};
		struct script *s = make_trace(seed, &arena);
		struct run fast, slow;

		if (seed / 60 % 2)
			s->source.info.has ^= TRACE_HAS_EVERY_EVENT;
		fast = play(s, listening, false);
		slow = play(s, listening, true);
		ASSERT_EQ(slow.digest, fast.digest) TH_LOG("seed %llu", seed);
		ASSERT_EQ(0, fast.nr_wrong + slow.nr_ahead) TH_LOG("seed %llu", seed);
		nr_ahead += fast.nr_ahead;
		nr_spared += slow.nr_unwanted - fast.nr_unwanted;
		free_trace(s, &arena);
	}
	/* Only a fast path sets it. */
	EXPECT_GT(nr_ahead, 1000);
	EXPECT_GT(nr_spared, 1000);
}

TEST_HARNESS_MAIN
