// SPDX-License-Identifier: GPL-2.0-only
/*
 * What to try for each finding. Advice must be possible on the recorded machine, must help, must
 * leave more urgent work as it is, and says whom it would hurt. Where no change is like that, there
 * is none, or it says what to look at.
 */
#include "analysis/findings/remedies.h"
#include "base/units.h"

#define MAX_ADVICE	4
/* A task that runs for less than this part of the time is not worth a warning. */
#define BYSTANDER_PARTS	100
#define WEIGHT_BOOST	20

/* One piece of advice in the making. */
struct draft {
	struct why *why;
	const struct finding *finding;
	const struct rivalry *rivalry;
	struct threads waiters, rivals;
	struct advice advice;
	char *caveats;			/* sentences, or NULL */
};

/* By default, replay takes only the recorded command and its descendants. */
static bool is_outside_command(const struct why *why, const struct task *task)
{
	u32 command_tid = why_model(why)->info->command_tid;

	while (command_tid && task && task->first_tid != command_tid)
		task = task->parent;
	return !task;
}

/* Those of @among that are in one pool with @task, or else it alone. */
static struct threads threads_like(const struct why *why, const struct task *task,
				   const struct shares *among)
{
	struct threads threads = { why };
	u32 pool = U32_MAX;

	array_for_each(share, &among->tasks) {
		if (share->task == task)
			pool = share->pool;
	}
	array_for_each(share, &among->tasks) {
		if (share->pool == pool)
			array_push(&threads.shares.tasks, *share);
	}
	if (pool == U32_MAX)
		array_push(&threads.shares.tasks, { task });
	shares_rank(&threads.shares);
	threads.pool = *threads.shares.pools.items;
	return threads;
}

static bool matters(const struct why *why, const struct task *task)
{
	return !role_of(why, task)->kernel_thread && !is_recorder(why_model(why)->info, task) &&
	       final_totals(why, task)->run_ns >= filter_length_ns(why->filter) / BYSTANDER_PARTS;
}

static void hurt_all_under(struct draft *draft, const struct setting *setting)
{
	shares_add(&draft->advice.hurts, &draft->rivals.shares);
	model_for_each_task(task, why_model(draft->why)) {
		if (setting_covers(setting, task) && matters(draft->why, task))
			array_push(&draft->advice.hurts.tasks, { task });
	}
}

#define add_caveat(draft, ...)	add_sentence(&(draft)->caveats, __VA_ARGS__)

static void look(struct draft *draft, char *text)
{
	draft->advice.action = "inspect";
	draft->advice.text = text;
}

static void advise_on_quota(struct draft *draft)
{
	const struct limit *limit = draft->finding->limit;
	struct setting cgroup = { SETTING_CGROUP, .cgroup = limit->cgroup };
	const struct task *waiter = draft->finding->who.task;
	double cpus = limit->needed_ns && !limit->insatiable ?
		      (double)limit->needed_ns / (limit->period_us * NSEC_PER_USEC) : 0;

	if (quota_was_raised(limit) ||
	    (waiter->cgroup && limit->cgroup->parent && !setting_covers(&cgroup, waiter)))
		return;
	raise_quota(&draft->advice, limit->cgroup, cpus);
	if (limit->insatiable)
		add_caveat(draft, "%s hardly sleeps, so it will take whatever is added.",
			   pool_text(limit->insatiable));
	if (!info_has(why_model(draft->why)->info, TRACE_HAS_SETTINGS))
		add_caveat(draft, "Version 1 of cgroups calls it cpu.cfs_quota_us.");
	/* Another on the way to the root that is about as tight would take its place. */
	for (const struct cgroup *other = waiter->cgroup; other && limit->quota_us;
	     other = other->parent) {
		if (other != limit->cgroup && other->quota_us &&
		    (double)other->quota_us / other->period_us <
		    (cpus ?: 2.0 * limit->quota_us / limit->period_us))
			raise_quota(&draft->advice, other, cpus);
	}
	array_for_each(share, &limit->displaced.tasks) {
		if (share->ns >= limit->displaced.ns / BYSTANDER_PARTS &&
		    matters(draft->why, share->task) && !is_realtime(share->task->prio) &&
		    !setting_covers(&cgroup, share->task))
			array_push(&draft->advice.hurts.tasks, *share);
	}
}

/*
 * Fills in the CPUs that ordinary work may use, which are those of process 1, less those of
 * @but_for if that is not NULL. Returns whether there are any.
 */
static bool ordinary_cpus(const struct why *why, const struct task *but_for, struct cpulist *cpus)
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

static void look_at_long_runner(struct draft *draft)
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

/* Whether another finding says better what the contention behind this one is. */
static bool is_explained(const struct why *why, const struct finding *finding)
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

static void advise_on_rival(struct draft *draft)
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

static void advise_on_held_back(struct draft *draft)
{
	look(draft, xasprintf("record with schedmon, which sees interrupts and kernel code that "
			      "cannot be preempted%s",
			      draft->rivalry->ours.prio < 0 ? ", and deadline budgets" : ""));
}

/* The kernel refuses a runtime that would take deadline tasks past about this part of the CPUs. */
#define MOST_BANDWIDTH	0.9

static bool would_be_admitted(const struct draft *draft, u64 runtime_ns)
{
	const struct event_priority *asked = &draft->waiters.pool.task->asked;
	double cpus = (double)(runtime_ns - asked->runtime_ns) / asked->period_ns *
		      draft->waiters.shares.tasks.nr;

	model_for_each_task(task, why_model(draft->why)) {
		if (task->asked.period_ns && !task->exiting)
			cpus += (double)task->asked.runtime_ns / task->asked.period_ns;
	}
	model_for_each_cpu(cpu, why_model(draft->why))
		cpus -= MOST_BANDWIDTH;
	return runtime_ns <= MOST_BANDWIDTH * asked->deadline_ns && cpus <= 0;
}

/* Enough for its longest job. If that fits already, it is woken too often, and no figure shows. */
static void advise_on_budget(struct draft *draft)
{
	const struct task *waiter = draft->waiters.pool.task;
	u64 job_ns = surveyed_of(draft->why, waiter)->longest_job_ns;
	u64 runtime_ns = job_ns + job_ns * 15 / 100;

	if (!waiter->asked.period_ns || job_ns <= waiter->asked.runtime_ns ||
	    !would_be_admitted(draft, runtime_ns)) {
		look(draft, xstrdup(reason_findings[REASON_DEADLINE_BUDGET].advice));
		return;
	}
	set_runtime(&draft->advice, &draft->waiters, runtime_ns);
	model_for_each_task(task, why_model(draft->why)) {
		if (task->prio >= 0 && task->cpu == waiter->cpu && matters(draft->why, task))
			array_push(&draft->advice.hurts.tasks, { task });
	}
}

static void advise_on_reason(struct draft *draft)
{
	const struct reason_finding *words = &reason_findings[draft->finding->reason];

	if (draft->finding->reason == REASON_DEADLINE_BUDGET)
		advise_on_budget(draft);
	else if (draft->finding->reason == REASON_LATE_TIMER && draft->finding->culprit.task)
		look_at_long_runner(draft);
	else if (is_own_interrupt(draft->finding->culprit.task))
		look(draft, xstrdup("see what the CPU's own interrupts run, with ftrace's timer "
				    "and ipi events, or in a guest look on the host"));
	else if (words->advice_on_one_cpu && why_model(draft->why)->nr_cpus == 1)
		look(draft, xstrdup(words->advice_on_one_cpu));
	else
		look(draft, xstrdup(words->advice));
}

static void advise_on_inversion(struct draft *draft)
{
	const struct inversion *worst = &draft->finding->inversion;
	struct threads holder = threads_like(draft->why, worst->holder, &(struct shares){});
	struct rivalry rivalry = rivalry_now(worst->holder, worst->preempter);

	holder.other = worst->preempter;
	/* A task that never sleeps would keep the CPU for good at that priority. */
	if (is_cpu_bound(draft->why, worst->holder) || worst->waiter_prio < 0) {
		if (is_realtime(worst->waiter_prio)) {
			draft->advice.action = "inherit";
			draft->advice.text = xasprintf("let %s inherit the priority of %s through "
						       "a PTHREAD_PRIO_INHERIT mutex",
						       holder.pool.name,
						       draft->waiters.pool.name);
		}
	} else if (is_realtime(worst->waiter_prio)) {
		set_task_priority(&draft->advice, &holder, SCHED_FIFO, worst->waiter_prio);
		add_caveat(draft, "If they share a mutex, PTHREAD_PRIO_INHERIT does that only "
				  "while it is needed.");
	} else if (rivalry.ours.kind == SETTING_TASK) {
		set_task_priority(&draft->advice, &holder, SCHED_NORMAL, worst->waiter_prio);
	}
	shares_add(&draft->advice.hurts, &draft->rivals.shares);
	shares_free(&holder.shares);
}

static void advise_on_overload(struct draft *draft)
{
	const struct pool *pool = &draft->finding->culprit;

	/* Unless their own pool is too large, the advice on the culprit is the better. */
	if (!pool->own || pool->nr_tasks <= draft->finding->nr_cpus ||
	    is_explained(draft->why, draft->finding))
		return;
	draft->advice.action = "threads";
	draft->advice.text = xasprintf("run fewer than %u threads of %s, or add CPUs",
				       pool->nr_tasks, pool->name);
}

static void advise_on_affinity(struct draft *draft)
{
	const struct task *waiter = draft->finding->who.task;
	const struct cgroup *cgroup = waiter->cgroup;
	struct cpulist cpus;

	if (!ordinary_cpus(draft->why, waiter, &cpus)) {
		look(draft, xasprintf("see whether %s may have one of the CPUs that are kept from "
				      "ordinary work", draft->waiters.pool.name));
		return;
	}
	ordinary_cpus(draft->why, NULL, &cpus);
	model_for_each_cpu(cpu, why_model(draft->why)) {
		if (task_may_run_on(waiter, cpu->id))
			cpulist_add(&cpus, cpu->id);
	}
	draft->advice.action = "affinity";
	draft->advice.text = xasprintf("let %s use more CPUs", draft->waiters.pool.name);
	set_cpus(&draft->advice, &draft->waiters, &cpus);
	if (!cgroup || !cgroup->parent)
		return;
	add_caveat(draft, "If a cpuset confines it, that has to be widened too.");
	if (draft->advice.apply && cgroup->path && !cgroup->v1)
		widen_cpuset(&draft->advice, cgroup, &cpus);
}

static void advise_on_idle_cpu(struct draft *draft)
{
	const struct account *subject = draft->why->subjects[draft->finding->subject];

	if (subject->realtime_ns > subject->slow.wait_ns / 2 && subject->slow_ns >= VERY_SLOW_NS)
		look(draft, xstrdup("see whether kernel.sched_rt_runtime_us, or a deadline task's "
				    "runtime, ran out"));
	else if (!(why_model(draft->why)->info->has & TRACE_HAS_THROTTLING))
		look(draft, xstrdup("look for throttling in cpu.stat, or record with schedmon, "
				    "which sees it"));
}

static void choose_remedy(struct draft *draft)
{
	const struct finding *finding = draft->finding;

	switch (finding->kind) {
	case FINDING_QUOTA:
		advise_on_quota(draft);
		break;
	case FINDING_NEIGHBOUR:
	case FINDING_OWN_THREADS:
	case FINDING_OWN_SETTING:
	case FINDING_STARVATION:
		advise_on_rival(draft);
		break;
	case FINDING_REASON:
		advise_on_reason(draft);
		break;
	case FINDING_HELD_BACK:
		advise_on_held_back(draft);
		break;
	case FINDING_IDLE_CPU:
		advise_on_idle_cpu(draft);
		break;
	case FINDING_INVERSION:
		advise_on_inversion(draft);
		break;
	case FINDING_YIELD_STORM:
		draft->advice.action = "sleep";
		draft->advice.text = xasprintf("make %s sleep instead of polling%s",
					       finding->who.name,
					       finding->who.nr_tasks > 1 ? ", or run fewer" : "");
		break;
	case FINDING_OVERLOAD:
		advise_on_overload(draft);
		break;
	case FINDING_IDLE_ELSEWHERE:
		if (finding->who.task->affinity)
			look(draft, xasprintf("look for isolated CPUs among those of %s, between "
					      "which the kernel does not move threads",
					      finding->who.name));
		break;
	case FINDING_PINNED:
		advise_on_affinity(draft);
		break;
	}
}

static void finish_check(struct draft *draft)
{
	const struct task *waiter = draft->finding->who.task, *rival = draft->finding->culprit.task;
	const struct task *holder = draft->finding->inversion.holder;
	const struct why *why = draft->why;
	char *options = draft->advice.check;
	bool all = is_outside_command(why, waiter) || (rival && is_outside_command(why, rival)) ||
		   (holder && is_outside_command(why, holder));

	draft->advice.check = options && is_replayable(why, waiter) ?
			      xasprintf("%s%s", all ? "--comm '*' " : "", options) : NULL;
	free(options);
}

static char *describe_harm(const struct shares *hurts)
{
	size_t others = hurts->pools.nr - 1;

	if (!hurts->pools.nr)
		return xstrdup("");
	if (others > 1)
		return xasprintf(" It would slow %s and %zu others.",
				 pool_text(hurts->pools.items), others);
	return xasprintf(" It would slow %s%s%s.", pool_text(hurts->pools.items),
			 others ? " and " : "", others ? pool_text(hurts->pools.items + 1) : "");
}

static bool has_been_said(const struct why *why, const char *what)
{
	array_for_each(advice, &why->advice) {
		if (!strncmp(advice->text, what, strlen(what)) && advice->text[strlen(what)] == ':')
			return true;
	}
	return false;
}

static void publish(struct draft *draft)
{
	struct advice *advice = &draft->advice;
	char *what = advice->text, *harm;

	if (!what || has_been_said(draft->why, what)) {
		advice_free(advice);
		return;
	}
	shares_add(&advice->helps, &draft->waiters.shares);
	shares_rank(&advice->helps);
	shares_rank(&advice->hurts);
	finish_check(draft);
	harm = describe_harm(&advice->hurts);
	advice->text = xasprintf("%s: %s.%s%s%s", what, draft->finding->evidence, harm,
				 draft->caveats ? " " : "", draft->caveats ?: "");
	array_push(&draft->why->advice, *advice);
	free(what);
	free(harm);
}

static void advise(struct why *why, const struct finding *finding)
{
	const struct account *subject = why->subjects[min(finding->subject, why->nr_subjects - 1)];
	struct draft draft = { why, finding, &finding->rivalry };

	draft.waiters = threads_like(why, finding->who.task, &subject->tasks);
	if (finding->culprit.task && finding->kind != FINDING_QUOTA)
		draft.rivals = threads_like(why, finding->culprit.task,
					    &subject->rivals[finding->rivalry.urgency]);
	draft.waiters.other = finding->culprit.task;
	draft.rivals.other = finding->who.task;
	choose_remedy(&draft);
	publish(&draft);
	free(draft.caveats);
	shares_free(&draft.waiters.shares);
	shares_free(&draft.rivals.shares);
}

/*
 * A throttle is a fact of its own, but what is inferred from a doubtful trace is not acted on.
 * Advice on how the lesser subjects share their CPUs would work against that for the first.
 */
static bool deserves_advice(const struct why *why, const struct finding *finding)
{
	bool first = finding->subject == why->findings.items->subject;

	if (!first && role_of(why, finding->who.task)->kernel_thread)
		return false;
	if (finding->kind == FINDING_QUOTA)
		return true;
	return !why->parts->unsound && (first || finding->kind == FINDING_STARVATION ||
					finding->kind == FINDING_YIELD_STORM);
}

void give_advice(struct why *why)
{
	array_for_each(finding, &why->findings) {
		if (why->advice.nr < MAX_ADVICE && deserves_advice(why, finding))
			advise(why, finding);
	}
}

void advice_free(struct advice *advice)
{
	free(advice->text);
	free(advice->apply);
	free(advice->check);
	shares_free(&advice->helps);
	shares_free(&advice->hurts);
}
