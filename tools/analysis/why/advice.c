// SPDX-License-Identifier: GPL-2.0-only
/* What to try for each finding, and the option with which a replay would test it. */
#include "analysis/why/parts.h"
#include "base/units.h"

#define MAX_ADVICE	4
#define MAX_RT_PRIORITY	99

static bool is_replayable(const struct why *why, const struct task *task)
{
	return task->named && !role_of(why, task)->kernel_thread &&
	       !is_recorder(why_model(why)->info, task);
}

/* By default, replay takes only the recorded command and its descendants. */
static bool is_outside_command(const struct why *why, const struct task *task)
{
	u32 command_tid = why_model(why)->info->command_tid;

	while (command_tid && task && task->first_tid != command_tid)
		task = task->parent;
	return !task;
}

/*
 * Takes over @action, and adds nothing that has been said. Returns the check to fill in, which
 * lasts until the next call, or NULL if there can be none.
 */
static struct check *advise(struct why *why, const struct finding *finding, char *action)
{
	const struct task *culprit = finding->culprit.task, *task = finding->who.task;
	bool is_new = why->advice.nr < MAX_ADVICE;
	size_t length = strlen(action);

	array_for_each(advice, &why->advice)
		is_new &= strncmp(advice->text, action, length) || advice->text[length] != ':';
	if (is_new)
		array_push(&why->advice, {
			.text = xasprintf("%s: %s", action, finding->evidence),
			.check.all_tasks = is_outside_command(why, task) ||
					   (culprit && is_outside_command(why, culprit)),
		});
	free(action);
	return is_new && is_replayable(why, task) ? &array_last(&why->advice)->check : NULL;
}

/* Takes over @value. A glob is of no use if it takes in the task that is to stay as it is. */
static void check_party(const struct why *why, struct check *check, const char *option,
			const struct party *party, const struct task *other, char *value)
{
	if (!check || !is_replayable(why, party->task) ||
	    (other && name_matches(party->name, task_name(other)))) {
		free(value);
		return;
	}
	check->option = option;
	check->party = *party;
	check->value = value;
	check->all_tasks |= is_outside_command(why, party->task);
}

static bool is_realtime(s16 prio)
{
	return prio != PRIO_UNKNOWN && prio < PRIO_FIRST_NORMAL;
}

static char *priority_setting(s16 prio)
{
	if (is_realtime(prio))
		return xasprintf(":fifo=%d", min(PRIO_FIRST_NORMAL - 1 - prio, MAX_RT_PRIORITY));
	return xasprintf(":nice=%d", prio - PRIO_NICE_0);
}

static void advise_on_quota(struct why *why, const struct finding *finding)
{
	const struct cgroup *cgroup = finding->limit->cgroup;
	struct check *check = advise(why, finding,
				     xasprintf("raise cpu.max of %s", cgroup_text(cgroup)));

	if (!check || !cgroup->path)
		return;
	check->option = "--cpu-max";
	check->cgroup = cgroup;
	check->value = xstrdup("=max");
}

/* The nearest with a CPU controller of its own. Nice levels count only within one of those. */
static const struct cgroup *scheduled_in(const struct task *task)
{
	const struct cgroup *cgroup = task->cgroup;

	while (cgroup && cgroup->parent && !cgroup->weight)
		cgroup = cgroup->parent;
	return cgroup;
}

static void advise_on_culprit(struct why *why, const struct finding *finding)
{
	const struct party *who = &finding->who, *culprit = &finding->culprit;
	s16 prio = who->task->prio, culprit_prio = culprit->task->prio;
	struct check *check;

	if (role_of(why, culprit->task)->kernel_thread || !strcmp(who->name, culprit->name))
		return;
	if (is_realtime(culprit_prio) && culprit_prio > 0 && culprit_prio <= prio) {
		check = advise(why, finding, xasprintf("run %s above %s, or on another CPU",
						       who->name, culprit->name));
		check_party(why, check, "--set", who, culprit->task,
			    priority_setting(culprit_prio - 1));
	} else if (is_realtime(culprit_prio) || is_realtime(prio) ||
		   culprit_prio == PRIO_NICE_0 + 19) {
		check = advise(why, finding, xasprintf("keep %s off the CPUs of %s", culprit->name,
						       who->name));
		check_party(why, check, "--without", culprit, who->task, NULL);
	} else if (scheduled_in(who->task) != scheduled_in(culprit->task) && who->task->cgroup &&
		   culprit->task->cgroup) {
		check = advise(why, finding,
			       xasprintf("keep %s off the CPUs of %s, or give it less cpu.weight",
					 culprit->name, who->name));
		check_party(why, check, "--without", culprit, who->task, NULL);
	} else {
		check = advise(why, finding, xasprintf("renice %s, or keep it off the CPUs of %s",
						       culprit->name, who->name));
		check_party(why, check, "--set", culprit, who->task,
			    priority_setting(PRIO_NICE_0 + 19));
	}
}

static void advise_on_inversion(struct why *why, const struct finding *finding)
{
	const struct inversion *worst = &finding->inversion;
	struct party holder = party_of(worst->holder);
	const char *lock = is_realtime(worst->waiter_prio) ?
			   ", or let it inherit that through a PTHREAD_PRIO_INHERIT mutex" : "";
	struct check *check = advise(why, finding, xasprintf("give %s the priority of %s%s",
							     holder.name, finding->who.name, lock));

	check_party(why, check, "--set", &holder, worst->preempter,
		    priority_setting(worst->waiter_prio));
}

static void advise_on_overload(struct why *why, const struct finding *finding)
{
	const struct party *culprit = &finding->culprit;

	/* Otherwise no one pool is too large, and the advice on the culprit is the better. */
	if (culprit->nr_tasks > finding->nr_cpus)
		advise(why, finding, xasprintf("run fewer than %u threads of %s, or add CPUs",
					       culprit->nr_tasks, culprit->name));
}

static void advise_on_affinity(struct why *why, const struct finding *finding)
{
	struct check *check = advise(why, finding,
				     xasprintf("let %s use more CPUs", finding->who.name));
	struct cpulist all = {};
	char *list;

	model_for_each_cpu(cpu, why_model(why))
		cpulist_add(&all, cpu->id);
	list = format_cpulist(all.words, ARRAY_SIZE(all.words));
	check_party(why, check, "--set", &finding->who, NULL, xasprintf(":cpus=%s", list));
	free(list);
}

static void advise_on_idle_cpu(struct why *why, const struct finding *finding)
{
	if (!(why_model(why)->info->has & TRACE_HAS_THROTTLING))
		advise(why, finding, xstrdup("look for throttling in cpu.stat, or record with "
					     "schedmon, which sees it"));
	else if (is_realtime(finding->who.task->prio) &&
		 why->subjects[finding->subject]->slow_ns >= VERY_SLOW_NS)
		advise(why, finding, xstrdup("see whether kernel.sched_rt_runtime_us ran out"));
}

/* Whether the contention behind @finding is better explained by one that ranks above it. */
static bool is_explained(const struct why *why, const struct finding *finding)
{
	for (const struct finding *above = why->findings.items; above < finding; above++) {
		if (above->kind == FINDING_INVERSION &&
		    above->inversion.holder == finding->who.task)
			return true;
		if (above->kind == FINDING_YIELD_STORM &&
		    !strcmp(above->who.name, finding->culprit.name))
			return true;
	}
	return false;
}

/* Advice on how the lesser subjects share their CPUs would work against that for the first. */
static bool deserves_advice(const struct why *why, const struct finding *finding)
{
	if (finding->subject == why->findings.items->subject)
		return true;
	return !role_of(why, finding->who.task)->kernel_thread &&
	       (finding->kind == FINDING_QUOTA || finding->kind == FINDING_STARVATION ||
		finding->kind == FINDING_YIELD_STORM);
}

void give_advice(struct why *why)
{
	array_for_each(finding, &why->findings) {
		if (!deserves_advice(why, finding))
			continue;
		switch (finding->kind) {
		case FINDING_QUOTA:
			advise_on_quota(why, finding);
			break;
		case FINDING_NEIGHBOUR:
		case FINDING_OWN_THREADS:
			if (!is_major(why->subjects[finding->subject], finding->culprit.ns))
				break;
			fallthrough;
		case FINDING_STARVATION:
			if (!is_explained(why, finding))
				advise_on_culprit(why, finding);
			break;
		case FINDING_IDLE_CPU:
			advise_on_idle_cpu(why, finding);
			break;
		case FINDING_INVERSION:
			advise_on_inversion(why, finding);
			break;
		case FINDING_YIELD_STORM:
			advise(why, finding,
			       xasprintf("make %s sleep instead of polling%s", finding->who.name,
					 finding->who.nr_tasks > 1 ? ", or run fewer" : ""));
			break;
		case FINDING_OVERLOAD:
			advise_on_overload(why, finding);
			break;
		case FINDING_IDLE_ELSEWHERE:
			if (finding->who.task->affinity)
				advise(why, finding,
				       xasprintf("spread %s over its CPUs by hand, or look for "
						 "isolated ones among them", finding->who.name));
			break;
		case FINDING_PINNED:
			advise_on_affinity(why, finding);
			break;
		}
	}
}
