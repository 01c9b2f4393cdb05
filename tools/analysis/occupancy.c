// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/occupancy.h"

/* A CPU's present interval. Its slices and gaps come in order, and leave no time out. */
struct contest {
	struct tenure leader;
	struct map run_ns;		/* by utid, and 0 for the gaps */
};

static void add_tenure(struct occupancy *occupancy, struct tenure tenure)
{
	tenure.order = occupancy->list.nr;
	array_push(&occupancy->list, tenure);
}

static void end_contest(struct occupancy *occupancy, struct contest *contest)
{
	if (contest->leader.length_ns)
		add_tenure(occupancy, contest->leader);
	map_free_values(&contest->run_ns);
	contest->leader = (struct tenure){};
}

static void credit(const struct occupancy *occupancy, struct contest *contest,
		   const struct task *task, u64 ns)
{
	struct tenure *leader = &contest->leader;
	u32 utid = task ? task->utid : 0;
	u64 *run_ns = map_get(&contest->run_ns, utid);
	int rank = 0;

	if (!run_ns) {
		run_ns = xzalloc(sizeof(*run_ns));
		map_put(&contest->run_ns, utid, run_ns);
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
	struct contest *contest = &occupancy->contests[slice->cpu];
	u64 interval_ns = occupancy->interval_ns, time_ns = slice->start_ns;

	do {
		u64 ns = min(slice->end_ns - time_ns, interval_ns - contest->leader.length_ns);

		contest->leader.start_ns = time_ns - contest->leader.length_ns;
		contest->leader.cpu = slice->cpu;
		credit(occupancy, contest, slice->task, ns);
		if (contest->leader.length_ns == interval_ns)
			end_contest(occupancy, contest);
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
		add_tenure(occupancy,
			   (struct tenure){ slice.start_ns, ns, ns, slice.task, slice.cpu });
}

static int compare_tenures(const void *left, const void *right)
{
	const struct tenure *a = left, *b = right;

	return compare_numbers(a->start_ns, b->start_ns) ?: compare_numbers(a->cpu, b->cpu) ?:
	       compare_numbers(a->order, b->order);
}

static void on_end(struct observer *observer)
{
	struct occupancy *occupancy = container_of(observer, struct occupancy, observer);

	for (u32 cpu = 0; occupancy->contests && cpu < observer->model->nr_cpus; cpu++)
		end_contest(occupancy, &occupancy->contests[cpu]);
	array_sort(&occupancy->list, compare_tenures);
}

void occupancy_attach(struct occupancy *occupancy, const struct filter *filter, u64 interval_ns)
{
	*occupancy = (struct occupancy){
		.observer = { .slice = on_slice, .end = on_end },
		.filter = filter,
		.interval_ns = interval_ns,
		.contests = interval_ns ? xcalloc(MAX_CPUS, sizeof(struct contest)) : NULL,
	};
	model_observe(filter->observer.model, &occupancy->observer);
}

void occupancy_free(struct occupancy *occupancy)
{
	for (u32 cpu = 0; occupancy->contests && cpu < MAX_CPUS; cpu++)
		map_free_values(&occupancy->contests[cpu].run_ns);
	free(occupancy->contests);
	array_free(&occupancy->list);
}
