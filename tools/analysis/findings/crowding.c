// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the other CPUs did during slow waits: were all those that the waiter may use busy, or did
 * one stand idle? Each affinity of a subject has a clock that runs while one of its CPUs is idle,
 * so a wait costs two readings of that, however many CPUs and slices there are.
 */
#include "analysis/why/parts.h"
#include "base/units.h"

/* The CPUs of one affinity. */
struct zone {
	const struct event_affinity *affinity;	/* NULL for all of them */
	u32 nr_cpus, nr_idle, nr_busy, nr_waiting;
	u64 since_ns;
	u64 spare_ns;			/* with a CPU idle */
	u64 overloaded_ns;		/* with all of them busy, and a task waiting */
	double waiting_ns;		/* the waiters' time in that */
	u32 peak_waiting;
	u64 crowded_ns[WHY_MAX_SUBJECTS];	/* of slow waits with no CPU idle */
};

struct cpu_state {
	bool idle, busy;
	u32 nr_waiting;			/* not throttled */
	ARRAY(struct zone *) zones;
};

enum room { ROOM_ALLOWED, ROOM_FORBIDDEN, NR_ROOMS };

struct waiter {
	/* When its wait began, and the clocks then. */
	struct zone *zone;
	u64 start_ns, spare_ns, any_spare_ns;

	u64 room_ns[NR_ROOMS];		/* of its slow waits, with such another CPU idle */
};

struct crowding {
	struct observer observer;
	struct why *why;
	struct cpu_state *cpus;
	u32 nr_cpus;
	struct map zones;		/* by affinity */
	struct zone *everywhere;
};

static struct crowding *crowding_of(struct observer *observer)
{
	return container_of(observer, struct crowding, observer);
}

/* Held within the chosen time, so that the clocks run only there. */
static u64 present_ns(const struct crowding *crowding)
{
	const struct filter *filter = crowding->why->filter;

	return min(max(crowding->observer.model->now_ns, filter->from_ns), filter->to_ns);
}

static void advance(struct zone *zone, u64 now_ns)
{
	u64 ns = now_ns - zone->since_ns;

	zone->since_ns = now_ns;
	if (zone->nr_idle) {
		zone->spare_ns += ns;
	} else if (zone->nr_waiting && zone->nr_busy == zone->nr_cpus && ns) {
		zone->overloaded_ns += ns;
		zone->waiting_ns += (double)ns * zone->nr_waiting;
		zone->peak_waiting = max(zone->peak_waiting, zone->nr_waiting);
	}
}

static void on_queue(struct observer *observer, const struct cpu *cpu)
{
	struct crowding *crowding = crowding_of(observer);
	bool idle = cpu->current && cpu->current->idle, busy = cpu->current && !idle;
	u32 nr_waiting = cpu->nr_waiting - cpu->nr_throttled;
	u64 now_ns = present_ns(crowding);
	struct cpu_state *state;

	if (cpu->id >= crowding->nr_cpus)
		return;
	state = &crowding->cpus[cpu->id];
	array_for_each(slot, &state->zones) {
		struct zone *zone = *slot;

		advance(zone, now_ns);
		zone->nr_idle += idle - state->idle;
		zone->nr_busy += busy - state->busy;
		zone->nr_waiting += nr_waiting - state->nr_waiting;
	}
	state->idle = idle;
	state->busy = busy;
	state->nr_waiting = nr_waiting;
}

static struct zone *zone_of(struct crowding *crowding, const struct task *task)
{
	struct zone *zone = map_get(&crowding->zones, (uintptr_t)task->affinity);

	if (zone)
		return zone;
	zone = xzalloc(sizeof(*zone));
	zone->affinity = task->affinity;
	zone->since_ns = present_ns(crowding);
	model_for_each_cpu(cpu, crowding->why->parts->survey.model) {
		struct cpu_state *state = &crowding->cpus[cpu->id];

		if (!task_may_run_on(task, cpu->id))
			continue;
		array_push(&state->zones, zone);
		zone->nr_cpus++;
		zone->nr_idle += state->idle;
		zone->nr_busy += state->busy;
		zone->nr_waiting += state->nr_waiting;
	}
	map_put(&crowding->zones, (uintptr_t)task->affinity, zone);
	return zone;
}

static u64 read_spare(const struct crowding *crowding, const struct zone *zone)
{
	return zone->spare_ns + (zone->nr_idle ? present_ns(crowding) - zone->since_ns : 0);
}

static void may_start_wait(struct observer *observer, struct task *task)
{
	struct crowding *crowding = crowding_of(observer);
	struct waiter *waiter = task_data(observer, task);

	if (role_of(crowding->why, task)->subject == NO_SUBJECT)
		return;
	if (!waiter->zone || waiter->zone->affinity != task->affinity)
		waiter->zone = zone_of(crowding, task);
	waiter->start_ns = observer->model->now_ns;
	waiter->spare_ns = read_spare(crowding, waiter->zone);
	waiter->any_spare_ns = read_spare(crowding, crowding->everywhere);
}

static void on_switch_out(struct observer *observer, struct task *task, const struct cpu *cpu,
			  enum task_state state)
{
	if (state <= STATE_THROTTLED || task->woken_on_cpu)
		may_start_wait(observer, task);
}

static void on_wakeup(struct observer *observer, struct task *task, const struct wakeup *wakeup,
		      const struct event *event)
{
	if (task->status != TASK_WAITING)
		may_start_wait(observer, task);
}

static u64 excess(u64 a, u64 b)
{
	return a - min(a, b);
}

/* Not interrupts: under one of those, the idle CPU may be the waiter's own. */
static void add_if_behind_task(void *ns, const struct segment *segment)
{
	if (segment->reason == REASON_CONTENDED || segment->reason == REASON_UNPREEMPTIBLE)
		*(u64 *)ns += segment->end_ns - segment->start_ns;
}

/* Which moments of a wait were throttled is not known here, so each figure is a lower bound. */
static void on_wait(struct observer *observer, const struct wait *wait)
{
	struct crowding *crowding = crowding_of(observer);
	struct waiter *waiter = task_data(observer, wait->task);
	const struct why *why = crowding->why;
	u64 spare_ns, any_spare_ns, others_ns, behind_ns = 0;
	struct wait copy;
	size_t subject;

	if (!waiter->zone || !wait->known || waiter->start_ns != wait->start_ns ||
	    waiter->zone->affinity != wait->task->affinity)
		return;
	subject = role_of(why, wait->task)->subject;
	wait = chosen_part(why, wait, &copy);
	if (!wait || wait->end_ns - wait->start_ns < why->subjects[subject]->slow_ns)
		return;

	wait_segments(observer->model, wait, add_if_behind_task, &behind_ns);
	others_ns = wait->end_ns - wait->start_ns - behind_ns;
	spare_ns = read_spare(crowding, waiter->zone) - waiter->spare_ns;
	any_spare_ns = read_spare(crowding, crowding->everywhere) - waiter->any_spare_ns;
	waiter->room_ns[ROOM_ALLOWED] += excess(spare_ns, others_ns);
	waiter->room_ns[ROOM_FORBIDDEN] += excess(any_spare_ns, max(spare_ns, others_ns));
	waiter->zone->crowded_ns[subject] += excess(behind_ns, spare_ns);
}

static bool anyone_is_notable(const struct why *why)
{
	for (size_t i = 0; i < why->nr_subjects; i++) {
		if (why->subjects[i]->notable)
			return true;
	}
	return false;
}

struct crowding *crowding_attach(struct why *why)
{
	struct crowding *crowding = xzalloc(sizeof(*crowding));

	crowding->why = why;
	crowding->nr_cpus = why->parts->survey.model->nr_cpus;
	crowding->cpus = xcalloc(crowding->nr_cpus + 1, sizeof(*crowding->cpus));
	if (anyone_is_notable(why)) {
		crowding->observer = (struct observer){
			.queue = on_queue,
			.switch_out = on_switch_out,
			.wakeup = on_wakeup,
			.wait = on_wait,
			.needs_history = true,
		};
	}
	crowding->observer.task_data_size = sizeof(struct waiter);
	model_observe(why->filter->observer.model, &crowding->observer);
	crowding->everywhere = zone_of(crowding, &(struct task){});
	return crowding;
}

/*
 * Whether the idle CPU says more than the name of whoever ran instead. Threads of one program
 * should have spread out; a neighbour matters more, unless the waiter is known to have been free to
 * move.
 */
static bool explains_contention(const struct account *subject, const struct finding *finding)
{
	if (finding->ns < subject->slow.wait_ns / 2 || !subject->slow.blame.pools.nr)
		return false;
	return subject->slow.blame.pools.items->own ||
	       (finding->kind == FINDING_IDLE_ELSEWHERE && finding->who.task->affinity);
}

static void find_room(struct crowding *crowding, size_t index, enum room room)
{
	struct why *why = crowding->why;
	const struct account *subject = why->subjects[index];
	struct shares waiters = {};
	struct finding *finding;
	const char *which;

	array_for_each(share, &subject->tasks.tasks) {
		const struct waiter *waiter = task_data(&crowding->observer, share->task);

		/* A kernel thread that is bound to its CPU could do nothing elsewhere. */
		if (waiter->room_ns[room] && !role_of(why, share->task)->kernel_thread)
			array_push(&waiters.tasks, { share->task, waiter->room_ns[room] });
	}
	shares_rank(&waiters);
	if (!is_major(subject, waiters.ns))
		goto free;

	finding = add_finding(why, room == ROOM_ALLOWED ? FINDING_IDLE_ELSEWHERE : FINDING_PINNED,
			      index, waiters.pools.items, waiters.ns);
	finding->weight = explains_contention(subject, finding) ? 4 * waiters.ns : waiters.ns / 4;
	which = room == ROOM_FORBIDDEN ? "a CPU outside its affinity" :
		finding->who.task->affinity ? "a CPU that it may use" : "another CPU";
	finding->headline = xasprintf("%s waited %s, or %s of the slow waits, while %s was idle.",
				      pool_text(&finding->who), duration_text(finding->who.ns),
				      share_text((double)finding->who.ns / subject->slow.wait_ns),
				      which);
	finding->evidence = xasprintf("%s was idle for %s of the %s in waits over %s%s", which,
				      duration_text(waiters.ns),
				      duration_text(subject->slow.wait_ns),
				      round_text(subject->slow_ns),
				      finding->who.task->affinity ? "" :
				      "; affinity is not recorded");
free:
	shares_free(&waiters);
}

/* For half of the time; or, for a twentieth of it, with as many threads again as CPUs and two. */
static bool is_overloaded(const struct zone *zone, u64 duration_ns)
{
	if (zone->overloaded_ns < VERY_SLOW_NS)
		return false;
	return zone->overloaded_ns >= duration_ns / 2 ||
	       (zone->overloaded_ns >= duration_ns / 20 &&
		zone->waiting_ns / zone->overloaded_ns >= max(zone->nr_cpus, 2U));
}

static bool is_worse(const struct zone *a, const struct zone *b, size_t subject)
{
	return (compare_numbers(a->crowded_ns[subject], b->crowded_ns[subject]) ?:
		compare_numbers(a->overloaded_ns, b->overloaded_ns)) > 0;
}

static void find_overload(struct crowding *crowding, size_t index)
{
	struct why *why = crowding->why;
	const struct account *subject = why->subjects[index];
	u64 duration_ns = filter_length_ns(why->filter), ns = 0;
	const struct zone *worst = NULL;
	struct finding *finding;
	double runnable;

	map_for_each(entry, &crowding->zones) {
		const struct zone *zone = entry->value;

		if (!is_overloaded(zone, duration_ns))
			continue;
		ns += zone->crowded_ns[index];
		if (!worst || is_worse(zone, worst, index))
			worst = zone;
	}
	/* Behind one hog, the number of threads is not the trouble. */
	if (!is_major(subject, min(ns, subject->rivals[RIVAL_PEER].ns)) ||
	    subject->slow.blame.tasks.items->ns > subject->slow.blame.ns / 10 * 9 ||
	    !stands_out(why, subject, subject->rivals[RIVAL_PEER].pools.items))
		return;

	finding = add_finding(why, FINDING_OVERLOAD, index, subject->tasks.pools.items, ns);
	finding->nr_cpus = worst->nr_cpus;
	finding->count = worst->nr_cpus + worst->peak_waiting;
	finding->culprit = *subject->rivals[RIVAL_PEER].pools.items;
	/* It says why a pool competes with itself, but otherwise less than a culprit's name. */
	finding->weight = ns / 8;
	if (finding->culprit.own && finding->culprit.nr_tasks > worst->nr_cpus)
		finding->weight += finding->culprit.ns + ns / 4;
	runnable = worst->nr_cpus + worst->waiting_ns / worst->overloaded_ns;
	set_cause(why, finding, "more runnable threads than CPUs: about %.0f on %u", runnable,
		  worst->nr_cpus);
	finding->evidence = xasprintf("for %s of the time, %u CPU%s had %.1f runnable threads on "
				      "average, and up to %llu",
				      share_text((double)worst->overloaded_ns / duration_ns),
				      worst->nr_cpus, plural(worst->nr_cpus), runnable,
				      finding->count);
}

void crowding_conclude(struct crowding *crowding)
{
	map_for_each(entry, &crowding->zones)
		advance(entry->value, present_ns(crowding));
	for (size_t i = 0; i < crowding->why->nr_subjects; i++) {
		const struct account *subject = crowding->why->subjects[i];

		/* What holds a real-time task back is not the want of a CPU. */
		if (subject->rivals[RIVAL_OUTRANKED].ns + subject->slow.time.ns[REASON_INTERRUPTS] >
		    subject->slow.blame.ns / 2 && subject->realtime_ns)
			continue;
		find_overload(crowding, i);
		find_room(crowding, i, ROOM_ALLOWED);
		find_room(crowding, i, ROOM_FORBIDDEN);
	}
}

void crowding_free(struct crowding *crowding)
{
	for (u32 id = 0; id < crowding->nr_cpus; id++)
		array_free(&crowding->cpus[id].zones);
	free(crowding->cpus);
	map_free_values(&crowding->zones);
	free(crowding);
}
