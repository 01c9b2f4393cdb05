// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "output/json.h"
#include "output/table.h"
#include "views/report/trends.h"

/* Level n holds waits from 10^(n / LEVELS_PER_DECADE) ns, and the two at the ends all beyond. */
#define LEVELS_PER_DECADE	4
#define LOWEST_LEVEL		(2 * LEVELS_PER_DECADE)
#define NR_LEVELS		(14 * LEVELS_PER_DECADE)
/* Over all CPUs. */
#define MAX_QUEUE_INTERVALS	(1 << 18)

struct heat_cell {
	u64 count;
	u64 start_ns, wait_ns;		/* these three are of its longest wait */
	u32 utid;
};

static u64 column_ns(const struct detail *detail)
{
	return (detail->end_ns - detail->start_ns) / TREND_COLUMNS + 1;
}

static void on_wait(struct observer *observer, const struct wait *whole)
{
	struct trends *trends = container_of(observer, struct trends, observer);
	const struct detail *detail = trends->detail;
	struct wait wait = *whole;
	struct heat_cell *cell;
	u64 start_ns, wait_ns;
	int level;

	if (!wait.known || !filter_task(trends->filter, wait.task) ||
	    !filter_wait(trends->filter, &wait) || wait.start_ns > detail->end_ns)
		return;
	start_ns = wait.start_ns - detail->start_ns;
	wait_ns = wait.end_ns - wait.start_ns;
	level = LEVELS_PER_DECADE * log10(wait_ns ?: 1);
	level = min(max(level, LOWEST_LEVEL), NR_LEVELS - 1);
	cell = &trends->heat[start_ns / column_ns(detail) * NR_LEVELS + level];
	if (!cell->count++ || wait_ns > cell->wait_ns)
		*cell = (struct heat_cell){ cell->count, start_ns, wait_ns, wait.task->utid };
}

/* The first sample only sets the base: what it counts may be from before the first event. */
static void on_event(struct observer *observer, const struct event *event,
		     const struct event_tasks *tasks)
{
	struct trends *trends = container_of(observer, struct trends, observer);
	u64 since_ns = trends->sampled_ns, now_ns = observer->model->now_ns;
	struct event_cost before = trends->sampled;
	struct cost_step *step;

	if (event->type != EVENT_COST)
		return;
	trends->sampled_ns = now_ns;
	trends->sampled = *event->cost;
	if (!since_ns || now_ns <= trends->detail->start_ns || since_ns >= trends->detail->end_ns)
		return;
	step = trends->costs.nr ? array_last(&trends->costs) : NULL;
	if (!step || step->end_ns - step->start_ns >= column_ns(trends->detail)) {
		step = array_add(&trends->costs);
		step->start_ns = since_ns;
	}
	step->end_ns = now_ns;
	step->cost.probe_ns += max(event->cost->probe_ns, before.probe_ns) - before.probe_ns;
	step->cost.reader_ns += max(event->cost->reader_ns, before.reader_ns) - before.reader_ns;
}

void trends_attach(struct trends *trends, const struct filter *filter, const struct detail *detail)
{
	u32 nr_cpus = filter->earlier->observer.model->nr_cpus ?: 1;
	u32 nr_intervals = min(2U * TREND_COLUMNS, MAX_QUEUE_INTERVALS / nr_cpus);

	*trends = (struct trends){
		.observer = { .wait = on_wait, .event = on_event },
		.filter = filter,
		.detail = detail,
		.heat = xcalloc(TREND_COLUMNS * NR_LEVELS, sizeof(*trends->heat)),
	};
	model_observe(filter->observer.model, &trends->observer);
	queues_attach(&trends->queues, filter,
		      (detail->end_ns - detail->start_ns) / nr_intervals + 1, nr_intervals);
}

void trends_free(struct trends *trends)
{
	free(trends->heat);
	queues_free(&trends->queues);
	array_free(&trends->costs);
}

static void print_heat(const struct trends *trends, struct output *out)
{
	static const struct column columns[] = {
		{ "column" }, { "level" }, { "count" }, { "start_ns" }, { "wait_ns" }, { "utid" },
	};
	struct table *table;

	json_begin_object(out, "heat");
	json_write(out, "column_ns", json_u64(column_ns(trends->detail)));
	json_write(out, "levels_per_decade", json_u64(LEVELS_PER_DECADE));
	json_write(out, "lowest_level", json_u64(LOWEST_LEVEL));
	table = table_open(out, "cells", columns, ARRAY_SIZE(columns), 0);
	for (int i = 0; i < TREND_COLUMNS * NR_LEVELS; i++) {
		const struct heat_cell *cell = &trends->heat[i];

		if (!cell->count)
			continue;
		table_u64(table, i / NR_LEVELS);
		table_u64(table, i % NR_LEVELS);
		table_u64(table, cell->count);
		table_u64(table, cell->start_ns);
		table_u64(table, cell->wait_ns);
		table_u64(table, cell->utid);
	}
	table_close(table);
	json_end(out);
}

static void print_costs(const struct trends *trends, struct output *out)
{
	static const struct column columns[] = {
		{ "start_ns" }, { "end_ns" }, { "probe_ns" }, { "reader_ns" },
	};
	struct table *table = table_open(out, "cost_steps", columns, ARRAY_SIZE(columns), 0);

	array_for_each(step, &trends->costs) {
		table_s64(table, step->start_ns - trends->detail->start_ns);
		table_s64(table, step->end_ns - trends->detail->start_ns);
		table_u64(table, step->cost.probe_ns);
		table_u64(table, step->cost.reader_ns);
	}
	table_close(table);
}

static void print_queue_steps(const struct trends *trends, struct output *out)
{
	static const struct column columns[] = {
		{ "start_ns" }, { "end_ns" }, { "waiting_ns" }, { "throttled_ns" },
		{ "unknown_ns" },
	};
	struct table *table = table_open(out, "queue_steps", columns, ARRAY_SIZE(columns), 0);
	const struct queues *queues = &trends->queues;
	const struct detail *detail = trends->detail;

	for (size_t i = 0; i < queues->nr_intervals; i++) {
		u64 end_ns = min(queues_start_ns(queues, i + 1), filter_end_ns(trends->filter));
		struct queue_figures sum = {};

		model_for_each_cpu(cpu, trends->observer.model) {
			const struct queue_figures *figures = queues_at(queues, cpu->id, i);

			if (!filter_cpu(trends->filter, cpu->id))
				continue;
			sum.waiting_ns += figures->waiting_ns;
			sum.throttled_ns += figures->throttled_ns;
			sum.unknown_ns += figures->unknown_ns;
		}
		table_u64(table, queues_start_ns(queues, i) - detail->start_ns);
		table_u64(table, end_ns - detail->start_ns);
		table_u64(table, sum.waiting_ns);
		table_u64(table, sum.throttled_ns);
		table_u64(table, sum.unknown_ns);
	}
	table_close(table);
}

static void print_queue_totals(const struct trends *trends, struct output *out)
{
	static const struct column columns[] = {
		{ "mean_waiting" }, { "max_waiting" }, { "idle_while_waiting_ns" },
	};
	struct table *table = table_open(out, "queues", columns, ARRAY_SIZE(columns), 0);

	model_for_each_cpu(cpu, trends->observer.model) {
		struct queue_figures total = queues_total(&trends->queues, cpu->id);

		if (!filter_cpu(trends->filter, cpu->id))
			continue;
		table_real(table, queue_mean(&total));
		table_u64(table, total.max_waiting);
		table_u64(table, total.idle_while_waiting_ns);
	}
	table_close(table);
}

void trends_print(const struct trends *trends, struct output *out)
{
	print_heat(trends, out);
	print_queue_steps(trends, out);
	print_queue_totals(trends, out);
	print_costs(trends, out);
}
