// SPDX-License-Identifier: GPL-2.0-only
/* Advice where the waiter has a rival: whose priority or weight to change, or whom to move. */
#include "analysis/findings/draft.h"

#define WEIGHT_BOOST	20

static void hurt_all_under(struct draft *draft, const struct setting *setting)
{
	shares_add(&draft->advice.hurts, &draft->rivals.shares);
	model_for_each_task(task, why_model(draft->why)) {
		if (setting_covers(setting, task) && matters(draft->why, task))
			array_push(&draft->advice.hurts.tasks, { task });
	}
}

bool ordinary_cpus(const struct why *why, const struct task *but_for, struct cpulist *cpus)
{
	const struct task *init = model_task_by_tid(why_model(why), 1);
	bool any = false;

	*cpus = (struct cpulist){};
	model_for_each_cpu(cpu, why_model(why)) {
		if ((init && !task_may_run_on(init, cpu->id)) ||
		    (but_for && task_may_run_on(but_for, cpu->id)))
			continue;
		cpulist_add(cpus, cpu->id);
		any = true;
	}
	return any;
}

/* Whether lowering just this rival would leave the waiter much where it was. */
static bool is_one_of_many(const struct draft *draft)
{
	return draft->finding->culprit.ns < draft->finding->ns / 2;
}

/* They are as low as they can be one by one, and win by their number. */
static bool is_crowd(const struct draft *draft)
{
	const struct rivalry *rivalry = draft->rivalry;

	return rivalry->theirs.kind == SETTING_TASK &&
	       rivalry->theirs.weight < DEFAULT_WEIGHT / 10 &&
	       draft->finding->culprit.nr_tasks * rivalry->theirs.weight > rivalry->ours.weight / 4;
}

static void move_rival(struct draft *draft)
{
	struct cpulist cpus;

	if (is_one_of_many(draft) || !ordinary_cpus(draft->why, draft->rivalry->waiter, &cpus))
		return;
	draft->advice.action = "move";
	draft->advice.text = xasprintf("keep %s off the CPUs of %s", draft->rivals.pool.name,
				       draft->waiters.pool.name);
	set_cpus(&draft->advice, &draft->rivals, &cpus);
	shares_add(&draft->advice.hurts, &draft->rivals.shares);
}

/* The one with the shorter spells of work goes first. Lowering the other passes no third task. */
static void order_realtime_peers(struct draft *draft)
{
	const struct rivalry *rivalry = draft->rivalry;
	const struct task_totals *ours = final_totals(draft->why, rivalry->waiter);
	const struct task_totals *theirs = final_totals(draft->why, rivalry->rival);
	s16 prio = rivalry->theirs.prio;

	if (prio < 0 || prio != rivalry->rival->prio || is_cpu_bound(draft->why, rivalry->waiter) ||
	    2 * ours->run_ns / (ours->switches[SWITCH_SLEPT] + 1) >
	    theirs->run_ns / (theirs->switches[SWITCH_SLEPT] + 1))
		return;
	if (prio + 2 < PRIO_FIRST_NORMAL)
		set_task_priority(&draft->advice, &draft->rivals, rivalry->theirs.policy, prio + 1);
	else
		set_task_priority(&draft->advice, &draft->waiters, rivalry->ours.policy, prio - 1);
	shares_add(&draft->advice.hurts, &draft->rivals.shares);
}

/* Whether lowering the rival's group would also slow tasks that have to answer quickly. */
static bool has_bystanders(const struct draft *draft)
{
	const struct why *why = draft->why;
	const struct pool *rivals = &draft->rivals.pool;

	model_for_each_task(task, why_model(why)) {
		if (setting_covers(&draft->rivalry->theirs, task) && matters(why, task) &&
		    !same_process(task, rivals->task) && strcmp(task->name, rivals->task->name) &&
		    !is_cpu_bound(why, task))
			return true;
	}
	return false;
}

/* It must not pass a task that was given more weight than it. */
static bool promote_waiter(struct draft *draft)
{
	const struct account *subject = draft->why->subjects[draft->finding->subject];
	const struct setting *ours = &draft->rivalry->ours;

	array_for_each(share, &subject->rivals[RIVAL_URGENT].tasks) {
		if (matters(draft->why, share->task) && !is_realtime(share->task->prio))
			return false;
	}
	if (!set_weight(&draft->advice, &draft->waiters, ours, ours->weight * WEIGHT_BOOST))
		return false;
	array_for_each(share, &subject->rivals[RIVAL_PEER].tasks) {
		if (matters(draft->why, share->task) && !setting_covers(ours, share->task) &&
		    role_of(draft->why, share->task)->subject != draft->finding->subject)
			array_push(&draft->advice.hurts.tasks, *share);
	}
	return true;
}

static void shift_weight(struct draft *draft)
{
	const struct rivalry *rivalry = draft->rivalry;
	const struct setting *ours = &rivalry->ours, *theirs = &rivalry->theirs;
	struct rivalry now = rivalry_now(rivalry->waiter, rivalry->rival);
	u32 has = why_model(draft->why)->info->has;

	if (now.theirs.weight < theirs->weight || now.ours.weight > ours->weight)
		return;
	if (is_crowd(draft) && ours->weight >= DEFAULT_WEIGHT) {
		look(draft, xasprintf("run fewer of %s, or put them in one cgroup with cpu.idle "
				      "set, since each has a weight of its own",
				      draft->rivals.pool.name));
		return;
	}
	if (is_one_of_many(draft) || is_crowd(draft) || has_bystanders(draft) ?
	    !promote_waiter(draft) :
	    !set_weight(&draft->advice, &draft->rivals, theirs, IDLE_WEIGHT)) {
		move_rival(draft);
		return;
	}
	hurt_all_under(draft, theirs);
	if (theirs->kind != SETTING_TASK || same_process(rivalry->waiter, rivalry->rival))
		return;
	if (!(has & TRACE_HAS_CGROUPS))
		add_caveat(draft, "That counts only within one cgroup or autogroup, which the "
				  "trace does not show.");
	else if (!(has & TRACE_HAS_AUTOGROUPS) && !cpu_group(rivalry->rival->cgroup))
		add_caveat(draft, "That counts only within one autogroup, which the trace does not "
				"show.");
}

/* Of two that both work without pause, only the user knows which matters more. */
static bool may_be_favoured(const struct draft *draft)
{
	const struct why *why = draft->why;

	return !is_cpu_bound(why, draft->rivalry->waiter) ||
	       (why->filter->by_task && is_cpu_bound(why, draft->rivalry->rival) &&
		(draft->rivalry->urgency == RIVAL_PEER ||
		 draft->rivalry->ours.weight >= DEFAULT_WEIGHT));
}

void look_at_long_runner(struct draft *draft)
{
	look(draft, xasprintf("see why %s runs for so long without sleeping, since nothing less "
			      "urgent can use its CPU meanwhile", draft->rivals.pool.name));
}

/* A task that is meant to wait is left so, unless it has jobs to finish and its rival has none. */
static void advise_on_urgent_rival(struct draft *draft)
{
	const struct rivalry *rivalry = draft->rivalry;
	const struct why *why = draft->why;

	if (draft->finding->kind == FINDING_STARVATION) {
		look_at_long_runner(draft);
		return;
	}
	if (is_realtime(rivalry->theirs.prio) || !may_be_favoured(draft) ||
	    !is_cpu_bound(why, rivalry->rival) ||
	    rivalry_now(rivalry->waiter, rivalry->rival).ours.weight > rivalry->ours.weight)
		return;
	if (!set_weight(&draft->advice, &draft->waiters, &rivalry->ours, rivalry->theirs.weight))
		return;
	shares_add(&draft->advice.hurts, &draft->rivals.shares);
	add_caveat(draft, "Leave it if that order is meant.");
}

bool is_explained(const struct why *why, const struct finding *finding)
{
	array_for_each(other, &why->findings) {
		if ((other->kind == FINDING_HELD_BACK || other->reason == REASON_UNPREEMPTIBLE) &&
		    other->culprit.task == finding->culprit.task)
			return true;
		if (other->kind == FINDING_QUOTA && other->subject == finding->subject &&
		    !finding->culprit.own && quota_is_spent(why, other->limit) &&
		    is_cpu_bound(why, finding->who.task))
			return true;
		if (other >= finding)
			continue;
		if (other->kind == FINDING_STARVATION &&
		    other->culprit.task == finding->culprit.task)
			return true;
		if (other->kind == FINDING_INVERSION &&
		    other->inversion.holder == finding->who.task)
			return true;
		if (other->kind == FINDING_YIELD_STORM &&
		    !strcmp(other->who.name, finding->culprit.name))
			return true;
	}
	return false;
}

void advise_on_rival(struct draft *draft)
{
	const struct rivalry *rivalry = draft->rivalry;
	const struct why *why = draft->why;

	if (is_explained(why, draft->finding) || !is_replayable(why, rivalry->rival))
		return;
	if (rivalry->urgency == RIVAL_URGENT) {
		advise_on_urgent_rival(draft);
		return;
	}
	/* Slowing its own pool, or a task that it waits for, would gain the waiter nothing. */
	if (role_of(why, rivalry->rival)->subject == draft->finding->subject ||
	    work_together(why, rivalry->waiter, rivalry->rival))
		return;
	if (is_realtime(rivalry->ours.prio))
		order_realtime_peers(draft);
	else if (may_be_favoured(draft))
		shift_weight(draft);
}
