// SPDX-License-Identifier: GPL-2.0-only
/*
 * The probes for switches, wakeups and migrations. They run under the scheduler's locks, so with
 * interrupts off, except where a task wakes itself.
 *
 * The two that matter most each have a fast path, which takes no lock, calls nothing and reads the
 * counter once. It changes nothing until it knows that the event is an ordinary one, and leaves
 * any other to a slow path that can handle them all.
 */
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>
#include <asm/unistd.h>

#include "cost.h"
#include "describe.h"
#include "emit.h"
#include "probes.h"
#include "throttle.h"
#include "trigger.h"

static __always_inline struct sm_cpu *local_cpu(void *data)
{
	return raw_cpu_ptr((struct sm_cpu __percpu *)(unsigned long)data);
}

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

static __always_inline void book_wait(struct sm_cpu *cpu, u64 ticks)
{
	u64 ns = sm_ticks_to_ns(ticks);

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

/* With its last words, a task can be told apart in a ring that has overwritten its first. */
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
	book_wait(cpu, ticks);
	if (ticks >= sm_trigger_ticks())
		sm_trigger_fire(cpu, task, ticks);
}

static void record_switch(struct sm_cpu *cpu, u64 now, struct task_struct *prev,
			  struct task_struct *next, enum schedmon_state state)
{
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
		/* The idle task needs no records, but does need to pass for ordinary. */
		in->priority = key;
		in->first_cpus = cpumask_bits(&next->cpus_mask)[0];
	}

	if (unlikely(cpu->throttles.active))
		sm_throttle_recheck(cpu, now, cpu);
	if (state == SCHEDMON_STATE_THROTTLED)
		sm_throttle_task(cpu, now, prev);

	sm_emit(cpu, now, SCHEDMON_REC_SWITCH, sm_priority_info(key) | state, next->pid);

	/* Only now is cpu->running sure to be prev's: the ring may have been closed. */
	if (prev->pid)
		WRITE_ONCE(cpu->running->since,
			   runnable ? now & ~SM_SINCE_ASLEEP : now | SM_SINCE_ASLEEP);
	cpu->running = in ?: &cpu->no_task;
	WRITE_ONCE(cpu->running->since, SM_SINCE_RUNNING);
}

static noinline void switch_slow(struct sm_cpu *cpu, bool preempt, struct task_struct *prev,
				 struct task_struct *next, unsigned int prev_state, u64 now)
{
	enum schedmon_state state = end_state(preempt, prev, prev_state);

	if (likely(cpu->recording)) {
		cpu->switches[prev->pid ? state : SM_FROM_IDLE]++;
		if (sm_emit_paused(cpu, now)) {
			cpu->unknown_waits += !!next->pid;
			sm_emit_drop(cpu);
		} else {
			record_switch(cpu, now, prev, next, state);
		}
	}
	if (state == SCHEDMON_STATE_DEAD)
		forget_task(cpu, prev);
}

/* The ordinary switch is from a task that sleeps, or from idle, to a task that has not changed. */
static __always_inline bool switch_fast(struct sm_cpu *cpu, bool preempt, struct task_struct *prev,
					struct task_struct *next, unsigned int prev_state, u64 now)
{
	bool sleeps = likely(prev_state == TASK_INTERRUPTIBLE && !preempt && !task_is_running(prev));
	struct sm_task *in;
	u16 info;

	if (unlikely((!sleeps && prev->pid) || !sm_ring_fits(&cpu->ring, now, SCHEDMON_SLOT_SIZE)))
		return false;
	in = sm_tasks_find(&cpu->tasks, next);
	if (unlikely(!in || in->priority != sm_priority_key(next, next->prio) ||
		     !same_first_cpus(in, next)))
		return false;

	if (likely(in->since > sm_waits_trusted_after())) {
		if (unlikely(now - in->since >= sm_trigger_ticks()))
			return false;
		book_wait(cpu, now - in->since);
	} else if (next->pid) {
		return false;
	}

	info = sm_priority_info(in->priority);
	if (sleeps) {
		cpu->switches[SCHEDMON_STATE_SLEEPING]++;
		WRITE_ONCE(cpu->running->since, now | SM_SINCE_ASLEEP);
		info |= SCHEDMON_STATE_SLEEPING;
	} else {
		cpu->switches[SM_FROM_IDLE]++;
	}
	WRITE_ONCE(in->since, SM_SINCE_RUNNING);
	cpu->running = in;
	sm_ring_write(&cpu->ring, now, SCHEDMON_REC_SWITCH, info, prev->pid, next->pid);
	return true;
}

static noinline void switch_at(struct sm_cpu *cpu, bool preempt, struct task_struct *prev,
			       struct task_struct *next, unsigned int prev_state, u64 now)
{
	if (!switch_fast(cpu, preempt, prev, next, prev_state, now))
		switch_slow(cpu, preempt, prev, next, prev_state, now);
}

static noinline void switch_timed(struct sm_cpu *cpu, bool preempt, struct task_struct *prev,
				  struct task_struct *next, unsigned int prev_state)
{
	u64 start = get_cycles();

	switch_at(cpu, preempt, prev, next, prev_state, sm_ticks_at(start));
	sm_cost_sample(cpu, SCHEDMON_PROBE_SWITCH, start);
}

void sm_probe_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		     unsigned int prev_state)
{
	struct sm_cpu *cpu = local_cpu(data);

	if (sm_cost_due(cpu, SCHEDMON_PROBE_SWITCH))
		switch_timed(cpu, preempt, prev, next, prev_state);
	else
		switch_at(cpu, preempt, prev, next, prev_state, get_cycles());
}

/* Counts a wakeup, and returns its record's @info. */
static __always_inline u16 count_wakeup(struct sm_cpu *cpu, const struct task_struct *task)
{
	u16 info = task_cpu(task);

	if (info == cpu->id)
		cpu->wakeups_local++;
	else
		cpu->wakeups_remote++;
	if (unlikely(!in_task()))
		info |= (in_hardirq() ? SCHEDMON_CONTEXT_HARDIRQ : SCHEDMON_CONTEXT_SOFTIRQ) <<
			SCHEDMON_INFO_CONTEXT_SHIFT;
	return info;
}

/* Waking a task that is running, or already waiting, starts nothing. */
static __always_inline void start_wait(struct sm_task *slot, u64 now)
{
	if (likely(READ_ONCE(slot->since) & SM_SINCE_ASLEEP))
		WRITE_ONCE(slot->since, now & ~SM_SINCE_ASLEEP);
}

static noinline void wake_slow(struct sm_cpu *cpu, struct task_struct *task, u64 now, u8 type)
{
	struct sm_task *slot;
	u16 info;

	if (!cpu->recording)
		return;
	info = count_wakeup(cpu, task);
	if (sm_emit_paused(cpu, now)) {
		sm_emit_drop(cpu);
		return;
	}

	/* The CPU that a task is still on would not know of a slot given to it here. */
	slot = READ_ONCE(task->on_cpu) ? sm_tasks_find(&cpu->tasks, task) : sm_cpu_task(cpu, task);
	/* A task that wakes itself holds no lock, which reading its donor needs. */
	if (task != current)
		check_priority(cpu, now, task, slot);
	if (slot && !slot->cpus_hash)
		sm_emit_affinity(cpu, now, task, slot);
	if (slot)
		start_wait(slot, now);
	sm_emit(cpu, now, type, info, task->pid);
}

static noinline void waking_at(struct sm_cpu *cpu, struct task_struct *task, u64 now)
{
	struct sm_task *slot = sm_tasks_find(&cpu->tasks, task);

	if (unlikely(!slot || slot->priority != sm_priority_key(task, task->prio) ||
		     !sm_ring_fits(&cpu->ring, now, SCHEDMON_SLOT_SIZE))) {
		wake_slow(cpu, task, now, SCHEDMON_REC_WAKING);
		return;
	}
	start_wait(slot, now);
	sm_ring_write(&cpu->ring, now, SCHEDMON_REC_WAKING, count_wakeup(cpu, task), current->pid,
		      task->pid);
}

static noinline void waking_timed(struct sm_cpu *cpu, struct task_struct *task)
{
	u64 start = get_cycles();

	waking_at(cpu, task, sm_ticks_at(start));
	sm_cost_sample(cpu, SCHEDMON_PROBE_WAKING, start);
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
	cpu = local_cpu(data);
	if (sm_cost_due(cpu, SCHEDMON_PROBE_WAKING))
		waking_timed(cpu, task);
	else
		waking_at(cpu, task, get_cycles());
}

static noinline void wakeup_throttled(struct sm_cpu *cpu, struct task_struct *task)
{
	sm_throttle_task(cpu, sm_ticks_at(get_cycles()), task);
}

static __always_inline void check_throttled(struct sm_cpu *cpu, struct task_struct *task)
{
	if (unlikely(sm_task_throttled(task)))
		wakeup_throttled(cpu, task);
}

static noinline void wakeup_timed(struct sm_cpu *cpu, struct task_struct *task)
{
	u64 start = get_cycles();

	check_throttled(cpu, task);
	sm_cost_sample(cpu, SCHEDMON_PROBE_WAKEUP, start);
}

/* The task is now queued, so this is the only chance to see that its cgroup is out of quota. */
void sm_probe_wakeup(void *data, struct task_struct *task)
{
	struct sm_cpu *cpu;

	if (unlikely(task == current))
		return;
	cpu = local_cpu(data);
	if (sm_cost_due(cpu, SCHEDMON_PROBE_WAKEUP))
		wakeup_timed(cpu, task);
	else
		check_throttled(cpu, task);
}

void sm_probe_wakeup_new(void *data, struct task_struct *task)
{
	struct sm_call call;

	sm_call_enter(&call, data, SCHEDMON_PROBE_TASK);
	wake_slow(call.cpu, task, sm_call_now(&call), SCHEDMON_REC_WAKEUP_NEW);
	check_throttled(call.cpu, task);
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

	migrate = sm_emit_begin(cpu, now, sizeof(*migrate));
	if (!migrate)
		return;
	sm_describe_head(&migrate->head, SCHEDMON_REC_MIGRATE, sizeof(*migrate), to, task->pid);
	migrate->from_cpu = task_cpu(task);
	sm_emit_end(cpu, &migrate->head);
}

void sm_probe_migrate(void *data, struct task_struct *task, int to)
{
	struct sm_call call;

	sm_call_enter(&call, data, SCHEDMON_PROBE_MIGRATE);
	if (call.cpu->recording && task_cpu(task) != to)
		record_migration(call.cpu, sm_call_now(&call), task, to);
	sm_call_exit(&call);
}
