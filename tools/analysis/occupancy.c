// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/occupancy.h"

/* A CPU's present interval. Its slices and gaps come in order, and leave no time out. */
struct cpu_interval {
	struct cpu_turn leader;
	struct map run_ns;		/* by utid, and 0 for the gaps */
};

static void add_turn(struct occupancy *occupancy, struct cpu_turn turn)
{
	if (turn.task)
		*(bool *)task_data(&occupancy->observer, turn.task) = true;
	*(struct cpu_turn *)spool_add(&occupancy->turns) = turn;
}

static void end_interval(struct occupancy *occupancy, struct cpu_interval *interval)
{
	if (interval->leader.length_ns)
		add_turn(occupancy, interval->leader);
	map_free_values(&interval->run_ns);
	interval->leader = (struct cpu_turn){};
}

static void credit(const struct occupancy *occupancy, struct cpu_interval *interval,
		   const struct task *task, u64 ns)
{
	struct cpu_turn *leader = &interval->leader;
	u32 utid = task ? task->utid : 0;
	u64 *run_ns = map_get(&interval->run_ns, utid);
	int rank = 0;

	if (!run_ns) {
		run_ns = xzalloc(sizeof(*run_ns));
		map_put(&interval->run_ns, utid, run_ns);
	}
	*run_ns += ns;
	leader->length_ns += ns;
	if (occupancy->filter->by_task)
		rank = occupancy_shows(occupancy, task) - occupancy_shows(occupancy, leader->task);
	if (rank > 0 || (!rank && *run_ns > leader->run_ns)) {
		leader->task = task;
		leader->run_ns = *run_ns;
	}
}

static void divide_slice(struct occupancy *occupancy, const struct slice *slice)
{
	struct cpu_interval *interval = &occupancy->intervals[slice->cpu];
	u64 interval_ns = occupancy->interval_ns, time_ns = slice->start_ns;

	do {
		u64 ns = min(slice->end_ns - time_ns, interval_ns - interval->leader.length_ns);

		interval->leader.start_ns = time_ns - interval->leader.length_ns;
		interval->leader.cpu = slice->cpu;
		credit(occupancy, interval, slice->task, ns);
		if (interval->leader.length_ns == interval_ns)
			end_interval(occupancy, interval);
		time_ns += ns;
	} while (time_ns < slice->end_ns);
}

static void on_slice(struct observer *observer, const struct slice *whole)
{
	struct occupancy *occupancy = container_of(observer, struct occupancy, observer);
	struct slice slice = *whole;
	u64 ns;

	if (!filter_slice(occupancy->filter, &slice))
		return;
	ns = slice.end_ns - slice.start_ns;
	if (occupancy->interval_ns)
		divide_slice(occupancy, &slice);
	else
		add_turn(occupancy,
			   (struct cpu_turn){ slice.start_ns, slice.cpu, ns, ns, slice.task });
}

static void on_end(struct observer *observer)
{
	struct occupancy *occupancy = container_of(observer, struct occupancy, observer);

	for (u32 cpu = 0; occupancy->intervals && cpu < observer->model->nr_cpus; cpu++)
		end_interval(occupancy, &occupancy->intervals[cpu]);
}

void occupancy_attach(struct occupancy *occupancy, const struct filter *filter, u64 interval_ns)
{
	*occupancy = (struct occupancy){
		.observer = { .slice = on_slice, .end = on_end, .task_data_size = sizeof(bool) },
		.turns.row_size = sizeof(struct cpu_turn),
		.filter = filter,
		.interval_ns = interval_ns,
		.intervals = interval_ns ? xcalloc(MAX_CPUS, sizeof(struct cpu_interval)) : NULL,
	};
	model_observe(filter->observer.model, &occupancy->observer);
}

u32 occupancy_count_threads(const struct occupancy *occupancy)
{
	u32 nr = 0;

	model_for_each_task(task, occupancy->observer.model)
		nr += occupancy_shows(occupancy, task) &&
		      *(bool *)task_data(&occupancy->observer, task);
	return nr;
}

void occupancy_free(struct occupancy *occupancy)
{
	for (u32 cpu = 0; occupancy->intervals && cpu < MAX_CPUS; cpu++)
		map_free_values(&occupancy->intervals[cpu].run_ns);
	free(occupancy->intervals);
	spool_free(&occupancy->turns);
}
