/* SPDX-License-Identifier: GPL-2.0-only */
/* The observers behind analysis/why.h, and what they share. */
#ifndef ANALYSIS_WHY_PARTS_H
#define ANALYSIS_WHY_PARTS_H

#include <linux/sched.h>

#include "analysis/doubts.h"
#include "analysis/holdups.h"
#include "analysis/totals.h"
#include "analysis/why.h"

/* Without --min, a wait is slow from one of these: the second, if such waits are most of it. */
#define SLOW_NS		NSEC_PER_MSEC
#define VERY_SLOW_NS	(10 * NSEC_PER_MSEC)
#define STARVED_NS	(100 * NSEC_PER_MSEC)

/* Below this share of their time, waiting for a CPU is not what makes threads slow. */
#define SMALL_SHARE	0.1

/* How much more the delay of a real-time task counts. */
#define REALTIME_WEIGHT	8

#define NO_SUBJECT	WHY_MAX_SUBJECTS
#define MAX_CHAINS	3

/* A sleep that the trace shows the end of. */
struct nap {
	u64 start_ns, end_ns;
	bool by_task;
};

/* The lengths from which a wait may count as slow. With --min, SCALE_SLOW is that instead. */
enum scale { SCALE_VERY_SLOW, SCALE_SLOW, SCALE_100_US, SCALE_10_US, NR_SCALES };

/* What the first reading learns of a task. All before @outranking_ns changes at most wakeups. */
struct surveyed {
	/* In the whole trace, the stretches from a wakeup to the next sleep. */
	u64 awake_since_ns, awake_ns, longest_awake_ns;
	u64 awake_throttled_ns;		/* of the present one */
	u64 woken_wait_ns;		/* the waits that began them */
	u64 wakeups;
	bool awake;

	bool woke;
	s16 woke_prio;			/* the most urgent that it woke, if @woke */
	u8 subject;			/* or NO_SUBJECT; set by pick_subjects() */
	const struct task *waker;	/* the one that ended most of its sleeps, if any did */
	const struct process *waker_process;
	u64 waker_votes;

	u64 over_ns[NR_SCALES];		/* in waits of each length or more */
	u64 asked_ns[NR_SCALES];	/* the part of that which its priority or weight asks for */
	u64 unsampled_ns;
	struct raised raised;
	u64 rival_votes;
	struct rivalry rivalry;		/* with the task that it mostly waited behind, if any */

	u64 outranking_ns;		/* in slow waits that its priority should spare it */
	u64 overruns;			/* waits that no priority can have asked for */
	u64 period_wait_ns;		/* see waits_for_period() */
	u64 blocked_ns;
	u64 locked_ns;			/* on futexes that seem to be locks */
	u64 late_ns;			/* past timers, by enough to matter */
	u64 long_awake_ns, first_woken_ns, last_woke_ns;
	u64 job_start_ns, longest_job_ns;	/* in run time, from one sleep to the next */
	struct nap naps[];		/* with options.follow_wakers, the MAX_CHAINS best */
};

struct why_parts {
	struct why *why;
	struct totals totals;		/* these two observe the first reading */
	struct observer survey;
	struct observer roles;		/* the first and the last to observe the second */
	struct observer conclusion;

	struct accounts *accounts;
	struct quotas *quotas;
	struct crowding *crowding;
	struct inversions *inversions;
	struct starvation *starvation;
	struct yields *yields;
	struct wakers *wakers;

	struct graph moments;		/* for holdups_find() */
	struct map futexes;		/* the survey's: who sleeps on each */
	bool unsound;			/* the trace's faults touch the waits themselves */
};

/* The latest long wait of a thread that runs timers. */
struct timers_held {
	u64 start_ns, end_ns;
	const struct task *by;
};

/* Each task's link to the first reading. */
struct role {
	const struct task *final;	/* NULL until role_of() is asked */
	const struct surveyed *surveyed;
	u8 subject;
	bool chosen;			/* by the filter */
	bool kernel_thread;
	bool bystander;			/* it matters only as a step of another's critical path */
	s16 woke_prio;			/* the survey's; or INT16_MAX */
	struct raised raised;
	struct timers_held held;
};

const struct role *find_role(const struct why *why, const struct task *task);

static inline const struct role *role_of(const struct why *why, const struct task *task)
{
	const struct role *role = task_data(&why->parts->roles, task);

	return likely(role->final) ? role : find_role(why, task);
}

static inline const struct model *why_model(const struct why *why)
{
	return why->filter->observer.model;
}

/* Nobody was chosen and nobody suffered, so the one account is of all tasks. */
static inline bool is_everyone(const struct why *why)
{
	return !why->picked && !why->filter->by_task;
}

/* A deadline task ends each job with a yield, and then waits for its next period. */
static inline bool waits_for_period(const struct wait *wait)
{
	return unlikely(wait->state == STATE_YIELDED) && wait->origin == WAIT_RUNNABLE &&
	       is_realtime(wait->task->prio) && wait->task->prio < 0;
}

/* The length from which a wait or an inversion is worth a word. */
static inline u64 why_min_ns(const struct why *why)
{
	return why->options.min_ns ?: SLOW_NS;
}

static inline bool is_recorder(const struct trace_info *info, const struct task *task)
{
	return info->recorder_tid && (task_pid(task) ?: task->tid) == info->recorder_tid;
}

static inline bool same_process(const struct task *a, const struct task *b)
{
	return a == b || (a->process && a->process == b->process);
}

static inline bool has_asked_to_wait(const struct task *task)
{
	return task->prio > PRIO_NICE_0 || task->policy == SCHED_IDLE;
}

/* A kernel thread that sleeps until it is given work is being kept from nothing. */
static inline bool sleeps_for_work(const struct model *model, const struct sleep *sleep)
{
	return state_info[sleep->state].kind != SWITCH_BLOCKED &&
	       is_kernel_thread(model, sleep->task);
}

/*
 * Finds in constant memory the candidate that has over half of all the weight, if one has. Returns
 * whether the one that has just had @weight, and is not the @same as the leader, takes its place.
 */
static inline bool vote(u64 *lead, bool same, u64 weight)
{
	bool overtakes = !same && weight > *lead;

	*lead = same ? *lead + weight : overtakes ? weight - *lead : *lead - weight;
	return overtakes;
}

static inline double waiting_share(const struct account *account)
{
	return account->life_ns ? (double)account->waits.sum / account->life_ns : 0;
}

/* A cause is named if it explains this much of a notable subject's slow waits. */
static inline bool is_major(const struct account *subject, u64 ns)
{
	return subject->notable && ns && ns >= subject->slow.wait_ns / 4;
}

/* Cuts a copy of a known wait to the filter's CPUs and time. Returns NULL if that leaves none. */
static inline const struct wait *chosen_part(const struct why *why, const struct wait *wait,
					     struct wait *copy)
{
	if (!why->filter->by_place)
		return wait;
	*copy = *wait;
	return filter_wait(why->filter, copy) ? copy : NULL;
}

/* survey.c */
void survey_attach(struct why *why, const struct filter *filter);
int compare_naps(const struct nap *a, const struct nap *b);
u64 scale_ns(const struct why *why, enum scale scale);

/* These take a task of either reading, once the first is over. */
struct surveyed *surveyed_of(const struct why *why, const struct task *task);
const struct task_totals *final_totals(const struct why *why, const struct task *task);
u64 life_of(const struct why *why, const struct task *task);
/* It works for as long as it is let, so it has no answer to be late with. */
bool is_cpu_bound(const struct why *why, const struct task *task);
/* One of them mostly sleeps until the other's process wakes it. */
bool work_together(const struct why *why, const struct task *a, const struct task *b);

/* subjects.c */
void pick_subjects(struct why *why);
/* Its waiting at @scale or more that is no more than what its settings and its appetite ask for. */
u64 expected_ns(const struct why *why, const struct task *task, enum scale scale);

/* @wait is a long one of a kernel thread, whose role this is. */
void note_timer_thread(struct role *role, const struct model *model, const struct wait *wait);
/* Who kept the thread that ran the timer from its CPU, for most of @late; or NULL. */
const struct task *held_up_timer(const struct why *why, const struct segment *late);
/* Adds a doubt if a thread of @account may still be asleep for that reason at the end. */
void doubt_held_timers(struct why *why, const struct account *account);

/* Each *_conclude() completes its part of the answer, and adds its findings. */
struct accounts *accounts_attach(struct why *why);
void accounts_conclude(struct accounts *accounts);
void accounts_free(struct accounts *accounts);

/* account.c. The first completes a subject's, and the second sums those into why->all. */
void account_finish(const struct why *why, size_t subject);
void accounts_merge(const struct why *why);
void account_free(struct account *account);
struct limit *account_limit(struct account *account, const struct cgroup *cgroup);

/* What the samples of an account's slow waits found of one task. */
struct sampled_rival {
	u64 ns[NR_URGENCIES], votes[NR_URGENCIES];
	struct rivalry rivalries[NR_URGENCIES];
	u64 apart_ns;			/* it was in another process and cgroup than the waiter */
};

/* How @rival, which is in account->rivals[@urgency], mostly stood to the waiters. */
struct rivalry account_rivalry(const struct account *account, const struct task *rival,
			       enum urgency urgency);

struct quotas *quotas_attach(struct why *why);
void quotas_conclude(struct quotas *quotas);
void quotas_free(struct quotas *quotas);

struct crowding *crowding_attach(struct why *why);
void crowding_conclude(struct crowding *crowding);
void crowding_free(struct crowding *crowding);

struct inversions *inversions_attach(struct why *why);
void inversions_conclude(struct inversions *inversions);
void inversions_free(struct inversions *inversions);

/* These two are freed with free(). */
struct starvation *starvation_attach(struct why *why);
void starvation_conclude(struct starvation *starvation);
struct yields *yields_attach(struct why *why);
void yields_conclude(struct yields *yields);

struct wakers *wakers_attach(struct why *why);
void wakers_conclude(struct wakers *wakers);
void wakers_free(struct wakers *wakers);

/* findings/findings.c. The result of the first two lasts until either is called, and weighs @ns. */
struct finding *add_finding(struct why *why, enum finding_kind kind, size_t subject,
			    const struct pool *who, u64 ns);
/* Of the slow waits of the subject's first pool. */
struct finding *add_cause(struct why *why, enum finding_kind kind, size_t subject, u64 ns);
/* "Slow waits come from ...", with the subject's name if it was picked. */
__printf(3, 4) void set_cause(const struct why *why, struct finding *finding, const char *format,
			      ...);

/* findings/reasons.c */
struct reason_finding {
	const char *state;		/* "waiting for the disk"; NULL if it is no fault */
	const char *advice;
	const char *advice_on_one_cpu;	/* if the other needs a second */
};

extern const struct reason_finding reason_findings[NR_REASONS];

/* A CPU's timer, or a call from another: it has no affinity and no thread. @task may be NULL. */
bool is_own_interrupt(const struct task *task);
/* The part of the task's time with @reason in which it had work to do, other than waits. */
u64 held_up_ns(const struct why *why, const struct task *task, enum reason reason);
/* Whether @ns of that is notable, in @active_ns of running, waiting and being held up. */
bool is_much_held_up(const struct why *why, u64 ns, u64 active_ns);
void find_reasons(struct why *why, size_t subject);

/* findings/contention.c and quotas.c */
void find_contention(struct why *why, size_t subject);
/* By the end of the trace. */
bool quota_was_raised(const struct limit *limit);
/* The cgroup used nearly all of it, so nothing but a larger one would get it more time. */
bool quota_is_spent(const struct why *why, const struct limit *limit);
/* Whether contention with @culprit is worth a finding, given how little of their time it may be. */
bool stands_out(const struct why *why, const struct account *subject, const struct pool *culprit);
/* "a, at nice 19, waits behind b (11), at nice 0", which the caller frees. */
char *describe_rivalry(const struct rivalry *rivalry, const char *waiter, const char *verb,
		       const char *rival);

/* verdict.c */
void reach_verdict(struct why *why);

/* advice.c */
void give_advice(struct why *why);
void advice_free(struct advice *advice);

#endif
