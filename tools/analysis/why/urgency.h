/* SPDX-License-Identifier: GPL-2.0-only */
/* Which of two tasks the scheduler had been told to prefer, and by which setting. */
#ifndef ANALYSIS_WHY_URGENCY_H
#define ANALYSIS_WHY_URGENCY_H

#include "model/model.h"

/* Nice 0 has DEFAULT_WEIGHT, and each level weighs this much more than the next. */
#define NICE_STEP	1.25

enum setting_kind { SETTING_TASK, SETTING_AUTOGROUP, SETTING_CGROUP };

/*
 * What a task competed with: its own priority or, against a task in another group, the weight of
 * the highest group that they do not share. It keeps the values of that moment.
 */
struct setting {
	u8 kind;			/* enum setting_kind */
	u8 policy;			/* these two are the task's, whatever the kind */
	s16 prio;
	bool idle;			/* SCHED_IDLE, or cpu.idle */
	s8 nice;			/* of the task or its autogroup */
	u32 autogroup;
	const struct cgroup *cgroup;
	double weight;			/* as in cpu.weight */
};

/* Of a rival, which ran while another task waited. */
enum urgency {
	RIVAL_URGENT,			/* it had the higher priority or weight */
	RIVAL_PEER,			/* no higher, and they share the CPU by turns */
	RIVAL_OUTRANKED,		/* the waiter is real-time, and should have preempted it */
	NR_URGENCIES
};

struct rivalry {
	const struct task *waiter, *rival;
	struct setting ours, theirs;
	enum urgency urgency;
};

/* The nearest at or above @cgroup with a CPU controller of its own, or NULL for the root. */
static inline const struct cgroup *cpu_group(const struct cgroup *cgroup)
{
	while (cgroup && !cgroup_has_weight(cgroup))
		cgroup = cgroup->parent;
	return cgroup && cgroup->parent ? cgroup : NULL;
}

/* By the present settings of both. */
struct rivalry rivalry_now(const struct task *waiter, const struct task *rival);

/* A task's priority before it was last raised during a wait, which is what it had waited with. */
struct raised {
	u64 time_ns;
	s16 prio;
	u8 policy;
};

/* For an observer's change callback. */
void note_raise(struct raised *raised, const struct model *model, const struct task *task,
		const struct task *before);

/* By the settings in force when @part of a slice ran ahead of @wait, which ends now. */
void rivalry_then(struct rivalry *rivalry, const struct wait *wait, const struct raised *raised,
		  const struct slice *part);

bool weights_differ(const struct rivalry *rivalry);

/* Whether @task is among those that @setting, which is another task's, governs. */
bool setting_covers(const struct setting *setting, const struct task *task);

/* "nice 19", "cpu.weight 1 of /batch". The caller frees it. */
char *describe_setting(const struct setting *setting);

/* What cpu.shares says for a weight, in version 1 of cgroups. */
static inline u32 weight_to_shares(double weight)
{
	return weight * 1024 / DEFAULT_WEIGHT + 0.5;
}

#endif
