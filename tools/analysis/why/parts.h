/* SPDX-License-Identifier: GPL-2.0-only */
/* The observers behind analysis/why.h, and what they share. */
#ifndef ANALYSIS_WHY_PARTS_H
#define ANALYSIS_WHY_PARTS_H

#include "analysis/totals.h"
#include "analysis/why.h"

/* Without --min, a wait is slow from one of these: the second, if such waits are most of it. */
#define SLOW_NS		NSEC_PER_MSEC
#define VERY_SLOW_NS	(10 * NSEC_PER_MSEC)
#define STARVED_NS	(100 * NSEC_PER_MSEC)

#define NO_SUBJECT	WHY_MAX_SUBJECTS
#define MAX_CHAINS	3

/* A sleep that the trace shows the end of. */
struct nap {
	u64 start_ns, end_ns;
	bool by_task;
};

/* What the first reading learns of a task. */
struct surveyed {
	u64 slow_ns, very_slow_ns;	/* in waits of those lengths */
	u64 last_woke_ns;
	s16 woke_prio;			/* the most urgent that it woke, if @woke */
	bool woke;
	u8 subject;			/* or NO_SUBJECT; set by pick_subjects() */
	struct nap naps[];		/* with options.follow_wakers, the MAX_CHAINS best */
};

struct why_parts {
	struct why *why;
	struct totals totals;		/* these two observe the first reading */
	struct observer survey;
	struct observer roles;		/* the first and the last to observe the second */
	struct observer conclusion;

	struct accounts *accounts;
	struct crowding *crowding;
	struct inversions *inversions;
	struct starvation *starvation;
	struct yields *yields;
	struct wakers *wakers;
};

/* Each task's link to the first reading. */
struct role {
	const struct task *final;	/* NULL until role_of() is asked */
	const struct surveyed *surveyed;
	u8 subject;
	bool chosen;			/* by the filter */
	bool kernel_thread;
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

/* The length from which a wait or an inversion is worth a word. */
static inline u64 why_min_ns(const struct why *why)
{
	return why->options.min_ns ?: SLOW_NS;
}

static inline bool is_recorder(const struct trace_info *info, const struct task *task)
{
	return info->recorder_tid && (task_pid(task) ?: task->tid) == info->recorder_tid;
}

/* A kernel thread that sleeps until it is given work is being kept from nothing. */
static inline bool sleeps_for_work(const struct model *model, const struct sleep *sleep)
{
	return state_info[sleep->state].reason != REASON_BLOCKED &&
	       is_kernel_thread(model, sleep->task);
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
void pick_subjects(struct why *why);
int compare_naps(const struct nap *a, const struct nap *b);

/* Each *_conclude() completes its part of the answer, and adds its findings. */
struct accounts *accounts_attach(struct why *why);
void accounts_conclude(struct accounts *accounts);
void accounts_free(struct accounts *accounts);
void account_free(struct account *account);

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

/* findings.c. The result of the first lasts until it is called again, and weighs @ns. */
struct finding *add_finding(struct why *why, enum finding_kind kind, size_t subject,
			    const struct party *who, u64 ns);
/* "Slow waits come from ...", with the subject's name if it was picked. */
__printf(3, 4) void set_cause(const struct why *why, struct finding *finding, const char *format,
			      ...);
void find_causes(struct why *why);
void reach_verdict(struct why *why);

/* advice.c */
void give_advice(struct why *why);

#endif
