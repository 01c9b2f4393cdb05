/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A plan says what each thread of a replay does: it works until its CPU clock reaches the next
 * step, and takes that step. No step is a wait for a CPU. Making a plan touches nothing outside it.
 *
 * A plan cannot deadlock, whatever the trace. Each thread's steps are in the order of the trace, a
 * link is woken earlier in that order than it is awaited, and a sleep whose waker is not in the
 * plan ends by the clock. So the earliest step that has not been taken can always be taken, or else
 * waits for a lock; and a lock's holder waits for nothing. A loop ends by the clock.
 */
#ifndef REPLAY_PLAN_H
#define REPLAY_PLAN_H

#include "replay/activity.h"
#include "replay/caveats.h"
#include "replay/changes.h"

/* The parts of a setting. */
enum { PART_PRIORITY, PART_CPUS, PART_GROUP, NR_PARTS };

struct setting {
	u32 cpus;			/* an index into plan.cpu_sets */
	u32 group;			/* and into plan.groups */
	u32 reservation;		/* and, for SCHED_DEADLINE, into plan.reservations */
	u8 policy;
	s8 level;			/* the real-time priority, or else the nice value */
	u8 demanded;			/* a bit for each part that a what-if has set */
};

enum step_type {
	STEP_SPAWN,			/* @thread */
	STEP_WAKE,			/* @thread, by @link */
	STEP_AWAIT,			/* @thread's wakeup by @link, unless that has been made */
	STEP_SLEEP_UNTIL,		/* @time_ns */
	STEP_SLEEP_FOR,			/* @length_ns, or until @time_ns if within @leeway_us */
	STEP_YIELD,
	STEP_SET,			/* @setting */
	STEP_LOCK,			/* @lock */
	STEP_UNLOCK,
	NR_STEP_TYPES
};

struct step {
	struct moment at;
	u64 time_ns;			/* of a wakeup: as recorded, since the plan's start */
	union {
		u64 length_ns;
		struct {
			u32 thread, link;
		};
		struct setting setting;
		u32 lock;
	};
	union {
		u32 leeway_us;
		u32 slept_us;		/* STEP_AWAIT: as recorded */
	};
	u8 type;			/* enum step_type */
	bool lends;			/* STEP_AWAIT: the waker inherits the sleeper's priority */
	bool keeps_turn;		/* this end of a link goes second: see turns.h */
	bool timer;			/* a sleep of known length, which an interrupt ended */
	bool repeats;			/* in each lap of a loop, and not only in the first */
};

enum work_kind {
	WORK_FIXED,
	WORK_BUSY,			/* it grows: the thread hardly ever slept */
	WORK_LOOP,			/* it grows: it sleeps for a time, or for its like */
	WORK_PERIODS,			/* it grows: it skips the periods that it misses */
};

/* Steps that are taken again and again until @stop_ns, and cut short then. */
struct loop {
	enum work_kind kind;		/* the rest is for WORK_BUSY and WORK_LOOP */
	size_t first, end;
	u64 from_work_ns, to_work_ns;
	u64 stop_ns;			/* since the plan's start */
};

struct plan_thread {
	const struct task *task;
	/* Unless it is spawned, it exists from the start, and its first step sleeps. */
	ARRAY(struct step) steps;
	struct loop loop;
	struct setting first;
	u64 work_ns;			/* in all */
	u64 start_ns, end_ns;		/* as recorded, since the plan's start */
	u64 period_ns;			/* of its timers, if they have one */
	u64 job_ns;			/* its work in one of those */
	bool skips;			/* the periods that it was late for */
	bool may_skip;			/* as many each time, which looks like a longer period */
	bool was_behind;		/* so far that its timers hide how much work it had */
	bool kept_up;			/* with its period, so it may skip when late, or catch up */
	bool polls;			/* its slices ended between ticks: see work_until() */
	bool spawned;
	bool exits;			/* if not, it sleeps when its work is done */
};

/*
 * A cgroup that has the CPU controller, or an autogroup. The first is the root, and parents precede
 * children.
 */
struct plan_group {
	const char *path;		/* as recorded; NULL if not known, and for an autogroup */
	u32 parent;
	u32 autogroup;			/* its id, or 0 */
	struct group_limits limits;	/* at the start */
};

struct group_step {
	u64 time_ns;			/* since the plan's start */
	u32 group;
	struct group_limits from, to;
};

struct plan {
	ARRAY(struct plan_thread) threads;	/* by utid */
	ARRAY(struct cpulist) cpu_sets;	/* of the replaying machine */
	ARRAY(struct reservation) reservations;
	ARRAY(struct plan_group) groups;
	ARRAY(struct group_step) group_steps;	/* by time */
	struct cpulist cpus;		/* all that the sets have */
	u32 nr_links, nr_locks;
	/* The group whose quota was most often renewed while it was used up, and one such time. */
	u32 throttled_group;
	u64 refill_ns;			/* on the trace's clock; 0 if there is none */
	u32 peak_threads;
	u64 start_ns;			/* when the first is runnable, on the trace's clock */
	u64 wall_ns;			/* from then until the last one's last slice or wait ends */
	bool realtime;			/* some setting is */
	bool needs_groups;		/* they would make a difference */
	bool grows;			/* some thread's work does */
	const char *demands_groups;	/* the option of a what-if that is about them */
};

/*
 * @cpus are those that the replay may use. Fails if there is nothing to replay, or if a change
 * cannot be made or matches nothing. The plan points into the model; free it even after a failure.
 */
int plan_build(struct plan *plan, const struct activities *activities,
	       const struct changes *changes, const struct cpulist *cpus, struct caveats *caveats);
void plan_free(struct plan *plan);

static inline bool step_sleeps(const struct step *step)
{
	return step->type >= STEP_AWAIT && step->type <= STEP_SLEEP_FOR;
}

static inline bool step_uses_lock(const struct step *step)
{
	return step->type == STEP_LOCK || step->type == STEP_UNLOCK;
}

/* NULL if the plan lacks the task. */
const struct plan_thread *plan_thread_of(const struct plan *plan, const struct task *task);
const struct setting *thread_last_setting(const struct plan_thread *thread);
bool policy_is_realtime(u8 policy);

#endif
