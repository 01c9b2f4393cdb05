// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "replay/sections.h"

/* A thread that shows no lock for this many times longer than usual is doing something else. */
#define QUIET_FACTOR	20

/* What is known of the lock at a point of a thread's work. It is not held across a sleep. */
enum edge_type { EDGE_SLEEP, EDGE_TAKE, EDGE_GIVE };

struct edge {
	u64 work_ns;
	enum edge_type type;
	u64 since_ns;			/* of EDGE_GIVE: when the thread that it woke had slept */
	bool quiet;			/* the stretch that ends here has no sections */
};

/* How one thread uses its lock. All times are of its work. */
struct usage {
	const struct activity *activity;
	ARRAY(struct edge) edges;
	u32 lock;
	size_t nr_seen;			/* edges that are not sleeps */

	double hold_ns;
	double gap_ns;			/* from one section to the next */
	double lead_ns, tail_ns;	/* from a sleep to a section, and the other way */
	bool once;			/* between two sleeps, and not in a loop */

	ARRAY(u64) bounds_ns;		/* where each section starts, and where it ends */
};

struct mean {
	double sum;
	u64 count;
};

static void mean_add(struct mean *mean, double value)
{
	mean->sum += value;
	mean->count++;
}

static double mean_of(const struct mean *mean)
{
	return max(mean->sum / (mean->count ?: 1), 1.0);
}

/* The start and the end count as sleeps. */
static void list_edges(struct usage *usage, const struct plan_thread *thread)
{
	array_push(&usage->edges, { 0, EDGE_SLEEP });
	array_for_each(step, &thread->steps) {
		enum edge_type type = step->type == STEP_LOCK ? EDGE_TAKE :
				      step->type == STEP_UNLOCK ? EDGE_GIVE : EDGE_SLEEP;
		struct edge edge = { step->at.work_ns, type, step->time_ns };
		const struct edge *last = array_last(&usage->edges);

		/* It was woken, and found that another had got there first. */
		if (edge.type == EDGE_TAKE && last->type == EDGE_TAKE &&
		    edge.work_ns - last->work_ns < AT_ONCE_NS)
			continue;
		if (step_uses_lock(step) || step_sleeps(step))
			array_push(&usage->edges, edge);
		if (step_uses_lock(step)) {
			usage->lock = step->lock;
			usage->nr_seen++;
		}
	}
	array_push(&usage->edges, { thread->work_ns, EDGE_SLEEP });
}

static void find_quiet_stretches(struct usage *usage)
{
	struct edge *first = usage->edges.items, *end = first + usage->edges.nr, *last = first;
	u64 from_ns = U64_MAX, to_ns = 0;

	array_for_each(edge, &usage->edges) {
		if (edge->type != EDGE_SLEEP) {
			from_ns = min(from_ns, edge->work_ns);
			to_ns = edge->work_ns;
		}
	}
	for (struct edge *edge = first + 1; edge < end; edge++) {
		bool quiet = (edge->work_ns - last->work_ns) / QUIET_FACTOR >
			     (to_ns - from_ns) / usage->nr_seen;

		if (edge->type == EDGE_SLEEP && edge + 1 < end)
			continue;
		while (last < edge)
			(++last)->quiet = quiet;
	}
}

/*
 * A hold or a gap is seen whole if nothing preempted it. Otherwise what was left of it is seen,
 * which is half on average.
 */
static void measure_lengths(struct usage *usage)
{
	const struct activity *activity = usage->activity;
	const struct past_wait *wait = activity->waits.items, *end = wait + activity->waits.nr;
	struct mean holds = {}, gaps = {}, leads = {}, tails = {}, rounds = {};
	u64 nr_again = 0, awake_ns = 0;

	for (size_t i = 1; i < usage->edges.nr; i++) {
		const struct edge *to = &usage->edges.items[i], *from = to - 1;
		u64 length_ns = to->work_ns - from->work_ns;
		const struct past_wait *last = NULL;

		for (; wait < end && wait->at.work_ns <= to->work_ns; wait++)
			last = wait->cause == PREEMPTED_BY_CHANCE ? wait : last;
		if (to->type == EDGE_SLEEP) {
			if (from->type == EDGE_GIVE)
				mean_add(&tails, length_ns);
			if (from->type != EDGE_SLEEP)
				mean_add(&rounds, to->work_ns - awake_ns);
			awake_ns = to->work_ns;
			continue;
		}
		nr_again += from->type == EDGE_GIVE;
		if (from->type == EDGE_SLEEP && to->type == EDGE_TAKE)
			mean_add(&leads, length_ns);
		if (last)
			mean_add(to->type == EDGE_GIVE ? &holds : &gaps,
				 2 * (to->work_ns - last->at.work_ns));
		else if (to->type == EDGE_TAKE || from->type == EDGE_TAKE)
			mean_add(to->type == EDGE_GIVE ? &holds : &gaps, length_ns);
	}
	usage->hold_ns = mean_of(&holds);
	usage->gap_ns = mean_of(&gaps);
	usage->once = nr_again <= usage->nr_seen / 16;
	if (usage->once) {
		usage->lead_ns = mean_of(&leads);
		usage->tail_ns = mean_of(&tails);
		usage->hold_ns = max(mean_of(&rounds) - usage->lead_ns - usage->tail_ns, 1.0);
		usage->gap_ns = usage->lead_ns + usage->tail_ns;
	}
}

/*
 * A thread holds the lock for that part of its work in which preemptions find it so. One that
 * blocked nobody shows the lock free only if the others had the time to try it.
 */
static void weigh_loop(struct usage *usage, u64 min_cycle_ns)
{
	const struct activity *activity = usage->activity;
	const struct past_wait *wait = activity->waits.items, *end = wait + activity->waits.nr;
	double cycle_ns = usage->hold_ns + usage->gap_ns;
	struct mean held = { usage->hold_ns / cycle_ns, 1 };

	array_for_each(edge, &usage->edges) {
		for (; wait < end && wait->at.work_ns <= edge->work_ns; wait++) {
			if (wait->cause != PREEMPTED_BY_CHANCE || edge->quiet)
				continue;
			if (edge->type == EDGE_GIVE && wait->end_ns >= edge->since_ns)
				mean_add(&held, 1);
			else if (wait->end_ns - wait->start_ns > usage->gap_ns)
				mean_add(&held, 0);
		}
	}
	cycle_ns = max(cycle_ns, (double)min_cycle_ns);
	usage->hold_ns = cycle_ns * held.sum / held.count;
	usage->gap_ns = cycle_ns - usage->hold_ns;
	usage->lead_ns = usage->gap_ns / 2;
	usage->tail_ns = usage->gap_ns / 2;
}

/* Between -1/2 and 1/2. Evenly spaced sections could keep in step with the scheduler's tick. */
static double scatter(u64 seed)
{
	return (seed * seed * 0x9e3779b97f4a7c15ULL >> 32) / (double)(1ULL << 32) - 0.5;
}

static void add_section(struct usage *usage, double start_ns, double hold_ns, u64 limit_ns)
{
	u64 last_ns = usage->bounds_ns.nr ? *array_last(&usage->bounds_ns) : 0;

	array_push(&usage->bounds_ns, min(max((u64)start_ns, last_ns), limit_ns));
	array_push(&usage->bounds_ns, min(max((u64)(start_ns + hold_ns), last_ns), limit_ns));
}

/* Only the section that the trace shows, if there is one. */
static void fill_quiet_stretch(struct usage *usage, const struct edge *from, const struct edge *to)
{
	double hold_ns = min(usage->hold_ns, (double)(to->work_ns - from->work_ns));

	if (from->type == EDGE_TAKE)
		add_section(usage, from->work_ns, hold_ns, to->work_ns);
	else if (to->type == EDGE_GIVE)
		add_section(usage, to->work_ns - hold_ns, hold_ns, to->work_ns);
}

/* Holds and gaps take turns, in the number that fits best, and are stretched to fit exactly. */
static void fill_stretch(struct usage *usage, const struct edge *from, const struct edge *to)
{
	double lead_ns = from->type == EDGE_SLEEP ? usage->lead_ns :
			 from->type == EDGE_GIVE ? usage->gap_ns : 0;
	double tail_ns = to->type == EDGE_SLEEP ? usage->tail_ns :
			 to->type == EDGE_TAKE ? usage->gap_ns : 0;
	double cycle_ns = usage->hold_ns + usage->gap_ns, length_ns = to->work_ns - from->work_ns;
	/* A stretch is this and a cycle for each section. It can be negative. */
	double rest_ns = lead_ns + tail_ns - usage->gap_ns;
	long seen = from->type == EDGE_TAKE || to->type == EDGE_GIVE;
	long nr = max(lround((length_ns - rest_ns) / cycle_ns), seen);

	if (usage->once)
		nr = seen || (from->type == EDGE_SLEEP && to->type == EDGE_SLEEP &&
			      length_ns > cycle_ns / 4);
	for (long i = 0; i < nr; i++) {
		double scale = length_ns / (rest_ns + nr * cycle_ns);
		double start_ns = lead_ns + i * cycle_ns;

		if (i && i < nr - 1)
			start_ns += usage->gap_ns * scatter(usage->bounds_ns.nr);
		add_section(usage, from->work_ns + start_ns * scale, usage->hold_ns * scale,
			    to->work_ns);
	}
}

/* At equal work, a section starts after a sleep and ends before one. */
static void merge_sections(struct plan_thread *thread, const struct usage *usage)
{
	typeof(thread->steps) steps = {};
	const u64 *bounds_ns = usage->bounds_ns.items;
	size_t next = 0;

	for (size_t i = 0; i <= thread->steps.nr; i++) {
		const struct step *step = i < thread->steps.nr ? &thread->steps.items[i] : NULL;

		for (; next < usage->bounds_ns.nr &&
		       (!step || bounds_ns[next] < step->at.work_ns + next % 2); next++)
			array_push(&steps, { .at.work_ns = bounds_ns[next], .lock = usage->lock,
					     .type = next % 2 ? STEP_UNLOCK : STEP_LOCK });
		if (step && !step_uses_lock(step))
			array_push(&steps, *step);
	}
	array_free(&thread->steps);
	thread->steps = steps;
}

void infer_sections(struct plan_thread *thread, const struct activity *activity, u64 min_cycle_ns)
{
	struct usage usage = { activity };

	list_edges(&usage, thread);
	if (usage.nr_seen) {
		find_quiet_stretches(&usage);
		measure_lengths(&usage);
		if (!usage.once)
			weigh_loop(&usage, min_cycle_ns);
		for (const struct edge *to = usage.edges.items + 1; to <= array_last(&usage.edges);
		     to++)
			(to->quiet ? fill_quiet_stretch : fill_stretch)(&usage, to - 1, to);
		merge_sections(thread, &usage);
	}
	array_free(&usage.edges);
	array_free(&usage.bounds_ns);
}
