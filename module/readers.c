// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kfifo.h>
#include <linux/kthread.h>
#include <linux/mutex.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "compat.h"
#include "cost.h"
#include "readers.h"

/* Probes walk the list with interrupts off, so its length needs a bound. */
#define MAX_READERS	64
#define MAX_STALLS	128

struct sm_reader {
	struct list_head node;
	struct rcu_head rcu;
	wait_queue_head_t wait;
	bool due;			/* to be woken by the thread */

	struct schedmon_clock watermark;
	struct schedmon_clock pending;	/* the next watermark, once @grace_period has passed */
	unsigned long grace_period;

	pid_t reporter;			/* the thread that last reported its cursors */
	u64 reporter_runtime_ns;	/* and its CPU time then */

	bool has_sleep_min;
	u32 sleep_min_us;

	u64 threshold_ns;
	u32 kinds;			/* as in struct schedmon_trigger */
	u64 armed_ns;			/* when those were set */
	u64 scanned_ns;			/* it has been offered the waits overdue by then */
	raw_spinlock_t stall_lock;	/* for the next two; nests inside the scheduler's locks */
	u64 missed_stalls;
	DECLARE_KFIFO(stalls, struct schedmon_stall, MAX_STALLS);

	struct {
		u64 seq;		/* 0 until it is first reported */
		u64 lost;
	} cursors[];
};

/* Read under RCU. The lock guards changes to the list, and to the readers on it. */
static LIST_HEAD(readers);
static DEFINE_MUTEX(readers_lock);

/* Only with SM_WAKES_IN_THREAD. */
static struct kthread_worker *wake_thread;

struct sm_reader *sm_reader_attach(void)
{
	struct sm_reader *reader = kvzalloc(struct_size(reader, cursors, nr_cpu_ids), GFP_KERNEL);

	if (!reader)
		return ERR_PTR(-ENOMEM);
	init_waitqueue_head(&reader->wait);
	raw_spin_lock_init(&reader->stall_lock);
	INIT_KFIFO(reader->stalls);

	mutex_lock(&readers_lock);
	if (sm_nr_readers < MAX_READERS) {
		WRITE_ONCE(sm_nr_readers, sm_nr_readers + 1);
		list_add_rcu(&reader->node, &readers);
	} else {
		kvfree(reader);
		reader = ERR_PTR(-EUSERS);
	}
	mutex_unlock(&readers_lock);
	return reader;
}

/* 0 if no reader has a threshold for it. */
u64 sm_readers_lowest_threshold(enum schedmon_stall_kind kind)
{
	struct sm_reader *reader;
	u64 lowest_ns = 0;

	mutex_lock(&readers_lock);
	list_for_each_entry(reader, &readers, node)
		if (reader->kinds & BIT(kind))
			lowest_ns = min_not_zero(lowest_ns, reader->threshold_ns);
	mutex_unlock(&readers_lock);
	return lowest_ns;
}

void sm_reader_set_sleep_min(struct sm_reader *reader, u32 min_us)
{
	mutex_lock(&readers_lock);
	reader->has_sleep_min = true;
	reader->sleep_min_us = min_us;
	mutex_unlock(&readers_lock);
}

/* The least that any reader wants. One that has not said, or the lack of any, wants @usual_us. */
u32 sm_readers_sleep_min(u32 usual_us)
{
	struct sm_reader *reader;
	u32 least_us;

	mutex_lock(&readers_lock);
	least_us = list_empty(&readers) ? usual_us : U32_MAX;
	list_for_each_entry(reader, &readers, node)
		least_us = min(least_us, reader->has_sleep_min ? reader->sleep_min_us : usual_us);
	mutex_unlock(&readers_lock);
	return least_us;
}

void sm_reader_detach(struct sm_reader *reader)
{
	mutex_lock(&readers_lock);
	WRITE_ONCE(sm_nr_readers, sm_nr_readers - 1);
	list_del_rcu(&reader->node);
	mutex_unlock(&readers_lock);
	kvfree_rcu(reader, rcu);
}

static void do_nothing(void *unused)
{
}

/*
 * A probe reads the clock and publishes its record with interrupts off. So all that is older than a
 * reading of the clock is visible once each CPU has taken an interrupt, or after a grace period.
 *
 * The reader's own calls drive this, and never wait for the grace period. A worker would be starved
 * by the very real-time loads that are most worth tracing. The caller sets @sync->now.
 */
void sm_reader_sync(struct sm_reader *reader, struct schedmon_sync *sync)
{
	mutex_lock(&readers_lock);
	if (sync->flags & SCHEDMON_SYNC_NOW) {
		on_each_cpu(do_nothing, NULL, true);
		reader->watermark = sync->now;
		reader->pending.epoch = 0;
	} else if (!reader->pending.epoch || poll_state_synchronize_rcu(reader->grace_period)) {
		if (reader->pending.epoch)
			reader->watermark = reader->pending;
		reader->pending = sync->now;
		reader->grace_period = start_poll_synchronize_rcu();
	}
	sync->watermark = reader->watermark;
	sync->nr_rings = cpumask_weight(&sm_ring_cpus);
	mutex_unlock(&readers_lock);
}

static u64 backlog_blocks(const struct sm_reader *reader, const struct sm_cpu *cpu)
{
	u64 seq = READ_ONCE(reader->cursors[cpu->id].seq), head = sm_cpu_head(cpu);

	return seq && seq < head ? head - seq : 0;
}

static bool is_behind(const struct sm_reader *reader, const struct sm_cpu *cpu)
{
	return backlog_blocks(reader, cpu) >= sm_ring_blocks / 4;
}

static void book_reader_time(struct sm_reader *reader)
{
	struct sm_cpu *cpu = raw_cpu_ptr(sm_cpus);
	u64 runtime_ns = READ_ONCE(current->se.sum_exec_runtime);

	if (reader->reporter == current->pid && runtime_ns > reader->reporter_runtime_ns)
		WRITE_ONCE(cpu->reader_ns,
			   cpu->reader_ns + runtime_ns - reader->reporter_runtime_ns);
	reader->reporter = current->pid;
	reader->reporter_runtime_ns = runtime_ns;
}

int sm_reader_report(struct sm_reader *reader, const struct schedmon_cursor *cursors, u32 count)
{
	u32 i;

	for (i = 0; i < count; i++)
		if (!sm_cpu_with_ring(cursors[i].cpu) || cursors[i].reserved)
			return -EINVAL;

	mutex_lock(&readers_lock);
	book_reader_time(reader);
	for (i = 0; i < count; i++) {
		struct sm_cpu *cpu = per_cpu_ptr(sm_cpus, cursors[i].cpu);
		u64 *reported = &reader->cursors[cpu->id].lost;
		/* Whatever a reader claims, it cannot have missed more than there was. */
		u64 lost = min(cursors[i].lost,
			       READ_ONCE(cpu->ring.records) + READ_ONCE(cpu->ring.shared->dropped));

		WRITE_ONCE(cpu->backlog_max_blocks,
			   max(cpu->backlog_max_blocks, backlog_blocks(reader, cpu)));
		WRITE_ONCE(reader->cursors[cpu->id].seq, cursors[i].seq);
		if (lost > *reported) {
			WRITE_ONCE(cpu->lost, cpu->lost + lost - *reported);
			*reported = lost;
		}
	}
	mutex_unlock(&readers_lock);
	return 0;
}

void sm_reader_set_threshold(struct sm_reader *reader, u64 threshold_ns, u32 kinds)
{
	mutex_lock(&readers_lock);
	WRITE_ONCE(reader->armed_ns, ktime_get_mono_fast_ns());
	WRITE_ONCE(reader->scanned_ns, 0);
	WRITE_ONCE(reader->kinds, kinds);
	WRITE_ONCE(reader->threshold_ns, threshold_ns);
	mutex_unlock(&readers_lock);
}

bool sm_reader_take_stall(struct sm_reader *reader, struct schedmon_stall *stall)
{
	bool taken;

	raw_spin_lock_irq(&reader->stall_lock);
	taken = kfifo_get(&reader->stalls, stall);
	if (taken) {
		stall->missed = reader->missed_stalls;
		reader->missed_stalls = 0;
	}
	raw_spin_unlock_irq(&reader->stall_lock);
	return taken;
}

__poll_t sm_reader_poll(struct sm_reader *reader, struct file *file, poll_table *table)
{
	__poll_t events;
	unsigned int id;

	poll_wait(file, &reader->wait, table);
	events = kfifo_is_empty(&reader->stalls) ? 0 : EPOLLPRI;
	sm_for_each_ring(id)
		if (is_behind(reader, sm_cpu_with_ring(id)))
			return events | EPOLLIN | EPOLLRDNORM;
	return events;
}

static void wake_due(struct kthread_work *work)
{
	struct sm_reader *reader;

	rcu_read_lock();
	list_for_each_entry_rcu(reader, &readers, node) {
		if (!READ_ONCE(reader->due))
			continue;
		WRITE_ONCE(reader->due, false);
		wake_up_interruptible(&reader->wait);
	}
	rcu_read_unlock();
}

static DEFINE_KTHREAD_WORK(wake_work, wake_due);

static void wake(struct sm_reader *reader)
{
	if (SM_WAKES_IN_THREAD) {
		WRITE_ONCE(reader->due, true);
		kthread_queue_work(wake_thread, &wake_work);
	} else {
		wake_up_interruptible(&reader->wait);
	}
}

/* In an interrupt. A reader woken for each record would fill the ring with its own wakeups. */
static void wake_readers(struct irq_work *work)
{
	struct sm_cpu *cpu = container_of(work, struct sm_cpu, wake_readers);
	struct sm_reader *reader;
	struct sm_call call;

	sm_call_enter(&call, SM_LIVE, SCHEDMON_PROBE_DEFERRED);
	rcu_read_lock();
	list_for_each_entry_rcu(reader, &readers, node)
		if (is_behind(reader, cpu) || !kfifo_is_empty(&reader->stalls))
			wake(reader);
	rcu_read_unlock();
	sm_call_exit(&call);
}

static bool wants(const struct sm_reader *reader, const struct schedmon_stall *stall)
{
	u64 threshold_ns = READ_ONCE(reader->threshold_ns);

	if (!threshold_ns || stall->wait_ns < threshold_ns ||
	    !(READ_ONCE(reader->kinds) & BIT(stall->kind)))
		return false;
	return !(stall->flags & SCHEDMON_STALL_OPEN) ||
	       stall->time_ns - stall->wait_ns + threshold_ns >= READ_ONCE(reader->scanned_ns);
}

/* Queues @stall for those who want it, and says if any did. Interrupts are off. */
bool sm_readers_offer(const struct schedmon_stall *stall)
{
	struct sm_reader *reader;
	bool queued = false;

	rcu_read_lock();
	list_for_each_entry_rcu(reader, &readers, node) {
		if (!wants(reader, stall))
			continue;
		raw_spin_lock(&reader->stall_lock);
		if (kfifo_put(&reader->stalls, *stall))
			queued = true;
		else
			reader->missed_stalls++;
		raw_spin_unlock(&reader->stall_lock);
	}
	rcu_read_unlock();
	return queued;
}

/* Every wait that was overdue at @start_ns has now been offered. */
void sm_readers_scanned(u64 start_ns)
{
	struct sm_reader *reader;

	rcu_read_lock();
	list_for_each_entry_rcu(reader, &readers, node)
		if (READ_ONCE(reader->armed_ns) < start_ns)
			WRITE_ONCE(reader->scanned_ns, start_ns);
	rcu_read_unlock();
}

int sm_readers_init(void)
{
	unsigned int id;

	for_each_possible_cpu(id)
		per_cpu_ptr(sm_cpus, id)->wake_readers = SM_PROMPT_IRQ_WORK(wake_readers);
	if (!SM_WAKES_IN_THREAD)
		return 0;
	wake_thread = kthread_create_worker(0, "schedmon-wake");
	if (IS_ERR(wake_thread))
		return PTR_ERR(wake_thread);
	/* As urgent as a threaded interrupt: what starves it would starve the disk's too. */
	sched_set_fifo(wake_thread->task);
	/* Newer kernels leave it to the caller to start. */
	wake_up_process(wake_thread->task);
	return 0;
}

void sm_readers_exit(void)
{
	if (SM_WAKES_IN_THREAD)
		kthread_destroy_worker(wake_thread);
}
