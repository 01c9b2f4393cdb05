// SPDX-License-Identifier: GPL-2.0-only
/*
 * A throttle belongs to a cgroup on a CPU. It is noticed when a task runs into it, at a switch or a
 * wakeup, and it ends when the cgroup's entity is back on a queue. Seeing that needs a probe on
 * every change of a run queue's length, which is attached only while throttles keep happening.
 *
 * Each entry holds a reference to its cgroup, and with it the entity. Dropping one can wake a
 * worker, which must not happen under a run queue lock, so it is left to an irq_work.
 */
#include <linux/pid_namespace.h>
#include <linux/sizes.h>
#include <linux/workqueue.h>

#include "cgroups.h"
#include "control.h"
#include "cost.h"
#include "describe.h"
#include "emit.h"
#include "probes.h"
#include "throttle.h"
#include "tracepoints.h"

/*
 * A quota's period is at most a second. An entry that has not been restated for this long is of a
 * cgroup whose tasks were moved away, so that it had nothing to come back with.
 */
#define QUIET_JIFFIES	(10 * HZ)

static void start_watching(struct irq_work *work);
static void manage_probe(struct work_struct *work);

static DEFINE_IRQ_WORK(start_work, start_watching);
static DECLARE_DELAYED_WORK(probe_work, manage_probe);
static struct cpumask throttled_cpus;
static unsigned long last_throttle;	/* in jiffies */
static bool watching;			/* written by probe_work, or with it cancelled */

static void start_watching(struct irq_work *work)
{
	mod_delayed_work(sm_workqueue, &probe_work, 0);
}

static void stop_watching(void)
{
	if (!watching)
		return;
	sm_tracepoints_detach(SM_HOOKS_QUOTA);
	WRITE_ONCE(watching, false);
}

static bool quotas_bite(void)
{
	return time_before(jiffies, READ_ONCE(last_throttle) + QUIET_JIFFIES);
}

/* Without the probe an end is still noticed, but late: at the CPU's next preemption. */
static void manage_probe(struct work_struct *work)
{
	if (!quotas_bite())
		stop_watching();
	/* Again, since a throttle during the detach did not ask for this work. */
	if (!quotas_bite())
		return;
	if (!watching) {
		WRITE_ONCE(watching, true);
		if (sm_tracepoints_attach(SM_HOOKS_QUOTA))
			WRITE_ONCE(watching, false);
	}
	queue_delayed_work(sm_workqueue, &probe_work, QUIET_JIFFIES);
}

static void release_ended(struct irq_work *work)
{
	struct sm_throttles *throttles = container_of(work, struct sm_throttles, release);
	/* Taken whole, since this work can be run again on another CPU before it has finished. */
	unsigned long ended = xchg(&throttles->ended, 0);
	unsigned int i;

	for_each_set_bit(i, &ended, SM_MAX_THROTTLES)
		css_put(xchg(&throttles->entries[i].css, NULL));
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

static const void *root_queue(const struct sched_entity *entity)
{
	while (entity->parent)
		entity = entity->parent;
	return entity->cfs_rq;
}

/* struct rq is private. It holds its root queue, and the next CPU's is at least 32 KiB away. */
static bool rq_holds(const struct rq *rq, const void *queue)
{
	return (unsigned long)queue - (unsigned long)rq < SZ_16K;
}

static struct sm_throttle *find_entry(struct sm_throttles *throttles,
				      const struct sched_entity *entity)
{
	unsigned int i;

	for_each_set_bit(i, &throttles->active, SM_MAX_THROTTLES)
		if (throttles->entries[i].entity == entity)
			return &throttles->entries[i];
	return NULL;
}

static struct sm_throttle *add_entry(struct sm_cpu *target, struct sched_entity *entity,
				     struct cgroup_subsys_state *css)
{
	struct sm_throttles *throttles = &target->throttles;
	unsigned int i = 0;

	while (i < SM_MAX_THROTTLES && READ_ONCE(throttles->entries[i].css))
		i++;
	if (i == SM_MAX_THROTTLES || !css_tryget(css))
		return NULL;
	throttles->entries[i].css = css;
	throttles->entries[i].entity = entity;
	WRITE_ONCE(throttles->root_queue, root_queue(entity));
	if (!throttles->active)
		cpumask_set_cpu(target->id, &throttled_cpus);
	__set_bit(i, &throttles->active);
	return &throttles->entries[i];
}

static void end_entry(struct sm_cpu *target, unsigned int i)
{
	struct sm_throttles *throttles = &target->throttles;

	__clear_bit(i, &throttles->active);
	if (!throttles->active)
		cpumask_clear_cpu(target->id, &throttled_cpus);
	set_bit(i, &throttles->ended);
}

/* In 1/1024 of a CPU; U64_MAX for no limit. */
static u64 allowance(struct cgroup_subsys_state *css)
{
	u64 quota_us = sm_css_quota_us(css);

	return quota_us ? quota_us * 1024 / max(sm_css_period_us(css), 1U) : U64_MAX;
}

/*
 * Moves both up to the lowest cgroup that has a quota and is off its queue, if there is one. Where
 * tasks are throttled one by one nothing marks the cgroup, so it is taken to be the tightest.
 */
static bool find_limit(struct sched_entity **entity, struct cgroup_subsys_state **css)
{
	struct cgroup_subsys_state *level = *css;
	struct sched_entity *above = *entity;
	u64 least = U64_MAX;

	for (; above && level; above = above->parent, level = level->parent) {
		u64 allowed = SM_THROTTLES_TASKS || !above->on_rq ? allowance(level) : U64_MAX;

		if (allowed >= least)
			continue;
		least = allowed;
		*entity = above;
		*css = level;
		if (!SM_THROTTLES_TASKS)
			break;
	}
	return least != U64_MAX;
}

static void begin(struct sm_cpu *cpu, u64 now, struct sm_cpu *target, struct sched_entity *entity,
		  struct cgroup_subsys_state *css, u32 tid)
{
	struct sm_throttle *entry;

	if (!cpu->recording || !find_limit(&entity, &css))
		return;

	entry = find_entry(&target->throttles, entity) ?: add_entry(target, entity, css);
	if (!entry) {
		cpu->throttle_misses++;
		return;
	}
	entry->expires = jiffies + QUIET_JIFFIES;
	emit_throttle(cpu, now, SCHEDMON_REC_THROTTLE, target, entry->css, tid);

	WRITE_ONCE(last_throttle, jiffies);
	if (!READ_ONCE(watching))
		irq_work_queue(&start_work);
}

static void begin_for_task(struct sm_cpu *cpu, u64 now, struct task_struct *task, u32 tid)
{
	struct cgroup_subsys_state *css;

	rcu_read_lock();
	css = task_css(task, cpu_cgrp_id);
	/* In the middle of a move the two differ, and the reference would not pin the entity. */
	if ((void *)css == task->sched_task_group)
		begin(cpu, now, per_cpu_ptr(sm_cpus, task_cpu(task)), task->se.parent, css, tid);
	rcu_read_unlock();
}

void sm_throttle_task(struct sm_cpu *cpu, u64 now, struct task_struct *task)
{
	begin_for_task(cpu, now, task, task->pid);
}

void sm_throttle_recheck(struct sm_cpu *cpu, u64 now, struct sm_cpu *target)
{
	struct sm_throttles *throttles = &target->throttles;
	unsigned long active = throttles->active;
	unsigned int i;

	for_each_set_bit(i, &active, SM_MAX_THROTTLES) {
		struct sm_throttle *entry = &throttles->entries[i];

		if (!entry->entity->on_rq && time_before(jiffies, entry->expires))
			continue;
		emit_throttle(cpu, now, SCHEDMON_REC_UNTHROTTLE, target, entry->css,
			      SCHEDMON_NO_TID);
		/* It may have come back only to wait for the quota of a cgroup above it. */
		if (!SM_THROTTLES_TASKS && entry->entity->on_rq)
			begin(cpu, now, target, entry->entity, entry->css, SCHEDMON_NO_TID);
		end_entry(target, i);
		irq_work_queue(&throttles->release);
	}
}

/* Whether a cgroup of @task has left its queue although it has tasks to run. */
static bool left_with_tasks(const struct task_struct *task)
{
	const struct sched_entity *entity;

	for (entity = task->se.parent; entity; entity = entity->parent)
		if (!entity->on_rq && entity->runnable_weight)
			return true;
	return false;
}

static struct sm_cpu *throttled_cpu_of(struct sm_cpu *cpu, const struct rq *rq)
{
	unsigned int id;

	if (rq_holds(rq, cpu->throttles.root_queue))
		return cpu->throttles.active ? cpu : NULL;
	for_each_cpu(id, &throttled_cpus)
		if (rq_holds(rq, READ_ONCE(per_cpu_ptr(sm_cpus, id)->throttles.root_queue)))
			return per_cpu_ptr(sm_cpus, id);
	return NULL;
}

/* @rq is locked, and need not be this CPU's. */
void sm_probe_queue(void *data, struct rq *rq, int change)
{
	struct sm_call call;

	sm_call_enter(&call, data, SCHEDMON_PROBE_QUEUE);
	if (change > 0) {
		struct sm_cpu *target = throttled_cpu_of(call.cpu, rq);

		if (target)
			sm_throttle_recheck(call.cpu, sm_call_now(&call), target);
	} else if (!SM_THROTTLES_TASKS && !current->se.on_rq && left_with_tasks(current) &&
		   rq_holds(rq, root_queue(&current->se))) {
		/* It used the last of the quota and slept. Its siblings get no event. */
		begin_for_task(call.cpu, sm_call_now(&call), current, SCHEDMON_NO_TID);
	}
	sm_call_exit(&call);
}

/*
 * A waiting task that is moved to a CPU where its cgroup has no runtime left is throttled as it is
 * queued, which no tracepoint follows. So it is looked at once interrupts are back on.
 */
void sm_throttle_moving(struct sm_cpu *cpu, struct task_struct *task)
{
	struct sm_throttles *throttles = &cpu->throttles;

	if (SM_THROTTLES_TASKS || !READ_ONCE(watching) || !task->se.parent || !task->on_rq ||
	    !task_is_running(task))
		return;
	if (throttles->nr_moved == SM_MAX_MOVED) {
		cpu->throttle_misses++;
		return;
	}
	throttles->moved[throttles->nr_moved++] = task->pid;
	irq_work_queue(&throttles->inspect);
}

/* Without the run queue's lock there can be no entry: readers end this one when the task runs. */
static void inspect_task(struct sm_cpu *cpu, u64 now, struct task_struct *task)
{
	struct cgroup_subsys_state *css = task_css(task, cpu_cgrp_id);
	struct sched_entity *entity = task->se.parent;

	if (task_is_running(task) && sm_task_throttled(task) && find_limit(&entity, &css))
		emit_throttle(cpu, now, SCHEDMON_REC_THROTTLE, per_cpu_ptr(sm_cpus, task_cpu(task)),
			      css, task->pid);
}

static void inspect_moved(struct irq_work *work)
{
	struct sm_throttles *throttles = container_of(work, struct sm_throttles, inspect);
	struct sm_call call;
	u64 now;

	sm_call_enter(&call, SM_LIVE, SCHEDMON_PROBE_QUEUE);
	/* Before looking, so that the record precedes the switch that ends the throttle. */
	now = sm_call_now(&call);
	rcu_read_lock();
	/* An offline CPU's work is run by another, which must leave its list alone. */
	while (throttles == &call.cpu->throttles && throttles->nr_moved) {
		pid_t tid = throttles->moved[--throttles->nr_moved];
		struct task_struct *task = pid_task(find_pid_ns(tid, &init_pid_ns), PIDTYPE_PID);

		if (task && call.cpu->recording)
			inspect_task(call.cpu, now, task);
	}
	rcu_read_unlock();
	sm_call_exit(&call);
}

void sm_throttles_init(struct sm_throttles *throttles)
{
	init_irq_work(&throttles->release, release_ended);
	init_irq_work(&throttles->inspect, inspect_moved);
}

/* Called once the other probes have been detached. */
void sm_throttle_stop(void)
{
	unsigned int id, i;

	irq_work_sync(&start_work);
	cancel_delayed_work_sync(&probe_work);
	stop_watching();

	sm_for_each_ring(id) {
		struct sm_cpu *cpu = per_cpu_ptr(sm_cpus, id);

		irq_work_sync(&cpu->throttles.inspect);
		irq_work_sync(&cpu->throttles.release);
		for_each_set_bit(i, &cpu->throttles.active, SM_MAX_THROTTLES)
			end_entry(cpu, i);
		release_ended(&cpu->throttles.release);
	}
}
