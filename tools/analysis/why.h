/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Why the chosen tasks waited, and what would fix it. It takes two readings of a trace, in memory
 * that does not grow with its length: a survey, to learn whom to explain, and then the explanation.
 *
 *	struct why *why = why_new(&options);
 *
 *	why_survey(why, first_filter);		and then feed and finish that filter's model
 *	why_explain(why, second_filter);	likewise, with the first model still alive
 *	read why->verdict, why->findings, why->all->incidents...
 *	free both models
 *	why_free(why);
 *
 * cli/why/why.h does that for a file. Every task and cgroup in the answer is the second model's.
 * Text holds names as they are, so escape it for wherever it goes.
 */
#ifndef ANALYSIS_WHY_H
#define ANALYSIS_WHY_H

#include "analysis/filter.h"
#include "analysis/shares.h"
#include "analysis/why/urgency.h"
#include "base/histogram.h"
#include "model/history.h"

#define WHY_MAX_SUBJECTS	3

/* All zeroes gives the defaults. */
struct why_options {
	u64 min_ns;			/* a wait this long is slow, and no shorter one is listed */
	u32 nr_incidents;		/* default: 10 */
	bool follow_wakers;
};

/* One wait, cut to the chosen time. */
struct incident {
	const struct task *task;
	u64 start_ns, wait_ns;
	u16 cpu;
	bool open;			/* it runs to the end of the trace */
	struct causes causes;
	struct times time;		/* the wait, and the late timer that came before it */
	const struct site *late_site;
	struct shares blame;
};

/* Some waits, added up. */
struct wait_sums {
	u64 waits, wait_ns;
	struct times time;		/* only of the slow ones */
	struct causes causes;		/* they sum to @wait_ns */
	struct shares blame;		/* it sums to the contended part */
};

/* What one cgroup's quota cost. */
struct limit {
	const struct cgroup *cgroup;
	u64 quota_us;			/* in force for most of @ns; 0 if not known */
	u32 period_us;
	u64 votes;			/* for those two */
	struct shares displaced;	/* an estimate of who ran meanwhile, in slow waits */
	u64 ns, slow_ns;
	u64 slow_waits;			/* that it had a part in */
	u64 last_wait;			/* the account's own */
	struct shares spent;		/* the run time of all the tasks that it covers */
	const struct pool *insatiable;	/* of those, one that would take any quota; or NULL */
	u64 needed_ns;			/* in each period, for no throttling; 0 if not known */
};

/* What there is to say of one reason, besides its time. */
struct reason_detail {
	u64 count;			/* of stretches, which an interrupt does not end */
	const struct task *worst_task, *worst_culprit;	/* of the longest */
	u64 worst_start_ns, worst_end_ns;
	s16 worst_prio;
	struct shares culprits;		/* of a sleep, those who ended it */
	const struct site *site;	/* the one with the most time, or NULL */
	struct map site_ns;		/* by the site's address */
};

struct cgroup_share {
	const struct cgroup *cgroup;	/* NULL for the tasks whose cgroup is not known */
	u64 ns;
	u64 own_ns;			/* the part of @ns that the waiters' own threads took */
};

/* The time of a set of tasks. Each list has the largest first. */
struct account {
	struct shares tasks;		/* who they are, by how long each waited */
	struct times time;
	struct reason_detail details[NR_REASONS];	/* only of a subject that stands out */
	u64 life_ns, run_ns, blocked_ns;
	struct histogram waits;
	u64 unknown_waits;		/* left out of every other figure */
	u64 slow_ns;			/* a wait this long is slow */
	bool notable;			/* there is enough of that to look for its causes */
	struct wait_sums all, slow;
	struct shares rivals[NR_URGENCIES];	/* slow.blame, divided by an estimate */
	struct map rivalries;		/* see account_rivalry() */
	u64 realtime_ns;		/* of slow waits at a real-time priority */
	u64 overruns;			/* waits that no priority can have asked for */
	ARRAY(struct limit) limits;
	struct map limit_places;	/* by cgroup id, plus one; until they are sorted */
	ARRAY(struct cgroup_share) cgroups;	/* all.blame, rolled up */
	ARRAY(struct incident) incidents;
};

/* One sleep of the waiter, and what one preempter added to it. */
struct inversion {
	const struct task *waiter, *holder, *preempter;
	s16 waiter_prio, holder_prio, preempter_prio;
	u64 start_ns, end_ns;		/* of the sleep */
	u64 ns;
};

#define FINDING_KINDS(X)								\
	X(QUOTA, "quota")								\
	X(NEIGHBOUR, "neighbour")							\
	X(OWN_THREADS, "own_threads")							\
	X(IDLE_CPU, "idle_cpu")								\
	X(INVERSION, "inversion")							\
	X(STARVATION, "starvation")							\
	X(YIELD_STORM, "yield_storm")							\
	X(OVERLOAD, "overload")								\
	X(IDLE_ELSEWHERE, "idle_elsewhere")						\
	X(PINNED, "pinned")								\
	X(OWN_SETTING, "own_setting")							\
	X(HELD_BACK, "held_back")							\
	X(REASON, NULL)

enum finding_kind {
#define DECLARE_KIND(kind, name) FINDING_##kind,
	FINDING_KINDS(DECLARE_KIND)
};

struct finding {
	enum finding_kind kind;
	enum reason reason;		/* for FINDING_REASON */
	char *headline;			/* a sentence that can be the verdict */
	char *evidence;			/* the figures behind it, as a clause */
	u64 ns;				/* its size */
	u64 count;			/* of waits, inversions or yields; or the peak of threads */
	u64 start_ns, end_ns;		/* its worst instance; both 0 if it is no one moment */
	struct pool who;		/* who suffers; in a yield storm, who yields */

	/* Only for some kinds. */
	struct pool culprit;
	struct rivalry rivalry;		/* with the culprit */
	const struct limit *limit;
	struct inversion inversion;	/* the worst */
	u32 nr_cpus;			/* that are overloaded */

	/* Its rank: by its subject, by whether it is of their largest cause, and by weight. */
	size_t subject;
	bool lesser;
	u64 weight;
};

/* A word for scripts: that of its kind, or its reason's key. */
const char *finding_key(const struct finding *finding);

/* Where @reason's time went, and to whom; or NULL. The caller frees it. */
char *describe_where(const struct account *account, enum reason reason);

struct advice {
	const char *action;		/* a word for scripts */
	char *text;			/* "what to do: the evidence. Whom it would hurt" */
	char *apply;			/* a shell command that does it, or NULL */
	struct shares helps, hurts;
	char *check;			/* options of replay that test it, for a shell; or NULL */
};

/* A task's part in ending a sleep: a stretch of the sleep's critical path. */
struct link {
	const struct task *task;
	u64 start_ns, end_ns;
	u64 run_ns;
	struct causes causes;		/* of its waits */
	const struct task *culprit;	/* who took most of the longest of them, or NULL */
	u64 sleep_ns;			/* in sleeps that no task ended */
	u8 sleep_reason;		/* of the longest of those */
};

enum chain_origin {
	ORIGIN_AWAKE,			/* the last link's task was awake when the sleep began */
	ORIGIN_INTERRUPT,
	ORIGIN_UNKNOWN,
};

struct chain {
	const struct task *task;
	u64 start_ns, end_ns;
	u8 state;			/* enum task_state */
	u8 origin;			/* enum chain_origin */
	u8 origin_reason;		/* of the time before the last link */
	size_t nr_links;
	struct link *links;		/* who woke it, who woke that one... */
};

struct why {
	struct why_options options;
	const struct filter *filter;	/* the second */

	/* Valid once the second model is finished. Each list has the worst first. */
	char *verdict;			/* a few sentences, which end with @doubts */
	char *doubts;			/* what the trace lacks that could change it, or NULL */
	bool picked;			/* the filter chose no tasks, and some suffered */
	/* Those that were picked, or the chosen tasks of each cgroup, or else just one. */
	struct account *subjects[WHY_MAX_SUBJECTS];
	size_t nr_subjects;
	size_t lead;			/* the one that the verdict is about */
	struct account *all;		/* the subjects together */
	ARRAY(struct finding) findings;	/* none if nothing is notable */
	ARRAY(struct inversion) inversions;	/* at most 100 */
	ARRAY(struct advice) advice;

	/* With options.follow_wakers: the subjects' longest sleeps, and who ended all of them. */
	ARRAY(struct chain) chains;
	struct shares wakers;
	struct share by_interrupt, by_unknown;	/* with no task */

	struct why_parts *parts;
};

struct why *why_new(const struct why_options *options);
void why_survey(struct why *why, const struct filter *filter);
void why_explain(struct why *why, const struct filter *filter);
void why_free(struct why *why);

#endif
