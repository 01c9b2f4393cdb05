// SPDX-License-Identifier: GPL-2.0-only
/* Starvation: a very long wait that neither a quota nor taking turns in a long queue explains. */
#include "analysis/why/parts.h"
#include "base/units.h"

/* Longer than a fair scheduler lets a task run while others wait. */
#define TURN_NS		(25 * NSEC_PER_MSEC)

struct hunger {
	u64 count;
	u64 start_ns, end_ns;		/* the rest are of the worst wait */
	u64 ns;				/* its contended part */
	bool open;
	u16 cpu;
	const struct task *culprit;
	u64 culprit_ns;
};

struct starvation {
	struct observer observer;
	struct why *why;
	struct hunger subjects[WHY_MAX_SUBJECTS];
	const struct task *victims[WHY_MAX_SUBJECTS];
};

static void judge(struct starvation *starvation, size_t subject, const struct wait *wait)
{
	const struct model *model = starvation->observer.model;
	u64 ns = wait_causes(model, wait).ns[CAUSE_CONTENDED];
	struct hunger *worst = &starvation->subjects[subject];
	struct shares blame = {};

	/* The second test also keeps the walk below out of traces in which every queue is long. */
	if (ns < STARVED_NS || ns / max(model->cpus[wait->cpu]->nr_waiting, 1U) < TURN_NS / 2)
		return;
	wait_blame(model, wait, shares_add_slice, &blame);
	shares_rank(&blame);
	if (blame.tasks.items->ns >= TURN_NS) {
		if (ns > worst->ns) {
			*worst = (struct hunger){
				worst->count, wait->start_ns, wait->end_ns, ns, wait->open,
				wait->cpu, blame.tasks.items->task, blame.tasks.items->ns,
			};
			starvation->victims[subject] = wait->task;
		}
		worst->count++;
	}
	shares_free(&blame);
}

static void on_wait(struct observer *observer, const struct wait *wait)
{
	struct starvation *starvation = container_of(observer, struct starvation, observer);
	struct wait copy;
	size_t subject;

	if (likely(wait->end_ns - wait->start_ns < STARVED_NS) || !wait->known)
		return;
	subject = role_of(starvation->why, wait->task)->subject;
	wait = chosen_part(starvation->why, wait, &copy);
	if (wait && subject != NO_SUBJECT)
		judge(starvation, subject, wait);
}

struct starvation *starvation_attach(struct why *why)
{
	struct starvation *starvation = xzalloc(sizeof(*starvation));

	starvation->why = why;
	starvation->observer = (struct observer){ .wait = on_wait, .needs_history = true };
	model_observe(why->filter->observer.model, &starvation->observer);
	return starvation;
}

static void report(struct why *why, size_t subject, const struct task *task,
		   const struct hunger *worst)
{
	struct party who = party_of(task);
	const struct task *culprit = worst->culprit;
	/* It says more than the contention that it is a part of, if it is much of that. */
	u64 weight = 4 * (worst->ns + (worst->count - 1) * STARVED_NS);
	struct finding *finding;

	/* Among equals, one long turn in much other waiting is an accident. */
	if (culprit->prio == task->prio && !worst->open &&
	    !is_major(why->subjects[subject], weight))
		return;
	finding = add_finding(why, FINDING_STARVATION, subject, &who, worst->ns);
	finding->culprit = party_of(culprit);
	finding->count = worst->count;
	finding->start_ns = worst->start_ns;
	finding->end_ns = worst->end_ns;
	finding->weight = weight;
	finding->headline = xasprintf("%s starved for %s behind %s%s.", task_text(task),
				      duration_text(worst->ns), task_text(culprit),
				      worst->open ? ", and was still waiting at the end" : "");
	finding->evidence = xasprintf("%s at %s ran for %s on CPU %u while %s at %s got no turn",
				      finding->culprit.name,
				      priority_text(culprit->policy, culprit->prio) ?: "?",
				      duration_text(worst->culprit_ns), worst->cpu, who.name,
				      priority_text(task->policy, task->prio) ?: "?");
}

void starvation_conclude(struct starvation *starvation)
{
	for (size_t i = 0; i < starvation->why->nr_subjects; i++) {
		if (starvation->victims[i] && starvation->why->subjects[i]->notable)
			report(starvation->why, i, starvation->victims[i],
			       &starvation->subjects[i]);
	}
}
