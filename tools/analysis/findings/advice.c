// SPDX-License-Identifier: GPL-2.0-only
/*
 * What to try for each finding. Advice must be possible on the recorded machine, must help, must
 * leave more urgent work as it is, and says whom it would hurt. Where no change is like that, there
 * is none, or it says what to look at.
 */
#include "analysis/findings/draft.h"
#include "base/units.h"

#define MAX_ADVICE	4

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
