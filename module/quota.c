// SPDX-License-Identifier: GPL-2.0-only
/*
 * A throttle belongs to a cgroup on a CPU. Its start is seen at the switch, wakeup or move that
 * leaves a task held, by probes that are always attached.
 *
 * Its end needs further probes. A CPU lifts its own throttles, in the quota's timer or in a call
 * from the CPU that ran that, so it is enough to look after each of those. Older kernels lift them
 * all from one CPU, and there every change of a run queue's length must be looked at.
 *
 * These end probes are attached only while throttles keep happening. But attaching patches kernel
 * text, which interrupts every CPU: so on a machine with nohz_full CPUs they stay attached.
 */
#include <linux/pid_namespace.h>
#include <linux/sizes.h>
#include <trace/events/sched.h>
#include <trace/events/timer.h>

#include "cgroups.h"
#include "cost.h"
#include "describe.h"
#include "emit.h"
#include "quota.h"
#include "throttles.h"

/* The end probes are detached after this long without a throttle. */
#define QUIET_JIFFIES	(10 * HZ)
/* A cgroup whose tasks were all moved away does not return to its queue. This ends its throttle. */
#define STALE_JIFFIES	(60 * HZ)

static bool started;
static bool end_probes_attached;	/* written by upkeep(), or with it cancelled */
static unsigned long last_throttle;	/* in jiffies */

static void upkeep(struct work_struct *work);
static DECLARE_DELAYED_WORK(upkeep_work, upkeep);

static void start_upkeep(struct irq_work *work)
{
	mod_delayed_work(sm_workqueue, &upkeep_work, 0);
}

static DEFINE_IRQ_WORK(start_work, start_upkeep);

static bool throttled_within(unsigned long interval)
{
	return time_before(jiffies, READ_ONCE(last_throttle) + interval);
}

static void emit_throttle(struct sm_cpu *cpu, u64 now, u8 type, const struct sm_cpu *target,
			  struct cgroup_subsys_state *css, u32 tid)
{
	struct schedmon_throttle *record = sm_emit_begin(cpu, now, sizeof(*record));

	if (!record)
		return;
	sm_describe_head(&record->head, type, sizeof(*record), target->id, tid);
	record->cgroup_id = cgroup_id(css->cgroup);
	record->quota_us = sm_css_quota_us(css);
	record->period_us = sm_css_period_us(css);
	sm_emit_end(cpu, &record->head);
}

/* In 1/1024 of a CPU; U64_MAX for no limit. */
static u64 allowance(struct cgroup_subsys_state *css)
{
	u64 quota_us = sm_css_quota_us(css);

	return quota_us ? quota_us * 1024 / max(sm_css_period_us(css), 1U) : U64_MAX;
}

/* Where whole cgroups are throttled: the lowest that has a quota and is off its queue. */
static bool find_dequeued_cgroup(struct sm_throttle *throttle, const struct sched_entity *entity,
				 struct cgroup_subsys_state *css)
{
	for (; entity && css; entity = entity->parent, css = css->parent) {
		if (!entity->on_rq && sm_css_quota_us(css)) {
			throttle->entity = entity;
			throttle->owner = css;
			throttle->limit = css;
			return true;
		}
	}
	return false;
}

/*
 * The list of throttled tasks that @task is on. Its head is in the private struct cfs_rq, so of all
 * the nodes it is the nearest after the start of that. Finding it needs the run queue's lock, once.
 */
static const struct list_head *held_tasks_of(struct task_struct *task, bool rq_locked)
{
	static unsigned long head_offset;
	const struct list_head *own = sm_task_throttle_node(task), *node;
	unsigned long queue = (unsigned long)task->se.cfs_rq, offset = READ_ONCE(head_offset);

	if (!offset && rq_locked && !list_empty(own)) {
		offset = ULONG_MAX;
		list_for_each(node, own)
			offset = min(offset, (unsigned long)node - queue);
		offset = offset < SZ_4K ? offset : 0;
		WRITE_ONCE(head_offset, offset);
	}
	return offset ? (void *)(queue + offset) : NULL;
}

/* Where tasks are throttled one by one nothing marks the cgroup, so take the tightest quota. */
static bool find_tightest_cgroup(struct sm_throttle *throttle, struct cgroup_subsys_state *css)
{
	u64 least = U64_MAX;

	for (throttle->owner = css; css; css = css->parent) {
		u64 allowed = allowance(css);

		if (allowed < least) {
			least = allowed;
			throttle->limit = css;
		}
	}
	return least != U64_MAX;
}

/* One that cannot be tracked is still recorded: readers end it when @tid runs. */
static void begin(struct sm_cpu *cpu, u64 now, struct sm_cpu *target, struct sm_throttle *found,
		  u32 tid)
{
	if (!started || !cpu->recording)
		return;
	found->start = now;
	found->stale_at = jiffies + STALE_JIFFIES;
	if (sm_throttle_track(cpu, target, found) || tid != SCHEDMON_NO_TID)
		emit_throttle(cpu, now, SCHEDMON_REC_THROTTLE, target, found->limit, tid);

	if (time_after(jiffies, READ_ONCE(last_throttle)))
		WRITE_ONCE(last_throttle, jiffies);
	if (!READ_ONCE(end_probes_attached))
		irq_work_queue(&start_work);
}

/* The caller holds @task's run queue lock or its pi_lock, so it cannot change cgroup. */
static void begin_for_task(struct sm_cpu *cpu, u64 now, struct task_struct *task, u32 tid,
			   bool rq_locked)
{
	struct cgroup_subsys_state *css;
	struct sm_throttle found = {};

	rcu_read_lock();
	css = task_css(task, cpu_cgrp_id);
	if (SM_THROTTLES_TASKS)
		found.held_tasks = held_tasks_of(task, rq_locked);
	/* In the middle of a move the two differ, and a reference would not keep the queue. */
	if ((void *)css == task->sched_task_group &&
	    (SM_THROTTLES_TASKS ? find_tightest_cgroup(&found, css) :
				  find_dequeued_cgroup(&found, task->se.parent, css)))
		begin(cpu, now, per_cpu_ptr(sm_cpus, task_cpu(task)), &found, tid);
	rcu_read_unlock();
}

static bool is_stale(const struct sm_throttle *throttle)
{
	return percpu_ref_is_dying(&throttle->owner->refcnt) ||
	       (!SM_THROTTLES_TASKS && time_after(jiffies, READ_ONCE(throttle->stale_at)));
}

static void end(struct sm_cpu *cpu, u64 now, struct sm_cpu *target, struct sm_throttle *throttle)
{
	struct sm_quota_state *quota = &target->quota;
	struct sm_throttle above = {};

	if (!sm_throttle_untrack(target, throttle)) {
		emit_throttle(cpu, now, SCHEDMON_REC_UNTHROTTLE, target, throttle->limit,
			      SCHEDMON_NO_TID);
		/* When a stale one really ended is not known. */
		if (sm_throttle_ended(throttle) && now > throttle->start)
			WRITE_ONCE(quota->throttled_ns,
				   quota->throttled_ns + sm_ticks_to_ns(now - throttle->start));
		WRITE_ONCE(quota->nr_ended, quota->nr_ended + 1);
	}
	/* It may have come back only to wait for the quota of a cgroup above it. */
	if (!SM_THROTTLES_TASKS && sm_throttle_ended(throttle) &&
	    find_dequeued_cgroup(&above, throttle->entity, throttle->owner))
		begin(cpu, now, target, &above, SCHEDMON_NO_TID);
	if (!sm_throttle_release(throttle) && started && !READ_ONCE(end_probes_attached))
		irq_work_queue(&start_work);
}

/* The caller is the remover of @target's list. */
static noinline void end_finished(struct sm_cpu *cpu, u64 now, struct sm_cpu *target)
{
	struct sm_throttle *throttle, *next;

	rcu_read_lock();
	for (throttle = READ_ONCE(target->quota.throttles); throttle; throttle = next) {
		next = throttle->next;
		if (sm_throttle_ended(throttle) || is_stale(throttle))
			end(cpu, now, target, throttle);
	}
	rcu_read_unlock();
}

/* @now must be from before this call, so that a record precedes the switch that ends it. */
static void inspect_moved(struct sm_cpu *cpu, u64 now)
{
	rcu_read_lock();
	while (cpu->quota.nr_moved) {
		pid_t tid = cpu->quota.moved[--cpu->quota.nr_moved];
		struct task_struct *task = pid_task(find_pid_ns(tid, &init_pid_ns), PIDTYPE_PID);

		/* Only a try, since a run queue lock may be held, which nests inside this one. */
		if (!task || !raw_spin_trylock(&task->pi_lock))
			continue;
		if (task_is_running(task) && sm_task_throttled(task))
			begin_for_task(cpu, now, task, task->pid, false);
		raw_spin_unlock(&task->pi_lock);
	}
	rcu_read_unlock();
}

static void inspect_in_interrupt(struct irq_work *work)
{
	struct sm_call call;

	sm_call_enter(&call, SM_LIVE, SCHEDMON_PROBE_QUEUE);
	inspect_moved(call.cpu, sm_call_now(&call));
	sm_call_exit(&call);
}

/*
 * A waiting task that is moved to where there is no runtime left is throttled as it is queued,
 * which no tracepoint follows. So it is looked at once interrupts are back on or, on a CPU that
 * must not be interrupted, at a later switch.
 */
void sm_quota_moved(struct sm_cpu *cpu, struct task_struct *task)
{
	struct sm_quota_state *quota = &cpu->quota;

	if (!started || !task->se.parent || !task->on_rq || !task_is_running(task) ||
	    !throttled_within(QUIET_JIFFIES) ||
	    (SM_THROTTLES_TASKS && !sm_task_marked_throttled(task)))
		return;
	if (quota->nr_moved == ARRAY_SIZE(quota->moved)) {
		cpu->throttle_misses++;
		return;
	}
	quota->moved[quota->nr_moved++] = task->pid;
	if (!sm_cpu_is_nohz_full(cpu->id))
		irq_work_queue(&quota->inspect);
}

/* @task leaves this CPU, and with @throttled it is itself held. */
void sm_quota_switch(struct sm_cpu *cpu, u64 now, struct task_struct *task, bool throttled)
{
	if (cpu->quota.nr_moved)
		inspect_moved(cpu, now);
	if (READ_ONCE(cpu->quota.throttles))
		end_finished(cpu, now, cpu);
	if (throttled || sm_siblings_throttled(task))
		begin_for_task(cpu, now, task, throttled ? task->pid : SCHEDMON_NO_TID, true);
}

static noinline void queued_throttled(struct sm_cpu *cpu, struct task_struct *task)
{
	begin_for_task(cpu, sm_ticks_at(get_cycles()), task, task->pid, true);
}

static __always_inline void check_queued(struct sm_cpu *cpu, struct task_struct *task)
{
	if (unlikely(sm_task_throttled(task)))
		queued_throttled(cpu, task);
}

void sm_quota_queued(struct sm_cpu *cpu, struct task_struct *task)
{
	check_queued(cpu, task);
}

static noinline void wakeup_timed(struct sm_cpu *cpu, struct task_struct *task)
{
	u64 start = get_cycles();

	check_queued(cpu, task);
	sm_cost_sample(cpu, SCHEDMON_PROBE_WAKEUP, start);
}

/* The task is now queued, so this is the only chance to see that its cgroup is out of quota. */
void sm_probe_wakeup(void *data, struct task_struct *task)
{
	struct sm_cpu *cpu;

	if (unlikely(task == current))
		return;
	cpu = sm_local_cpu(data);
	if (sm_cost_due(cpu, SCHEDMON_PROBE_WAKEUP))
		wakeup_timed(cpu, task);
	else
		check_queued(cpu, task);
}

#ifdef HAVE_CSD_TRACEPOINTS
#include <trace/events/csd.h>

/* Ends this CPU's throttles that have been lifted. Safe in any context. */
void sm_quota_check_ends(void)
{
	struct sm_call call;

	sm_call_enter(&call, SM_LIVE, SCHEDMON_PROBE_QUEUE);
	if (READ_ONCE(call.cpu->quota.throttles))
		end_finished(call.cpu, sm_call_now(&call), call.cpu);
	sm_call_exit(&call);
}

static void probe_timer(void *data, struct hrtimer *timer)
{
	sm_quota_check_ends();
}

static void probe_cross_call(void *data, smp_call_func_t function, call_single_data_t *csd)
{
	sm_quota_check_ends();
}

static struct sm_hook end_hooks[] = {
	SM_HOOK(hrtimer_expire_exit, probe_timer),
	SM_HOOK(csd_function_exit, probe_cross_call),
	{}
};

#else

/* Both are per-CPU, so every struct sm_cpu is this far from its struct rq. 0 until known. */
static long rq_to_cpu __read_mostly;

/* The probe below sees every end. */
void sm_quota_check_ends(void)
{
}

/* struct rq is private. It holds its CPU's root queue, and the next CPU's is over 16 KiB away. */
static noinline void learn_rq_to_cpu(struct sm_cpu *cpu, const struct rq *rq)
{
	const struct sched_entity *entity = &current->se, *parent;

	while ((parent = READ_ONCE(entity->parent)))
		entity = parent;
	if ((unsigned long)entity->cfs_rq - (unsigned long)rq < SZ_16K)
		WRITE_ONCE(rq_to_cpu, (unsigned long)cpu - (unsigned long)rq);
}

static noinline void queue_grew(struct sm_cpu *cpu, struct sm_cpu *target)
{
	end_finished(cpu, sm_ticks_at(get_cycles()), target);
}

static __always_inline void check_queue(struct sm_cpu *cpu, const struct rq *rq, int change)
{
	const struct sm_throttle *throttle;
	struct sm_cpu *target;
	long distance;

	if (change <= 0)
		return;
	distance = READ_ONCE(rq_to_cpu);
	if (unlikely(!distance)) {
		learn_rq_to_cpu(cpu, rq);
		return;
	}
	target = (void *)((unsigned long)rq + distance);
	for (throttle = READ_ONCE(target->quota.throttles); throttle; throttle = throttle->next) {
		if (unlikely(sm_throttle_ended(throttle))) {
			queue_grew(cpu, target);
			return;
		}
	}
}

static noinline void queue_timed(struct sm_cpu *cpu, const struct rq *rq, int change)
{
	u64 start = get_cycles();

	/* The first call is timed, and must not lose an end to the learning. */
	if (!READ_ONCE(rq_to_cpu))
		learn_rq_to_cpu(cpu, rq);
	check_queue(cpu, rq, change);
	sm_cost_sample(cpu, SCHEDMON_PROBE_QUEUE, start);
}

/* @rq is locked, and need not be this CPU's. */
static void probe_queue(void *data, struct rq *rq, int change)
{
	struct sm_cpu *cpu = sm_local_cpu(data);

	if (sm_cost_due(cpu, SCHEDMON_PROBE_QUEUE))
		queue_timed(cpu, rq, change);
	else
		check_queue(cpu, rq, change);
}

static struct sm_hook end_hooks[] = { SM_HOOK(sched_update_nr_running_tp, probe_queue), {} };

#endif

static bool wants_end_probes(void)
{
	return sm_has_nohz_full() ||
	       throttled_within(sm_throttles_any_open() ? STALE_JIFFIES : QUIET_JIFFIES);
}

static void detach_end_probes(void)
{
	if (!end_probes_attached)
		return;
	sm_hooks_detach(end_hooks);
	tracepoint_synchronize_unregister();
	WRITE_ONCE(end_probes_attached, false);
}

static int attach_end_probes(void)
{
	int err = end_probes_attached ? 0 : sm_hooks_attach(end_hooks);

	WRITE_ONCE(end_probes_attached, !err);
	return err;
}

/* Runs each second while the end probes are wanted. Without them, a switch sees an end. */
static void upkeep(struct work_struct *work)
{
	if (!wants_end_probes())
		detach_end_probes();
	/* Again, since a throttle during the detach did not ask for this work. */
	if (wants_end_probes()) {
		attach_end_probes();
		queue_delayed_work(sm_workqueue, &upkeep_work, HZ);
	}
	sm_throttles_upkeep();
}

static void stop(void)
{
	unsigned int id;

	/* After this no probe asks for the work, which could attach the end probes again. */
	WRITE_ONCE(started, false);
	synchronize_rcu();
	for_each_possible_cpu(id)
		irq_work_sync(&per_cpu_ptr(sm_cpus, id)->quota.inspect);
	irq_work_sync(&start_work);
	cancel_delayed_work_sync(&upkeep_work);
	detach_end_probes();

	for_each_possible_cpu(id)
		per_cpu_ptr(sm_cpus, id)->quota.nr_moved = 0;
	sm_throttles_free();
}

static int start(void)
{
	int err = sm_cgroups_have_quotas() ? sm_hooks_find(end_hooks) : -EOPNOTSUPP;
	unsigned int id;

	for_each_possible_cpu(id)
		init_irq_work(&per_cpu_ptr(sm_cpus, id)->quota.inspect, inspect_in_interrupt);
	last_throttle = jiffies - STALE_JIFFIES;
	err = err ?: sm_throttles_upkeep();
	if (!err && sm_has_nohz_full())
		err = attach_end_probes();
	if (err) {
		stop();
		return err;
	}
	if (end_probes_attached)
		queue_delayed_work(sm_workqueue, &upkeep_work, HZ);
	started = true;
	return 0;
}

static struct sm_hook hooks[] = { SM_HOOK(sched_wakeup, sm_probe_wakeup), {} };

const struct sm_probe_set sm_quota_probes = {
	"quota", SCHEDMON_FEATURE_THROTTLING, hooks, start, stop,
};
