// SPDX-License-Identifier: GPL-2.0-only
#include "import/open.h"
#include "model/history.h"

#include "fuzz.h"

struct checker {
	struct observer observer;
	u64 sliced_ns;		/* over all CPUs, so it may wrap */
};

static void on_slice(struct observer *observer, const struct slice *slice)
{
	require(slice->start_ns <= slice->end_ns);
	container_of(observer, struct checker, observer)->sliced_ns +=
		slice->end_ns - slice->start_ns;
}

static void add_blame(void *sum_ns, const struct slice *part)
{
	*(u64 *)sum_ns += part->end_ns - part->start_ns;
}

static void on_wait(struct observer *observer, const struct wait *wait)
{
	u64 caused_ns = 0, blamed_ns = 0;
	struct causes causes;

	require(!wait->task->idle && wait->start_ns <= wait->end_ns);
	if (!wait->known)
		return;
	causes = wait_causes(observer->model, wait);
	for (int cause = 0; cause < NR_CAUSES; cause++)
		caused_ns += causes.ns[cause];
	wait_blame(observer->model, wait, add_blame, &blamed_ns);
	require(caused_ns == wait->end_ns - wait->start_ns);
	require(blamed_ns == causes.ns[CAUSE_CONTENDED]);
}

static void on_sleep(struct observer *observer, const struct sleep *sleep)
{
	require(sleep->start_ns <= sleep->end_ns);
}

void fuzz_trace(const void *data, size_t size)
{
	struct checker checker = {
		{ .slice = on_slice, .wait = on_wait, .sleep = on_sleep, .needs_history = true }
	};
	struct source *source = format_open(input_open_memory("input", data, size));
	struct model *model;

	if (!source)
		return;
	model = model_new(&source->info);
	model_observe(model, &checker.observer);
	if (!model_read(model, source)) {
		model_finish(model);
		model_for_each_cpu(cpu, model)
			checker.sliced_ns -= model->now_ns - model->start_ns;
		require(!checker.sliced_ns);
	}
	model_free(model);
	source->close(source);
}
