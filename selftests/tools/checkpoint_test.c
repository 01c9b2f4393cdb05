// SPDX-License-Identifier: GPL-2.0-only
/* A model that skips to a checkpoint goes on just as one that was fed every event. */
#include "kselftest_harness.h"
#include "lib/random.h"
#include "lib/spoilt.h"
#include "model/stretch.h"

/* A model, and a digest of all that it has reported of the time from @from_ns. */
struct run {
	struct observer observer;
	struct model *model;
	struct stretches stretches;
	u64 from_ns, digest;
};

static void digest(struct observer *observer, const struct task *task, u64 start_ns, u64 end_ns,
		   u64 facts)
{
	struct run *run = container_of(observer, struct run, observer);
	u64 words[] = { task ? task->utid : 0, max(start_ns, run->from_ns), end_ns, facts };

	for (size_t i = 0; i < ARRAY_SIZE(words) && end_ns > run->from_ns; i++)
		run->digest = (run->digest ^ words[i]) * 0x100000001b3ULL;
}

/* How a wait is cut into segments depends on its history from before the checkpoint. */
static void on_segment(struct observer *observer, const struct segment *segment)
{
	if (!segment->wait)
		digest(observer, segment->task, segment->start_ns, segment->end_ns,
		       segment->reason + 256 * (segment->site ? segment->site->id : 0));
}

static void on_slice(struct observer *observer, const struct slice *slice)
{
	digest(observer, slice->task, slice->start_ns, slice->end_ns, slice->end_state);
}

static void on_wait(struct observer *observer, const struct wait *wait)
{
	digest(observer, wait->task, wait->start_ns, wait->end_ns,
	       wait->throttled_ns << 16 | wait->cpu << 4 | wait->origin << 1 | wait->known);
	digest(observer, wakeup_waker(wait->wakeup), wait->start_ns, wait->end_ns, 0);
}

static void start(struct run *run, struct script *s, size_t nr_events)
{
	*run = (struct run){ { .segment = on_segment, .slice = on_slice, .wait = on_wait },
			     model_new(&s->source.info), .from_ns = U64_MAX };
	model_observe(run->model, &run->observer);
	stretches_attach(&run->stretches, run->model);
	model_feed(run->model, s->events.items, nr_events);
}

static struct bytes save(struct run *run)
{
	struct bytes bytes = {};

	checkpoint_save(run->model, &(struct aliases){}, &bytes);
	return bytes;
}

static void finish(struct run *run, struct script *s, size_t first)
{
	run->from_ns = run->model->now_ns;
	model_feed(run->model, s->events.items + first, s->events.nr - first);
	model_finish(run->model);
}

static void stop(struct run *run)
{
	model_free(run->model);
	stretches_free(&run->stretches);
}

TEST(a_model_that_skips_goes_on_as_one_that_does_not)
{
	for (u64 seed = 0; seed < 400; seed++) {
		struct arena arena = {};
		struct script *s = make_trace(seed, &arena);
		u64 random = seed;
		size_t cut = 1 + random_below(&random, s->events.nr);
		struct bytes saved, ends[2];
		struct run fed, skipping;

		start(&fed, s, cut);
		saved = save(&fed);
		start(&skipping, s, 1 + random_below(&random, cut));
		ASSERT_TRUE(checkpoint_restore(skipping.model, &saved)) TH_LOG("seed %llu", seed);
		finish(&fed, s, cut);
		finish(&skipping, s, cut);
		ASSERT_EQ(fed.digest, skipping.digest) TH_LOG("seed %llu", seed);
		ends[0] = save(&fed);
		ends[1] = save(&skipping);
		ASSERT_EQ(ends[0].nr, ends[1].nr) TH_LOG("seed %llu", seed);
		ASSERT_EQ(0, memcmp(ends[0].items, ends[1].items, ends[0].nr));
		array_free(&ends[0]);
		array_free(&ends[1]);
		array_free(&saved);
		stop(&fed);
		stop(&skipping);
		free_trace(s, &arena);
	}
}

TEST(wrong_bytes_are_refused_or_harmless)
{
	int nr_refused = 0, nr_tries = 3000;

	for (u64 seed = 0; seed < nr_tries; seed++) {
		struct arena arena = {};
		struct script *s = make_trace(seed % 16, &arena);
		struct bytes saved;
		u64 random = seed;
		struct run run;

		start(&run, s, s->events.nr / 2);
		saved = save(&run);
		stop(&run);
		saved.items[random_below(&random, saved.nr)] = random_below(&random, 6);
		start(&run, s, 1 + seed % 100);
		if (checkpoint_restore(run.model, &saved))
			finish(&run, s, s->events.nr / 2);
		else
			nr_refused++;
		stop(&run);
		array_free(&saved);
		free_trace(s, &arena);
	}
	EXPECT_GT(nr_refused, nr_tries / 10);
}

TEST_HARNESS_MAIN
