// SPDX-License-Identifier: GPL-2.0-only
#include "replay/locks.h"

/* Fewer hand-offs than these show no pattern: of a lock, and each way for one of its threads. */
#define MIN_HANDOFFS		12
#define MIN_THREAD_HANDOFFS	2

struct member {
	u32 leader;			/* a utid that is nearer to that of its circle's leader */
	u32 nr_taken, nr_given;
};

/* A circle is a set of tasks that wake each other, and so may share a lock. */
struct candidate {
	const struct mark *mark;
	const struct task *sleeper;
	u32 circle;
	bool fits;
};

struct search {
	struct locks *locks;
	const struct activities *activities;
	struct member *members;		/* by utid */
	ARRAY(struct candidate) candidates;
};

/* Among real-time threads nothing is left to chance, and the recorded order is the right one. */
static bool may_share_lock(const struct activities *activities, const struct task *task)
{
	return is_replayed(activities, task) && task->prio >= PRIO_FIRST_NORMAL;
}

static bool may_be_handoff(const struct activities *activities, const struct task *sleeper,
			   const struct mark *mark)
{
	return mark->type == MARK_WOKEN && mark->by_current && mark->timed &&
	       (mark->reason == REASON_FUTEX || mark->reason == REASON_ASLEEP) &&
	       !mark->blocked && !mark->lent && !mark->by_exit && mark->current &&
	       mark->current->process == sleeper->process &&
	       may_share_lock(activities, mark->current);
}

static u32 find_leader(struct member *members, u32 utid)
{
	while (members[utid].leader != utid) {
		members[utid].leader = members[members[utid].leader].leader;
		utid = members[utid].leader;
	}
	return utid;
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return compare_numbers(a->circle, b->circle) ?:
	       compare_numbers(a->mark->waking.order, b->mark->waking.order);
}

/* One wakeup makes no circle: it may be no more than a thread's start, or its end. */
static void gather_circles(struct search *search)
{
	const struct activities *activities = search->activities;
	struct member *members = search->members;
	struct map woken = {};		/* the last task that each was seen to wake, by utid */
	size_t nr = 0;

	model_for_each_task(task, activities->observer.model) {
		if (!may_share_lock(activities, task))
			continue;
		array_for_each(mark, &activity_of(activities, task)->marks) {
			if (!may_be_handoff(activities, task, mark))
				continue;
			array_push(&search->candidates, { mark, task });
			if (map_put(&woken, mark->current->utid, task) == task)
				members[find_leader(members, task->utid)].leader =
					find_leader(members, mark->current->utid);
		}
	}
	array_for_each(candidate, &search->candidates) {
		candidate->circle = find_leader(members, candidate->sleeper->utid);
		if (candidate->circle == find_leader(members, candidate->mark->current->utid))
			search->candidates.items[nr++] = *candidate;
	}
	search->candidates.nr = nr;
	array_sort(&search->candidates, compare_candidates);
	map_free(&woken);
}

/* The first of the task's waits that had not ended before @time_ns, or else its last. */
static const struct past_wait *wait_at(const struct activity *activity, u64 time_ns)
{
	return activity->waits.items +
	       count_while(i, activity->waits.nr - 1, activity->waits.items[i].end_ns < time_ns);
}

/* The task's slice before @wait; 0 if there is none. */
static u64 slice_before(const struct activity *activity, const struct past_wait *wait)
{
	return wait == activity->waits.items ? 0 : wait->at.work_ns - wait[-1].at.work_ns;
}

/*
 * A lock has one holder, wakes one sleeper at a time, and serves them in turn. So when a thread
 * sleeps for it, the next to wake anyone is the holder, which stands preempted. Returns whether the
 * sleep is one that little else explains. In a conversation, the other side's own wakeup has it
 * preempted. At a barrier of two, a thread is as likely to sleep late in its slice as early.
 */
static bool fit_to_lock(const struct activities *activities, struct candidate *circle, size_t index,
			size_t nr, u32 nr_threads)
{
	const struct mark *mark = circle[index].mark;
	u64 asleep_ns = mark->time_ns - mark->slept_ns;
	size_t next = count_while(i, index, circle[i].mark->time_ns <= asleep_ns);
	const struct activity *holder = activity_of(activities, circle[next].mark->current);
	const struct activity *sleeper = activity_of(activities, circle[index].sleeper);
	const struct past_wait *wait;

	if (mark->repeated || (index + 1 < nr && circle[index + 1].mark->repeated) ||
	    index - next >= nr_threads || !holder->waits.nr ||
	    circle[next].mark->current_woken_ns > asleep_ns)
		return false;
	wait = wait_at(holder, asleep_ns);
	circle[index].fits = wait->cause != AFTER_WAKEUP && wait->start_ns <= asleep_ns &&
			     wait->end_ns >= asleep_ns;
	if (!circle[index].fits || wait->cause != PREEMPTED_BY_CHANCE)
		return false;
	return nr_threads > 2 ||
	       slice_before(sleeper, wait_at(sleeper, mark->time_ns)) <
	       slice_before(holder, wait) / 2;
}

static bool takes_turns(const struct member *member)
{
	return min(member->nr_taken, member->nr_given) >= MIN_THREAD_HANDOFFS;
}

/* The address that most of them slept on, if one has a majority of those that are known. */
static u64 main_futex(const struct candidate *circle, size_t nr)
{
	u64 futex = 0, lead = 0;

	for (size_t i = 0; i < nr; i++) {
		if (!circle[i].mark->futex)
			continue;
		futex = lead ? futex : circle[i].mark->futex;
		lead += futex == circle[i].mark->futex ? 1 : -1;
	}
	return futex;
}

/* A sleep on another futex is not for this lock, and keeps its recorded waker. */
static size_t keep_one_futex(struct candidate *circle, size_t nr)
{
	u64 futex = main_futex(circle, nr);
	size_t kept = 0;

	for (size_t i = 0; i < nr; i++) {
		if (!circle[i].mark->futex || circle[i].mark->futex == futex)
			circle[kept++] = circle[i];
	}
	return kept;
}

static void judge_circle(struct search *search, struct candidate *circle, size_t nr)
{
	struct member *members = search->members;
	struct locks *locks = search->locks;
	size_t first = locks->handoffs.nr, nr_sure = 0;
	u32 nr_threads = 0;

	for (size_t i = 0; i < nr; i++) {
		nr_threads += !members[circle[i].sleeper->utid].nr_taken++;
		members[circle[i].mark->current->utid].nr_given++;
	}
	for (size_t i = 0; i < nr; i++) {
		nr_sure += fit_to_lock(search->activities, circle, i, nr, nr_threads);
		if (circle[i].fits && takes_turns(&members[circle[i].sleeper->utid]) &&
		    takes_turns(&members[circle[i].mark->current->utid]))
			array_push(&locks->handoffs,
				   { circle[i].mark, circle[i].sleeper, locks->nr });
	}
	if (min(nr_sure, locks->handoffs.nr - first) < max(nr - nr / 4, (size_t)MIN_HANDOFFS))
		locks->handoffs.nr = first;
	else
		locks->nr++;
}

void locks_find(struct locks *locks, const struct activities *activities)
{
	struct search search = { locks, activities };
	struct candidate *candidates;
	u32 last_utid = 0;

	model_for_each_task(task, activities->observer.model)
		last_utid = task->utid;
	search.members = xcalloc(last_utid + 1, sizeof(*search.members));
	for (u32 utid = 0; utid <= last_utid; utid++)
		search.members[utid].leader = utid;
	gather_circles(&search);

	candidates = search.candidates.items;
	for (size_t first = 0, end = 1; end <= search.candidates.nr; end++) {
		if (end < search.candidates.nr &&
		    candidates[end].circle == candidates[first].circle)
			continue;
		judge_circle(&search, candidates + first,
			     keep_one_futex(candidates + first, end - first));
		first = end;
	}
	array_for_each(handoff, &locks->handoffs)
		map_put(&locks->marks, (uintptr_t)handoff->mark, handoff);
	array_free(&search.candidates);
	free(search.members);
}

void locks_free(struct locks *locks)
{
	array_free(&locks->handoffs);
	map_free(&locks->marks);
}
