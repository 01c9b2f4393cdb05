// SPDX-License-Identifier: GPL-2.0-only
/* On random schedules, the queues and exported text must agree with the totals of the trace. */
#include "analysis/queues.h"
#include "analysis/totals.h"
#include "export/excerpt.h"
#include "import/open.h"
#include "kselftest_harness.h"
#include "lib/simulator.h"

#define NR_SEEDS	16
#define NR_EVENTS	2000

struct analysis {
	struct model *model;
	struct filter filter;
	struct totals totals;
};

static struct script *schedule(u64 seed)
{
	return simulate(&(struct simulation){
		.seed = seed, .nr_cpus = 1 + seed % 4, .nr_tasks = 9, .lives = seed & 1,
		.quotas = seed & 2, .early_wakeups = seed & 4, .losses = seed & 8,
	}, NR_EVENTS);
}

static void start(struct analysis *analysis, struct source *source, const struct filter_spec *spec)
{
	analysis->model = model_new(&source->info);
	filter_attach(&analysis->filter, spec, analysis->model, NULL);
	totals_attach(&analysis->totals, &analysis->filter);
}

static void run(struct analysis *analysis, struct source *source)
{
	model_read(analysis->model, source);
	model_finish(analysis->model);
}

static void stop(struct analysis *analysis, struct source *source)
{
	model_free(analysis->model);
	totals_free(&analysis->totals);
	source->close(source);
}

static char *describe(const struct analysis *analysis)
{
	const struct model *model = analysis->model;
	size_t size;
	char *text;
	FILE *file = open_memstream(&text, &size);

	fprintf(file, "%llu %llu %llu %llu %llu\n", model->start_ns, model->now_ns, model->events,
		model->lost, model->gaps);
	model_for_each_task(task, model) {
		const struct task_totals *own = task_totals(&analysis->totals, task);

		fprintf(file, "%u %s %s %d %u: %llu %llu %llu %llu %llu", task->tid, task->name,
			task_cgroup_path(task) ?: "", task->idle ? 0 : task->prio,
			task->idle ? 0 : task->policy, own->run_ns, own->waits.sum,
			own->throttled_ns, own->unknown_waits, own->migrations);
		for (int reason = 0; reason < NR_SWITCH_KINDS; reason++)
			fprintf(file, " %llu", own->switches[reason]);
		fputc('\n', file);
	}
	fclose(file);
	return text;
}

TEST(ftrace_reads_back)
{
	for (u64 seed = 0; seed < NR_SEEDS; seed++) {
		struct source *source = &schedule(seed)->source;
		struct filter_spec all = {};
		char *text, *before, *after;
		struct analysis analysis;
		struct excerpt *writer;
		size_t size;
		FILE *file;

		file = open_memstream(&text, &size);
		writer = ftrace_writer(file);
		start(&analysis, source, &all);
		source = excerpt_attach(writer, &analysis.filter, source);
		run(&analysis, source);
		before = describe(&analysis);
		stop(&analysis, source);
		excerpt_free(writer);
		fclose(file);

		source = format_open(input_open_memory("export", text, size));
		ASSERT_TRUE(source);
		start(&analysis, source, &all);
		run(&analysis, source);
		after = describe(&analysis);
		stop(&analysis, source);
		ASSERT_STREQ(before, after);
		free(before);
		free(after);
		free(text);
	}
}

TEST(queues_add_up_to_the_totals)
{
	for (u64 seed = 0; seed < 2 * NR_SEEDS; seed++) {
		struct script *s = schedule(seed);
		u64 length_ns = array_last(&s->events)->time_ns - s->events.items->time_ns;
		struct filter_spec spec = {
			.from = { seed >= NR_SEEDS, .ns = length_ns / 3 },
			.to = { seed >= NR_SEEDS, .ns = length_ns / 2 },
		};
		u64 waiting_ns = 0, throttled_ns = 0;
		struct analysis analysis;
		struct queues queues;

		start(&analysis, &s->source, &spec);
		queues_attach(&queues, &analysis.filter, 0, 1 + seed);
		run(&analysis, &s->source);
		ASSERT_LE(queues.nr_intervals, 1 + seed);
		model_for_each_cpu(cpu, analysis.model) {
			const struct cpu_totals *expected = &analysis.totals.cpus[cpu->id];
			struct queue_figures total = queues_total(&queues, cpu->id);

			ASSERT_EQ(expected->busy_ns, total.busy_ns);
			ASSERT_EQ(expected->idle_ns, total.idle_ns);
			ASSERT_EQ(expected->migrations_in, total.migrations_in);
			for (size_t i = 0; i + 1 < queues.nr_intervals; i++)
				ASSERT_EQ(queues.interval_ns,
					  queue_duration_ns(queues_at(&queues, cpu->id, i)));
			waiting_ns += total.waiting_ns + total.throttled_ns;
			throttled_ns += total.throttled_ns;
		}
		model_for_each_task(task, analysis.model) {
			waiting_ns -= task_totals(&analysis.totals, task)->waits.sum;
			throttled_ns -= task_totals(&analysis.totals, task)->throttled_ns;
		}
		ASSERT_EQ(0, waiting_ns);
		ASSERT_EQ(0, throttled_ns);
		stop(&analysis, &s->source);
		queues_free(&queues);
	}
}

TEST_HARNESS_MAIN
