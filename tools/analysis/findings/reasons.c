// SPDX-License-Identifier: GPL-2.0-only
/*
 * The findings that a reason is by itself, once enough of the threads' time has it. A reason with
 * no row here is only shown in the account: to sleep in poll or on a timer is to wait for work.
 */
#include "analysis/sites.h"
#include "analysis/why/parts.h"
#include "base/units.h"

/* Being held up counts from these parts of the time with work to do, and of the chosen time. */
#define ACTIVE_PARTS	4
#define DURATION_PARTS	50
/* Every machine takes some interrupts. */
#define RUNNING_PARTS	5
#define STALLED_NS	NSEC_PER_MSEC
/* A finding that is in doubt gives way to a sure one of a quarter its size. */
#define DOUBTED_PARTS	4

const struct reason_finding reason_findings[NR_REASONS] = {
	[REASON_RECLAIM] = {
		"reclaiming memory",
		"give it more memory, or raise its cgroup's memory.high and memory.max",
	},
	[REASON_INTERRUPTED] = {
		"under interrupts",
		"steer those interrupts to other CPUs (smp_affinity, RPS), or move it off theirs",
		"make fewer of those interrupts (coalescing), or add a CPU for them",
	},
	[REASON_STEAL] = {
		"on a virtual CPU that the host had taken",
		"look on the host, for its other guests and this one's CPU limit",
	},
	[REASON_DEADLINE_BUDGET] = {
		"out of its deadline runtime",
		"give it more runtime in each period",
	},
	[REASON_RT_LIMIT] = {
		"held by the kernel's limit on real-time tasks",
		"make it sleep, or give it a CPU with no ordinary tasks, for which the kernel "
		"keeps part of each second (kernel.sched_rt_runtime_us, or the fair server)",
	},
	[REASON_INTERRUPTS] = {
		"waiting for interrupts to end",
		"steer those interrupts to other CPUs (smp_affinity, RPS), or run them as threads "
		"(threadirqs, PREEMPT_RT)",
		"run those interrupts as threads (threadirqs, PREEMPT_RT), or add a CPU for them",
	},
	[REASON_UNPREEMPTIBLE] = {
		"behind kernel code that could not be preempted",
		"find that code with ftrace's preemptoff tracer, or boot with preempt=full",
	},
	[REASON_LATE_TIMER] = {
		"asleep past its timer",
		"look for what keeps interrupts off, or for deep idle states, firmware or a host "
		"that stalls the CPU",
	},
	[REASON_FUTEX] = {
		"waiting for a lock",
		"hold that lock for less time, or split it",
	},
	[REASON_KERNEL_LOCK] = {
		"waiting for a lock of the kernel's, or on a file",
		"see what its holder does meanwhile, with 'schedmon path'",
	},
	[REASON_DISK] = {
		"waiting for the disk",
		"do less I/O, or batch it, or use a faster device",
	},
	[REASON_FAULT] = {
		"in page faults",
		"touch or lock its memory beforehand (mlockall, MAP_POPULATE)",
	},
	[REASON_STOPPED] = {
		"stopped or frozen",
		"look for who stops it: a signal, a debugger, or cgroup.freeze",
	},
};

bool is_own_interrupt(const struct task *task)
{
	static const char *const names[] = {
		"local timer", "reschedule", "function call", "irq work", "arch_timer", "IPI",
	};

	for (size_t i = 0; task && task->interrupt == HARDIRQ && i < ARRAY_SIZE(names); i++) {
		if (!strcmp(task_name(task), names[i]))
			return true;
	}
	return false;
}

/* Those trap to a host, which may then keep the CPU. They seldom last so long by themselves. */
static bool may_be_steal(const struct why *why, const struct finding *finding)
{
	return is_own_interrupt(finding->culprit.task) &&
	       finding->end_ns - finding->start_ns >= STALLED_NS &&
	       !info_has(why_model(why)->info, TRACE_HAS_STEAL);
}

u64 held_up_ns(const struct why *why, const struct task *task, enum reason reason)
{
	const struct task_totals *totals = final_totals(why, task);
	u64 ns = totals->time.ns[reason];

	if (!reason_findings[reason].state || reason_info[reason].status == TASK_WAITING)
		return 0;
	if (reason == REASON_FUTEX)
		return surveyed_of(why, task)->locked_ns;
	if (reason == REASON_LATE_TIMER)
		return surveyed_of(why, task)->late_ns;
	if (reason_info[reason].status == TASK_RUNNING && ns < totals->run_ns / RUNNING_PARTS)
		return 0;
	return ns;
}

bool is_much_held_up(const struct why *why, u64 ns, u64 active_ns)
{
	return ns >= max(why->options.min_ns ?: VERY_SLOW_NS, active_ns / ACTIVE_PARTS) &&
	       ns >= filter_length_ns(why->parts->totals.filter) / DURATION_PARTS;
}

/* "in fdatasync on nullb0, from XLogWrite" */
static char *describe_site(const struct reason_detail *detail, u64 reason_ns)
{
	u64 ns = (uintptr_t)map_get(&detail->site_ns, (uintptr_t)detail->site);
	char *text = site_text(detail->site), *place;

	place = text ? xasprintf("%sin %s", ns < reason_ns / 2 ? "partly " : "", text) : NULL;
	free(text);
	return place;
}

char *describe_where(const struct account *account, enum reason reason)
{
	const struct reason_detail *detail = &account->details[reason];
	const struct pool *culprit = detail->culprits.pools.items;
	const struct site *site = detail->site;
	char *place = NULL, *text;

	if (site && reason == REASON_LATE_TIMER)
		place = xasprintf("interrupts were off in %s", site->call);
	else if (site)
		place = describe_site(detail, account->time.ns[reason]);
	if (!culprit || culprit->ns < account->time.ns[reason] / 4)
		return place;
	text = xasprintf("%s%s%s%s", place ?: "", place ? "; " : "",
			 reason == REASON_LATE_TIMER ? "the timers' thread waited behind " :
			 reason_info[reason].status == TASK_SLEEPING ? "ended by " : "",
			 culprit->nr_tasks > 1 ? culprit->name : pool_text(culprit));
	free(place);
	return text;
}

static void report(struct why *why, size_t index, enum reason reason, u64 ns)
{
	const struct account *subject = why->subjects[index];
	const struct reason_detail *detail = &subject->details[reason];
	bool realtime = is_realtime(detail->worst_prio) &&
			(reason_info[reason].status == TASK_WAITING || reason == REASON_LATE_TIMER);
	struct pool who = *subject->tasks.pools.items;
	char *where = describe_where(subject, reason);
	struct finding *finding;
	bool doubted;

	if (realtime || subject->tasks.pools.nr > 1)
		who = pool_of(detail->worst_task);
	finding = add_finding(why, FINDING_REASON, index, &who, ns);
	finding->reason = reason;
	finding->count = detail->count;
	finding->start_ns = detail->worst_start_ns;
	finding->end_ns = detail->worst_end_ns;
	if (detail->culprits.pools.nr &&
	    (reason != REASON_LATE_TIMER || detail->culprits.ns >= ns / 2))
		finding->culprit = *detail->culprits.pools.items;
	if (realtime)
		finding->weight *= REALTIME_WEIGHT;
	doubted = may_be_steal(why, finding);
	if (doubted)
		finding->weight /= DOUBTED_PARTS;
	finding->headline = xasprintf("%s spent %s %s%s%s.%s", pool_text(&who), duration_text(ns),
				      reason_findings[reason].state, where ? ": " : "", where ?: "",
				      doubted ? " Or a host had taken the CPU then: the trace does "
						"not say." : "");
	finding->evidence = xasprintf("that was %s of %s time, and up to %s at once",
				      share_text((double)ns / subject->life_ns),
				      subject->tasks.tasks.nr > 1 ? "their" : "its",
				      duration_text(finding->end_ns - finding->start_ns));
	free(where);
}

/* A real-time thread's waits count by themselves, whatever its ordinary siblings' come to. */
static bool is_major_wait(const struct account *subject, enum reason reason)
{
	u64 ns = subject->slow.time.ns[reason];

	return is_major(subject, ns) ||
	       (subject->notable && ns && subject->realtime_ns && ns >= subject->realtime_ns / 4 &&
		is_realtime(subject->details[reason].worst_prio));
}

void find_reasons(struct why *why, size_t index)
{
	const struct account *subject = why->subjects[index];
	u64 active_ns = subject->run_ns + subject->waits.sum;
	struct times held = {};

	if (is_everyone(why))
		return;
	array_for_each(share, &subject->tasks.tasks) {
		for_each_reason(reason)
			held.ns[reason] += held_up_ns(why, share->task, reason);
	}
	active_ns += times_in(&held, TASK_SLEEPING);
	for_each_reason(reason) {
		u64 ns = held.ns[reason];

		if (!reason_findings[reason].state || !subject->details[reason].count)
			continue;
		if (reason_info[reason].status == TASK_WAITING && is_major_wait(subject, reason))
			report(why, index, reason, subject->slow.time.ns[reason]);
		else if (reason == REASON_LATE_TIMER ? ns : is_much_held_up(why, ns, active_ns))
			report(why, index, reason, ns);
	}
}
