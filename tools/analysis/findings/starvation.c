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
	struct rivalry rivalry;
	u64 culprit_ns;
};

struct longest_part {
	const struct task *task;
	struct slice part;
};

struct starvation {
	struct observer observer;
	struct why *why;
	struct hunger subjects[WHY_MAX_SUBJECTS];
	const struct task *victims[WHY_MAX_SUBJECTS];
};

static void keep_longest(void *context, const struct slice *part)
{
	struct longest_part *longest = context;

	if (part->task == longest->task &&
	    part->end_ns - part->start_ns > longest->part.end_ns - longest->part.start_ns)
		longest->part = *part;
}

static struct rivalry rivalry_in(const struct why *why, const struct wait *wait,
				 const struct task *culprit)
{
	struct longest_part longest = { culprit };
	struct rivalry rivalry;

	wait_blame(why_model(why), wait, keep_longest, &longest);
	rivalry_then(&rivalry, wait, &role_of(why, wait->task)->raised, &longest.part);
	return rivalry;
}

/* The rest have findings of their own: a weight that asks for it, and a real-time waiter. */
static bool starves(const struct rivalry *rivalry)
{
	return (rivalry->urgency == RIVAL_PEER && !rivalry->rival->interrupt) ||
	       (rivalry->urgency == RIVAL_URGENT && is_realtime(rivalry->theirs.prio));
}

static void judge(struct starvation *starvation, size_t subject, const struct wait *wait)
{
	const struct model *model = starvation->observer.model;
	u64 ns = wait_causes(model, wait).ns[CAUSE_CONTENDED];
	struct hunger *worst = &starvation->subjects[subject];
	struct shares blame = {};
	struct rivalry rivalry;

	/* The second test also keeps the walk below out of traces in which every queue is long. */
	if (ns < STARVED_NS || ns / max(model->cpus[wait->cpu]->nr_waiting, 1U) < TURN_NS / 2)
		return;
	wait_blame(model, wait, shares_add_slice, &blame);
	shares_rank(&blame);
	rivalry = rivalry_in(starvation->why, wait, blame.tasks.items->task);
	if (blame.tasks.items->ns >= TURN_NS && starves(&rivalry)) {
		if (ns > worst->ns) {
			*worst = (struct hunger){
				worst->count, wait->start_ns, wait->end_ns, ns, wait->open,
				wait->cpu, rivalry, blame.tasks.items->ns,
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
	struct pool who = pool_of(task);
	const struct rivalry *rivalry = &worst->rivalry;
	const struct task *culprit = rivalry->rival;
	/* It says more than the contention that it is a part of, if it is much of that. */
	u64 weight = 4 * (worst->ns + (worst->count - 1) * STARVED_NS);
	struct finding *finding;
	char *ours, *theirs;

	/* Among equals, one long turn in much other waiting is an accident. */
	if (rivalry->urgency == RIVAL_PEER && !worst->open &&
	    !is_major(why->subjects[subject], weight))
		return;
	finding = add_finding(why, FINDING_STARVATION, subject, &who, worst->ns);
	finding->culprit = pool_of(culprit);
	finding->rivalry = *rivalry;
	finding->count = worst->count;
	finding->start_ns = worst->start_ns;
	finding->end_ns = worst->end_ns;
	finding->weight = weight;
	ours = describe_setting(&rivalry->ours);
	theirs = describe_setting(&rivalry->theirs);
	finding->headline = xasprintf("%s starved for %s behind %s%s%s%s.", task_text(task),
				      duration_text(worst->ns), task_text(culprit),
				      rivalry->urgency == RIVAL_URGENT ? " at " : "",
				      rivalry->urgency == RIVAL_URGENT ? theirs : "",
				      worst->open ? ", and was still waiting at the end" : "");
	finding->evidence = xasprintf("%s at %s ran for %s on CPU %u while %s at %s got no turn",
				      finding->culprit.name, theirs,
				      duration_text(worst->culprit_ns), worst->cpu, who.name, ours);
	free(ours);
	free(theirs);
}

void starvation_conclude(struct starvation *starvation)
{
	for (size_t i = 0; i < starvation->why->nr_subjects; i++) {
		if (starvation->victims[i] && starvation->why->subjects[i]->notable)
			report(starvation->why, i, starvation->victims[i],
			       &starvation->subjects[i]);
	}
}
