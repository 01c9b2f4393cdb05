// SPDX-License-Identifier: GPL-2.0-only
#include <sched.h>

#include "base/error.h"
#include "base/units.h"
#include "replay/placement.h"

#define MAX_RT_PRIORITY	99

bool policy_is_realtime(u8 policy)
{
	return policy == SCHED_FIFO || policy == SCHED_RR;
}

static void add_allowed(struct cpulist *cpus, const struct activities *activities,
			const struct attributes *attributes)
{
	const struct event_affinity *affinity = attributes->affinity;
	const u64 *words = affinity ? affinity->words : activities->busy_cpus.words;
	u32 nr_words = affinity ? affinity->nr_words : ARRAY_SIZE(cpus->words);

	for (u32 i = 0; i < nr_words; i++)
		cpus->words[i] |= words[i];
}

/* An affinity can name CPUs that the machine never had, so only those in the trace count. */
static void find_recorded_cpus(struct cpulist *cpus, const struct activities *activities)
{
	const struct model *model = activities->observer.model;
	struct cpulist allowed = {};

	model_for_each_task(task, model) {
		const struct activity *activity = activity_of(activities, task);

		if (!is_replayed(activities, task))
			continue;
		add_allowed(&allowed, activities, &activity->first);
		array_for_each(mark, &activity->marks) {
			if (mark->type == MARK_CHANGE)
				add_allowed(&allowed, activities, &mark->attributes);
		}
	}
	model_for_each_cpu(cpu, model) {
		if (cpulist_has(&allowed, cpu->id) &&
		    filter_cpu(activities->totals.filter, cpu->id))
			cpulist_add(cpus, cpu->id);
	}
}

/* Lists the CPUs of @cpus, those that are also in @preferred first. Returns how many. */
static u32 rank_cpus(u16 *ranked, const struct cpulist *cpus, const struct cpulist *preferred)
{
	u32 nr = 0;

	for (int wanted = 1; wanted >= 0; wanted--) {
		for (u32 cpu = 0; cpu < MAX_CPUS; cpu++) {
			if (cpulist_has(cpus, cpu) && cpulist_has(preferred, cpu) == wanted)
				ranked[nr++] = cpu;
		}
	}
	return nr;
}

/* A CPU stands for itself where all can. Otherwise they are dealt out in turn, busy ones first. */
static int map_cpus(struct placement *placement, const struct activities *activities,
		    const struct cpulist *cpus)
{
	u16 recorded[MAX_CPUS], here[MAX_CPUS];
	u32 nr_recorded = rank_cpus(recorded, &placement->recorded, &activities->busy_cpus);
	u32 nr_here = rank_cpus(here, cpus, &placement->recorded);
	u32 nr_used = placement->changes->nr_cpus ?: min(max(nr_recorded, 1U), nr_here);
	bool same = true;

	if (nr_used > nr_here)
		return pr_err("--cpus: %u is more than the %u that can be used here", nr_used,
			      nr_here);
	if (nr_recorded > nr_here)
		caveat(placement->caveats, "fewer CPUs: the tasks had %u, and share %u here",
		       nr_recorded, nr_here);
	for (u32 i = 0; i < nr_used; i++)
		cpulist_add(&placement->everywhere, here[i]);
	for (u32 i = 0; i < nr_recorded; i++)
		same &= cpulist_has(&placement->everywhere, recorded[i]);
	for (u32 i = 0; i < nr_recorded; i++)
		placement->stand_in[recorded[i]] = same ? recorded[i] : here[i % nr_used];
	return 0;
}

static int check_changed_cpus(const struct changes *changes, const struct cpulist *cpus)
{
	array_for_each(change, &changes->tasks) {
		for (u32 cpu = 0; cpu < MAX_CPUS; cpu++) {
			if (cpulist_has(&change->cpus, cpu) && !cpulist_has(cpus, cpu))
				return pr_err("--set: CPU %u cannot be used here", cpu);
		}
	}
	return 0;
}

struct placement *placement_new(struct plan *plan, const struct activities *activities,
				const struct changes *changes, const struct cpulist *cpus,
				struct caveats *caveats)
{
	struct placement *placement = xzalloc(sizeof(*placement));

	placement->plan = plan;
	placement->changes = changes;
	placement->caveats = caveats;
	find_recorded_cpus(&placement->recorded, activities);
	if (map_cpus(placement, activities, cpus) || check_changed_cpus(changes, cpus)) {
		free(placement);
		return NULL;
	}
	grouping_start(&placement->grouping, plan, activities, changes);
	return placement;
}

/* A task that could run anywhere still can, which is what gives it the CPUs that --cpus adds. */
static struct cpulist translate(const struct placement *placement,
				const struct event_affinity *affinity)
{
	bool any = false, all = true;
	struct cpulist cpus = {};

	for (u32 cpu = 0; affinity && cpu < MAX_CPUS; cpu++) {
		if (!cpulist_has(&placement->recorded, cpu))
			continue;
		if (cpu / 64 < affinity->nr_words && affinity->words[cpu / 64] >> cpu % 64 & 1) {
			cpulist_add(&cpus, placement->stand_in[cpu]);
			any = true;
		} else {
			all = false;
		}
	}
	return all || !any ? placement->everywhere : cpus;
}

static u32 cpu_set_index(struct placement *placement, const struct event_affinity *affinity,
			 const struct task_change *change)
{
	uintptr_t key = change ? (uintptr_t)change : (uintptr_t)affinity;
	uintptr_t known = (uintptr_t)map_get(&placement->cpu_sets, key);
	struct plan *plan = placement->plan;

	if (known)
		return known - 1;
	array_push(&plan->cpu_sets, change ? change->cpus : translate(placement, affinity));
	for (size_t i = 0; i < ARRAY_SIZE(plan->cpus.words); i++)
		plan->cpus.words[i] |= array_last(&plan->cpu_sets)->words[i];
	map_put(&placement->cpu_sets, key, (void *)(uintptr_t)plan->cpu_sets.nr);
	return plan->cpu_sets.nr - 1;
}

static struct setting recorded_priority(const struct placement *placement,
					const struct attributes *attributes)
{
	int prio = attributes->prio == PRIO_UNKNOWN ? PRIO_NICE_0 : attributes->prio;
	u8 policy = attributes->policy;

	if (prio < 0 && attributes->reservation.runtime_ns) {
		array_push(&placement->plan->reservations, attributes->reservation);
		return (struct setting){
			.policy = SCHED_DEADLINE,
			.reservation = placement->plan->reservations.nr - 1,
		};
	}
	if (prio < 0)
		grave_caveat(placement->caveats, "deadline tasks: %s",
			     "their parameters are not recorded, so they run as FIFO");
	if (prio < PRIO_FIRST_NORMAL)
		return (struct setting){
			.policy = policy == SCHED_RR ? SCHED_RR : SCHED_FIFO,
			.level = max(MAX_RT_PRIORITY - max(prio, 0), 1),
		};
	return (struct setting){
		.policy = policy == SCHED_BATCH || policy == SCHED_IDLE ? policy : SCHED_OTHER,
		.level = min(prio - PRIO_NICE_0, 19),
	};
}

/* As chrt and renice would leave it, but a nice value makes a real-time thread a normal one. */
static void change_priority(struct setting *setting, const struct task_change *change)
{
	if (policy_is_realtime(setting->policy) || setting->policy == SCHED_DEADLINE) {
		setting->policy = SCHED_OTHER;
		setting->level = 0;
	}
	if (change->kind == CHANGE_POLICY)
		setting->policy = change->value;
	else
		setting->level = change->value;
	if (change->kind == CHANGE_FIFO || change->kind == CHANGE_RR)
		setting->policy = change->kind == CHANGE_RR ? SCHED_RR : SCHED_FIFO;
	setting->demanded |= BIT(PART_PRIORITY);
}

static void change_runtime(struct placement *placement, struct setting *setting,
			   const struct task_change *change)
{
	if (setting->policy != SCHED_DEADLINE)
		return;
	placement->plan->reservations.items[setting->reservation].runtime_ns = change->value;
	setting->demanded |= BIT(PART_PRIORITY);
	map_put(&placement->runtimes, (uintptr_t)change, placement);
}

struct setting placement_setting(struct placement *placement, const struct task *task,
				 const struct attributes *attributes)
{
	struct setting setting = recorded_priority(placement, attributes);
	const struct task_change *pinning = NULL;
	struct plan *plan = placement->plan;

	array_for_each(change, &placement->changes->tasks) {
		if (!name_matches(change->glob, task_name(task)))
			continue;
		if (change->kind == CHANGE_CPUS) {
			pinning = change;
			setting.demanded |= BIT(PART_CPUS);
		} else if (change->kind == CHANGE_RUNTIME) {
			change_runtime(placement, &setting, change);
		} else if (change->kind != CHANGE_AUTOGROUP) {
			change_priority(&setting, change);
		}
	}
	setting.cpus = cpu_set_index(placement, attributes->affinity, pinning);
	setting.group = grouping_index(&placement->grouping, attributes);
	if (plan->demands_groups)
		setting.demanded |= BIT(PART_GROUP);
	plan->realtime |= policy_is_realtime(setting.policy) || setting.policy == SCHED_DEADLINE;
	return setting;
}

static int check_runtimes(const struct placement *placement)
{
	array_for_each(change, &placement->changes->tasks) {
		if (change->kind == CHANGE_RUNTIME &&
		    !map_get(&placement->runtimes, (uintptr_t)change))
			return pr_err("--set: the trace has no deadline parameters for '%s'",
				      change->glob);
	}
	array_for_each(reservation, &placement->plan->reservations) {
		if (placement->runtimes.nr && reservation->runtime_ns > reservation->deadline_ns)
			return pr_err("--set: a runtime of %s is longer than the deadline, %s",
				      round_text(reservation->runtime_ns),
				      round_text(reservation->deadline_ns));
	}
	return 0;
}

int placement_finish(struct placement *placement)
{
	int ret = grouping_finish(&placement->grouping) ?: check_runtimes(placement);

	map_free(&placement->runtimes);
	map_free(&placement->cpu_sets);
	free(placement);
	return ret;
}
