// SPDX-License-Identifier: GPL-2.0-only
/*
 * The probes for switches, wakeups and migrations. They run under the scheduler's locks, so with
 * interrupts off, except where a task wakes itself.
 *
 * The two that matter most each have a fast path, which takes no lock, calls nothing and reads the
 * counter once. It changes nothing until it knows that the event is an ordinary one, and leaves
 * any other to a slow path that can handle them all.
 */
#include <linux/mm.h>
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>
#include <asm/unistd.h>
#include <trace/events/sched.h>

#include "cost.h"
#include "deadline.h"
#include "describe.h"
#include "emit.h"
#include "interrupts.h"
#include "quota.h"
#include "scheduler.h"
#include "sleeps.h"
#include "timers.h"
#include "trigger.h"

static __always_inline bool same_first_cpus(const struct sm_task *slot,
					    const struct task_struct *task)
{
	return slot->first_cpus == cpumask_bits(&task->cpus_mask)[0];
}

/* Records @task's priority if the ring does not have it. @slot is NULL after a miss. */
static __always_inline void check_priority(struct sm_cpu *cpu, u64 now, struct task_struct *task,
					   struct sm_task *slot)
{
	if (unlikely(!slot || slot->priority != sm_priority_key(task, task->prio)) && task->pid)
		sm_emit_priority(cpu, now, task, slot, task->prio, sm_task_donor(task));
}

/* Fails from about four seconds. The wider product of sm_ticks_to_ns() needs a stack frame. */
static __always_inline bool few_ticks_to_ns(u64 ticks, u64 *ns)
{
	if (unlikely(check_mul_overflow(ticks, sm_clock.tick_ns_q32, ns)))
		return false;
	*ns >>= 32;
	return true;
}

static __always_inline void book_wait(struct sm_cpu *cpu, u64 ns)
{
	cpu->wait_ns += ns;
	cpu->histogram[__fls(ns | 1)]++;
}

/* A preempted task in user code looks just like one that yields, but for its saved registers. */
static __always_inline bool in_sched_yield(struct task_struct *task)
{
	int yield = in_compat_syscall() ? SM_COMPAT_NR_SCHED_YIELD : __NR_sched_yield;

	return task->mm && syscall_get_nr(task, task_pt_regs(task)) == yield;
}

static __always_inline enum schedmon_state sleep_state(struct task_struct *task, unsigned int raw)
{
	if (raw & TASK_DEAD)
		return SCHEDMON_STATE_DEAD;
	if (raw & (TASK_RTLOCK_WAIT | TASK_FROZEN))
		return SCHEDMON_STATE_BLOCKED;
	if (raw & TASK_INTERRUPTIBLE)
		return SCHEDMON_STATE_SLEEPING;
	if (raw & TASK_NOLOAD)
		return SCHEDMON_STATE_IDLE;
	if (raw & __TASK_STOPPED)
		return SCHEDMON_STATE_STOPPED;
	if (raw & __TASK_TRACED)
		return SCHEDMON_STATE_TRACED;
	if (raw & TASK_PARKED)
		return SCHEDMON_STATE_PARKED;
	return task->in_iowait ? SCHEDMON_STATE_IO_WAIT : SCHEDMON_STATE_BLOCKED;
}

static __always_inline enum schedmon_state end_state(bool preempt, struct task_struct *prev,
						     unsigned int raw)
{
	/* Some kernels pass the state of a sleep that a pending signal has just cancelled. */
	if (!preempt && raw && !task_is_running(prev))
		return sleep_state(prev, raw);
	if (sm_task_throttled(prev))
		return SCHEDMON_STATE_THROTTLED;
	if (preempt)
		return SCHEDMON_STATE_PREEMPTED;
	return in_sched_yield(prev) ? SCHEDMON_STATE_YIELDED : SCHEDMON_STATE_RUNNABLE;
}

/* A dead task is in no dump, and the ring may have overwritten the record of its fork. */
static void emit_death(struct sm_cpu *cpu, u64 now, struct task_struct *task)
{
	sm_emit_identity(cpu, now, task, SCHEDMON_IDENTITY_DEATH, task->comm, task->pid);
	sm_emit_priority(cpu, now, task, NULL, task->prio, NULL);
	sm_emit_affinity(cpu, now, task, NULL);
}

/* Even a CPU that is not recording must do this, or the table would point at a freed task. */
static void forget_task(struct sm_cpu *cpu, struct task_struct *task)
{
	struct sm_task *slot = sm_tasks_find(&cpu->tasks, task);

	if (slot)
		sm_tasks_free(slot);
}

static void end_wait(struct sm_cpu *cpu, u64 now, struct task_struct *task, struct sm_task *slot)
{
	u64 since = slot ? READ_ONCE(slot->since) : 0;
	u64 ticks = max_t(s64, now - since, 0);

	if (since <= sm_waits_trusted_after()) {
		cpu->unknown_waits++;
		return;
	}
	book_wait(cpu, sm_ticks_to_ns(ticks));
	if (ticks >= sm_trigger_ticks())
		sm_trigger_fire(cpu, task, ticks);
}

static noinline void record_switch(struct sm_cpu *cpu, enum schedmon_state state, u64 now,
				   struct task_struct *next)
{
	struct task_struct *prev = current;
	struct sm_task *in = sm_cpu_task(cpu, next);
	bool runnable = state < SCHEDMON_STATE_SLEEPING;
	u32 key = sm_priority_key(next, next->prio);

	if (state == SCHEDMON_STATE_DEAD)
		emit_death(cpu, now, prev);
	else if (runnable && cpu->running->task == prev)
		check_priority(cpu, now, prev, cpu->running);
	else if (runnable)
		check_priority(cpu, now, prev, NULL);

	if (next->pid) {
		check_priority(cpu, now, next, in);
		if (in && !same_first_cpus(in, next))
			sm_emit_affinity(cpu, now, next, in);
		end_wait(cpu, now, next, in);
	} else if (in) {
		/* The idle task needs no records, but its slot must pass the fast path's tests. */
		in->priority = key;
		in->first_cpus = cpumask_bits(&next->cpus_mask)[0];
	}

	sm_emit(cpu, now, SCHEDMON_REC_SWITCH, sm_priority_info(key) | state, next->pid);
	if (runnable && prev->policy == SCHED_DEADLINE)
		sm_deadline_preempted(cpu, now, prev);

	/* Only now is cpu->running sure to be prev's: the ring may have been closed. */
	if (prev->pid)
		WRITE_ONCE(cpu->running->since,
			   runnable ? now & ~SM_SINCE_ASLEEP : now | SM_SINCE_ASLEEP);
	cpu->running = in ?: &cpu->no_task;
	WRITE_ONCE(cpu->running->since, SM_SINCE_RUNNING);
}

/* This is all that a switch costs while its CPU is over budget, so it calls nothing for that. */
static noinline void switch_slow(struct sm_cpu *cpu, enum schedmon_state state, u64 now,
				 struct task_struct *next)
{
	if (unlikely(!cpu->recording))
		return;
	cpu->switches[current->pid ? state : SM_FROM_IDLE]++;
	if (!sm_emit_paused(cpu, now)) {
		record_switch(cpu, state, now, next);
		return;
	}
	cpu->unknown_waits += !!next->pid;
	sm_emit_drop(cpu);
}

/*
 * The fast path, for a switch to a task that has not changed. @counter is the index of its count.
 * The outgoing task gets the @since of a wait or, with @asleep as SM_SINCE_ASLEEP, of a sleep.
 */
static __always_inline void switch_fast(struct sm_cpu *cpu, enum schedmon_state state, u64 now,
					struct task_struct *next, int counter, u64 asleep)
{
	struct sm_place place = sm_ring_place(&cpu->ring, now);
	struct sm_task *in;
	u32 key;

	if (!sm_place_fits(place, SCHEDMON_SLOT_SIZE) || !sm_tasks_has(&cpu->tasks, next, &in))
		goto slow;
	key = sm_priority_key(next, next->prio);
	if (unlikely(in->priority != key) || unlikely(!same_first_cpus(in, next)))
		goto slow;
	if (likely(in->since > sm_waits_trusted_after())) {
		u64 ns;

		if (unlikely(now - in->since >= sm_trigger_ticks()) ||
		    !few_ticks_to_ns(now - in->since, &ns))
			goto slow;
		book_wait(cpu, ns);
	} else if (next->pid) {
		goto slow;
	}

	cpu->switches[counter]++;
	if (counter != SM_FROM_IDLE)
		WRITE_ONCE(cpu->running->since, asleep ? now | asleep : now & ~SM_SINCE_ASLEEP);
	WRITE_ONCE(in->since, SM_SINCE_RUNNING);
	cpu->running = in;
	sm_ring_write(&cpu->ring, place, SCHEDMON_REC_SWITCH, sm_priority_info(key) | state,
		      current->pid, next->pid);
	return;
slow:
	switch_slow(cpu, state, now, next);
}

/* Any switch but the most common, which is from a task that goes to sleep with quota to spare. */
static noinline void switch_other(struct sm_cpu *cpu, bool preempt, struct task_struct *prev,
				  struct task_struct *next, unsigned int prev_state, u64 now)
{
	enum schedmon_state state;

	if (!prev->pid) {
		if (sm_quota_pending(cpu))
			sm_quota_switch(cpu, now, prev, false);
		switch_fast(cpu, SCHEDMON_STATE_RUNNABLE, now, next, SM_FROM_IDLE, 0);
		return;
	}
	state = end_state(preempt, prev, prev_state);
	if (sm_quota_pending(cpu) || unlikely(state == SCHEDMON_STATE_THROTTLED) ||
	    (state > SCHEDMON_STATE_THROTTLED && sm_siblings_throttled(prev)))
		sm_quota_switch(cpu, now, prev, state == SCHEDMON_STATE_THROTTLED);

	if (unlikely(state == SCHEDMON_STATE_DEAD)) {
		switch_slow(cpu, state, now, next);
		forget_task(cpu, prev);
	} else if (state > SCHEDMON_STATE_THROTTLED) {
		switch_fast(cpu, state, now, next, state, SM_SINCE_ASLEEP);
	} else if (state < SCHEDMON_STATE_THROTTLED &&
		   cpu->running->priority == sm_priority_key(prev, prev->prio)) {
		switch_fast(cpu, state, now, next, state, 0);
	} else {
		switch_slow(cpu, state, now, next);
	}
}

static __always_inline bool goes_to_sleep(bool preempt, struct task_struct *prev, unsigned int raw)
{
	return likely((raw & ~TASK_FREEZABLE) == TASK_INTERRUPTIBLE) && likely(!preempt) &&
	       likely(prev->__state) && !sm_siblings_throttled(prev);
}

static __always_inline void switch_asleep(struct sm_cpu *cpu, u64 now, struct task_struct *next)
{
	switch_fast(cpu, SCHEDMON_STATE_SLEEPING, now, next, SCHEDMON_STATE_SLEEPING,
		    SM_SINCE_ASLEEP);
}

/* The interrupts of a slice come before the switch that ends it. */
static noinline void switch_interrupted(struct sm_cpu *cpu, bool preempt, struct task_struct *prev,
					struct task_struct *next, unsigned int prev_state, u64 now)
{
	sm_interrupts_flush(cpu, now);
	switch_other(cpu, preempt, prev, next, prev_state, now);
}

static noinline void switch_timed(struct sm_cpu *cpu, bool preempt, struct task_struct *prev,
				  struct task_struct *next, unsigned int prev_state)
{
	u64 start = get_cycles(), now = sm_ticks_at(start);

	if (sm_interrupts_pending(cpu))
		switch_interrupted(cpu, preempt, prev, next, prev_state, now);
	else if (goes_to_sleep(preempt, prev, prev_state))
		switch_asleep(cpu, now, next);
	else
		switch_other(cpu, preempt, prev, next, prev_state, now);
	sm_cost_sample(cpu, SCHEDMON_PROBE_SWITCH, start);
}

void sm_probe_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		     unsigned int prev_state)
{
	struct sm_cpu *cpu = sm_local_cpu(data);

	if (sm_cost_due(cpu, SCHEDMON_PROBE_SWITCH))
		switch_timed(cpu, preempt, prev, next, prev_state);
	else if (sm_interrupts_pending(cpu))
		switch_interrupted(cpu, preempt, prev, next, prev_state, get_cycles());
	else if (goes_to_sleep(preempt, prev, prev_state))
		switch_asleep(cpu, get_cycles(), next);
	else
		switch_other(cpu, preempt, prev, next, prev_state, get_cycles());
}

/* Counts a wakeup, and returns its record's @info, as if from a task. */
static __always_inline u16 count_wakeup(struct sm_cpu *cpu, const struct task_struct *task)
{
	u16 info = task_cpu(task);

	if (likely(info == cpu->id))
		cpu->wakeups_local++;
	else
		cpu->wakeups_remote++;
	return info;
}

static __always_inline u16 interrupt_context(void)
{
	return (in_hardirq() ? SCHEDMON_CONTEXT_HARDIRQ : SCHEDMON_CONTEXT_SOFTIRQ) <<
	       SCHEDMON_INFO_CONTEXT_SHIFT;
}

static __always_inline u64 since_of(const struct sm_task *slot)
{
	/* If its switch-out races with a wakeup, the wait starts there instead. */
	return data_race(slot->since);
}

/* Waking a task that is running, or already waiting, starts nothing. */
static __always_inline void start_wait(struct sm_task *slot, u64 now)
{
	if (likely(since_of(slot) & SM_SINCE_ASLEEP))
		WRITE_ONCE(slot->since, now & ~SM_SINCE_ASLEEP);
}

static noinline void record_wakeup(struct sm_cpu *cpu, struct task_struct *task, u64 now, u8 type,
				   u16 info)
{
	struct sm_task *slot;
	u64 since;

	/* The CPU that a task is still on would not know of a slot given to it here. */
	slot = READ_ONCE(task->on_cpu) ? sm_tasks_find(&cpu->tasks, task) : sm_cpu_task(cpu, task);
	/* A task that wakes itself holds no lock, which reading its donor needs. */
	if (task != current)
		check_priority(cpu, now, task, slot);
	if (slot && !slot->cpus_hash)
		sm_emit_affinity(cpu, now, task, slot);
	since = slot ? READ_ONCE(slot->since) : 0;
	if (slot)
		start_wait(slot, now);
	sm_emit(cpu, now, type, info, task->pid);
	if (task->policy == SCHED_DEADLINE)
		sm_deadline_woken(cpu, now, task);
	if (!in_task())
		sm_timer_check(cpu, now, task, since);
}

static noinline void wake_slow(struct sm_cpu *cpu, struct task_struct *task, u64 now, u8 type)
{
	u16 info;

	if (unlikely(!cpu->recording))
		return;
	info = count_wakeup(cpu, task) | (in_task() ? 0 : interrupt_context());
	if (sm_emit_paused(cpu, now))
		sm_emit_drop(cpu);
	else
		record_wakeup(cpu, task, now, type, info);
}

/* Returns whether @task's sleep was long, which is assumed where the table has no room for it. */
static __always_inline bool explain_if_long(struct sm_cpu *cpu, struct task_struct *task, u64 now)
{
	struct sm_task *slot;
	u64 since;

	if (unlikely(!cpu->recording) || sm_emit_paused(cpu, now))
		return false;
	since = sm_tasks_has(&cpu->tasks, task, &slot) ? READ_ONCE(slot->since) : SM_SINCE_ASLEEP;
	if (!(since & SM_SINCE_ASLEEP) || !sm_sleep_is_long(since, now))
		return false;
	sm_sleep_ends(cpu, now, task, since);
	return true;
}

/* Whether a waking can take the fast path, with this @place and @slot. */
static __always_inline bool is_plain_waking(struct sm_cpu *cpu, struct task_struct *task,
					    struct sm_place place, struct sm_task **slot)
{
	return sm_place_fits(place, SCHEDMON_SLOT_SIZE) && sm_tasks_has(&cpu->tasks, task, slot) &&
	       likely((*slot)->priority == sm_priority_key(task, task->prio));
}

static __always_inline void write_waking(struct sm_cpu *cpu, struct task_struct *task,
					 struct sm_place place, struct sm_task *slot, u64 now)
{
	u64 since = since_of(slot);

	start_wait(slot, now);
	if (likely(in_task())) {
		sm_ring_write(&cpu->ring, place, SCHEDMON_REC_WAKING, count_wakeup(cpu, task),
			      current->pid, task->pid);
		return;
	}
	sm_ring_write(&cpu->ring, place, SCHEDMON_REC_WAKING,
		      count_wakeup(cpu, task) | interrupt_context(), current->pid, task->pid);
	sm_timer_check(cpu, now, task, since);
}

/* All of a waking but the explanation of the sleep. */
static __always_inline void waking_at(struct sm_cpu *cpu, struct task_struct *task, u64 now)
{
	struct sm_place place = sm_ring_place(&cpu->ring, now);
	struct sm_task *slot;

	if (!is_plain_waking(cpu, task, place, &slot)) {
		wake_slow(cpu, task, now, SCHEDMON_REC_WAKING);
		return;
	}
	write_waking(cpu, task, place, slot, now);
}

static noinline void waking_long(struct sm_cpu *cpu, struct task_struct *task, u64 now, u64 since)
{
	sm_sleep_ends(cpu, now, task, since);
	waking_at(cpu, task, now);
}

static noinline void waking_other(struct sm_cpu *cpu, struct task_struct *task, u64 now)
{
	struct sm_place place = sm_ring_place(&cpu->ring, now);
	struct sm_task *slot;

	if (!is_plain_waking(cpu, task, place, &slot)) {
		explain_if_long(cpu, task, now);
		wake_slow(cpu, task, now, SCHEDMON_REC_WAKING);
	} else if (since_of(slot) & SM_SINCE_ASLEEP &&
		   sm_sleep_is_long(since_of(slot), now)) {
		waking_long(cpu, task, now, since_of(slot));
	} else {
		write_waking(cpu, task, place, slot, now);
	}
}

/* The fast path, where one task ends another's short sleep. It keeps few registers in use. */
static __always_inline void waking_untimed(struct sm_cpu *cpu, struct task_struct *task, u64 now)
{
	struct sm_place place;
	struct sm_task *slot;
	u64 since;

	if (unlikely(!in_task()) || !sm_tasks_has(&cpu->tasks, task, &slot) ||
	    unlikely(slot->priority != sm_priority_key(task, task->prio)))
		goto other;
	since = since_of(slot);
	if (unlikely(!(since & SM_SINCE_ASLEEP)))
		goto other;
	if (sm_sleep_is_long(since, now)) {
		if (cpu->ring.last == SM_RING_CLOSED)
			goto other;
		waking_long(cpu, task, now, since);
		return;
	}
	place = sm_ring_place(&cpu->ring, now);
	if (!sm_place_fits(place, SCHEDMON_SLOT_SIZE))
		goto other;
	WRITE_ONCE(slot->since, now & ~SM_SINCE_ASLEEP);
	sm_ring_write(&cpu->ring, place, SCHEDMON_REC_WAKING, count_wakeup(cpu, task), current->pid,
		      task->pid);
	return;
other:
	waking_other(cpu, task, now);
}

static noinline void waking_timed(struct sm_cpu *cpu, struct task_struct *task)
{
	u64 start = get_cycles(), now = sm_ticks_at(start), explaining = 0;

	/* That has a meter of its own. */
	if (explain_if_long(cpu, task, now))
		explaining = get_cycles() - start;
	waking_at(cpu, task, now);
	sm_cost_sample(cpu, SCHEDMON_PROBE_WAKING, start + explaining);
}

static noinline void waking_self(void *data, struct task_struct *task)
{
	struct sm_call call;

	sm_call_enter(&call, data, SCHEDMON_PROBE_WAKING);
	waking_at(call.cpu, task, sm_call_now(&call));
	sm_call_exit(&call);
}

void sm_probe_waking(void *data, struct task_struct *task)
{
	struct sm_cpu *cpu;

	if (unlikely(task == current)) {
		waking_self(data, task);
		return;
	}
	cpu = sm_local_cpu(data);
	if (sm_cost_due(cpu, SCHEDMON_PROBE_WAKING))
		waking_timed(cpu, task);
	else
		waking_untimed(cpu, task, get_cycles());
}

static void probe_wakeup_new(void *data, struct task_struct *task)
{
	struct sm_call call;

	sm_call_enter(&call, data, SCHEDMON_PROBE_TASK);
	wake_slow(call.cpu, task, sm_call_now(&call), SCHEDMON_REC_WAKEUP_NEW);
	sm_quota_queued(call.cpu, task);
	sm_call_exit(&call);
}

static void record_migration(struct sm_cpu *cpu, u64 now, struct task_struct *task, int to)
{
	struct schedmon_migrate *migrate;
	struct sm_task *slot;

	atomic64_inc(&per_cpu_ptr(sm_cpus, task_cpu(task))->migrations_out);
	atomic64_inc(&per_cpu_ptr(sm_cpus, to)->migrations_in);

	/* A switch compares only the first word of the affinity. */
	slot = nr_cpu_ids > BITS_PER_LONG ? sm_tasks_find(&cpu->tasks, task) : NULL;
	if (slot && slot->cpus_hash != sm_affinity_hash(task))
		sm_emit_affinity(cpu, now, task, slot);

	sm_quota_moved(cpu, task);
	migrate = sm_emit_begin(cpu, now, sizeof(*migrate));
	if (!migrate)
		return;
	sm_describe_head(&migrate->head, SCHEDMON_REC_MIGRATE, sizeof(*migrate), to, task->pid);
	migrate->from_cpu = task_cpu(task);
	sm_emit_end(cpu, &migrate->head);
}

static void probe_migrate(void *data, struct task_struct *task, int to)
{
	struct sm_call call;

	sm_call_enter(&call, data, SCHEDMON_PROBE_MIGRATE);
	if (call.cpu->recording && task_cpu(task) != to)
		record_migration(call.cpu, sm_call_now(&call), task, to);
	sm_call_exit(&call);
}

static struct sm_hook hooks[] = {
	SM_HOOK(sched_switch, sm_probe_switch),
	SM_HOOK(sched_waking, sm_probe_waking),
	SM_HOOK(sched_wakeup_new, probe_wakeup_new),
	SM_HOOK(sched_migrate_task, probe_migrate),
	{}
};

const struct sm_probe_set sm_scheduler_probes = { .name = "scheduler", .hooks = hooks };
