// SPDX-License-Identifier: GPL-2.0-only
/*
 * All the writing that is not on a fast path. A CPU that is not to write keeps its ring closed, so
 * the fast paths need no other test for that.
 */
#include "clock.h"
#include "describe.h"
#include "emit.h"

/* The readers' backlog is looked at this many times in each turn of a ring. */
#define CHECKS_PER_TURN		16

static void open_block(struct sm_cpu *cpu, u64 now, u32 running)
{
	struct schedmon_clock clock;
	u64 seq;

	sm_clock_pair(&clock, now);
	seq = sm_ring_open(&cpu->ring, &clock, cpu->id, running, sm_cpu_cost_cycles(cpu));
	if (!(seq & (sm_ring_blocks / CHECKS_PER_TURN - 1)) && READ_ONCE(sm_nr_readers))
		irq_work_queue(&cpu->wake_readers);
}

/* Switches went unseen while the ring was closed. */
static void find_running(struct sm_cpu *cpu)
{
	cpu->running = sm_cpu_task(cpu, current) ?: &cpu->no_task;
	WRITE_ONCE(cpu->running->since, SM_SINCE_RUNNING);
}

/* The monotonic clock can step back slightly, and a ring's time must not. */
static u64 not_before_last(const struct sm_ring *ring, u64 now)
{
	return ring->last != SM_RING_CLOSED && now < ring->last ? ring->last : now;
}

/* Returns @size zeroed bytes, in a new block if need be, with their @delta and @running set. */
static void *reserve(struct sm_cpu *cpu, u64 now, u32 size, u32 running)
{
	struct schedmon_record *record;
	struct sm_place place;

	now = not_before_last(&cpu->ring, now);
	if (!sm_place_fits(sm_ring_place(&cpu->ring, now), size))
		open_block(cpu, now, running);
	place = sm_ring_place(&cpu->ring, now);
	record = sm_place_record(place);
	memset(record, 0, size);
	record->delta = place.delta;
	record->running = running;
	return record;
}

/*
 * Returns a record as reserve() does, or NULL if it is not to be written. Fill in the rest, and
 * pass it to sm_emit_end().
 */
void *sm_emit_begin(struct sm_cpu *cpu, u64 now, u32 size)
{
	if (!cpu->recording)
		return NULL;
	if (sm_emit_paused(cpu, now)) {
		sm_emit_drop(cpu);
		return NULL;
	}
	if (cpu->ring.last == SM_RING_CLOSED)
		find_running(cpu);
	return reserve(cpu, now, size, current->pid);
}

void sm_emit_end(struct sm_cpu *cpu, struct schedmon_record *record)
{
	sm_ring_commit(&cpu->ring, sm_ring_place(&cpu->ring, cpu->ring.last + record->delta),
		       record->slots * SCHEDMON_SLOT_SIZE);
}

/* Writes a record of one slot. */
void sm_emit(struct sm_cpu *cpu, u64 now, u8 type, u16 info, u32 tid)
{
	struct schedmon_record *record = sm_emit_begin(cpu, now, sizeof(*record));

	if (!record)
		return;
	sm_describe_head(record, type, sizeof(*record), info, tid);
	sm_emit_end(cpu, record);
}

/* Says why the CPU stops writing, until the tick @until if that is not 0, and closes its ring. */
void sm_emit_pause(struct sm_cpu *cpu, enum schedmon_pause_cause cause, u64 until)
{
	u64 now = sm_ticks_at(get_cycles());
	u32 running = cause == SCHEDMON_PAUSE_OFFLINE ? 0 : current->pid;
	struct schedmon_pause *pause = reserve(cpu, now, sizeof(*pause), running);

	sm_describe_head(&pause->head, SCHEDMON_REC_PAUSE, sizeof(*pause), cause, SCHEDMON_NO_TID);
	if (until)
		pause->length_ns = sm_ticks_to_ns(max(until, now) - now) + 1;
	sm_emit_end(cpu, &pause->head);
	sm_ring_close(&cpu->ring);
	cpu->paused_until = until;
}

/* Opens a block at once, so that readers learn what is running even if it never switches. */
void sm_emit_resume(struct sm_cpu *cpu)
{
	find_running(cpu);
	open_block(cpu, sm_ticks_at(get_cycles()), current->pid);
}

void sm_emit_identity(struct sm_cpu *cpu, u64 now, struct task_struct *task,
		      enum schedmon_identity_cause cause, const char *name, pid_t old_tid)
{
	struct schedmon_identity *identity = sm_emit_begin(cpu, now, sizeof(*identity));

	if (!identity)
		return;
	sm_describe_identity(identity, task, cause, name);
	identity->old_tid = old_tid;
	sm_emit_end(cpu, &identity->head);
}

/* Notes in @slot, unless it is NULL, what the ring has been told. So does the next function. */
void sm_emit_priority(struct sm_cpu *cpu, u64 now, struct task_struct *task, struct sm_task *slot,
		      int prio, struct task_struct *donor)
{
	struct schedmon_priority *priority = sm_emit_begin(cpu, now, sizeof(*priority));

	if (!priority)
		return;
	sm_describe_priority(priority, task, prio, donor);
	sm_emit_end(cpu, &priority->head);
	/* No key matches 0, so a deadline task's parameters and budget are always looked at. */
	if (slot)
		slot->priority = task->policy == SCHED_DEADLINE ? 0 : sm_priority_key(task, prio);
}

void sm_emit_affinity(struct sm_cpu *cpu, u64 now, struct task_struct *task, struct sm_task *slot)
{
	struct schedmon_affinity *affinity = sm_emit_begin(cpu, now, sm_affinity_size());

	if (!affinity)
		return;
	sm_describe_affinity(affinity, task);
	if (slot) {
		slot->first_cpus = affinity->words[0];
		slot->cpus_hash = sm_affinity_hash(task);
	}
	sm_emit_end(cpu, &affinity->head);
}

void sm_emit_cgroup(struct sm_cpu *cpu, u64 now, struct cgroup *cgroup, const char *path)
{
	struct schedmon_cgroup *record = sm_emit_begin(cpu, now, sm_cgroup_size(path));

	if (!record)
		return;
	sm_describe_cgroup(record, cgroup, path);
	sm_emit_end(cpu, &record->head);
	sm_emit_settings(cpu, now, cgroup);
}

void sm_emit_settings(struct sm_cpu *cpu, u64 now, struct cgroup *cgroup)
{
	struct schedmon_settings *record = sm_emit_begin(cpu, now, sizeof(*record));

	if (!record)
		return;
	sm_describe_settings(record, cgroup);
	sm_emit_end(cpu, &record->head);
}

/* Writes nothing for a task of the initial pid namespace. */
void sm_emit_namespaces(struct sm_cpu *cpu, u64 now, struct task_struct *task)
{
	struct schedmon_namespaces *record = NULL;
	struct pid *pid;

	rcu_read_lock();
	pid = READ_ONCE(task->thread_pid);
	if (sm_namespaces_size(pid))
		record = sm_emit_begin(cpu, now, sm_namespaces_size(pid));
	if (record) {
		sm_describe_namespaces(record, task, pid);
		sm_emit_end(cpu, &record->head);
	}
	rcu_read_unlock();
}
