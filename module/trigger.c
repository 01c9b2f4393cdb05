// SPDX-License-Identifier: GPL-2.0-only
/* The switch probe reports a long wait as it ends. A scan of the task table finds the open ones. */
#include <linux/mutex.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "cost.h"
#include "describe.h"
#include "readers.h"
#include "trigger.h"

#define SCAN_PERIOD_NS	(100 * NSEC_PER_MSEC)
#define SCAN_BATCH	256	/* slots looked at with interrupts off */

u64 sm_threshold_ticks[SCHEDMON_NR_STALL_KINDS] __read_mostly = {
	[0 ... SCHEDMON_NR_STALL_KINDS - 1] = S64_MAX
};

static void scan_table(struct work_struct *work);

static DECLARE_WORK(scan_work, scan_table);
/* A delayed work's timer runs in a thread on PREEMPT_RT, which the very hog to be found starves. */
static struct hrtimer scan_timer;

/* Guards these, and is held during a scan, which is safe only while deaths are being seen. */
static DEFINE_MUTEX(trigger_lock);
static u64 lowest_ns[SCHEDMON_NR_STALL_KINDS];
static bool started;

void sm_trigger_report(struct sm_cpu *cpu, struct task_struct *task, enum schedmon_stall_kind kind,
		       u64 ticks, u32 flags)
{
	struct schedmon_stall stall = {
		.time_ns = ktime_get_mono_fast_ns(),
		.wait_ns = sm_ticks_to_ns(ticks),
		.cpu = task_cpu(task),
		.flags = flags,
		.kind = kind,
	};

	sm_describe_identity(&stall.task, task, SCHEDMON_IDENTITY_DUMP, task->comm);
	if (sm_readers_offer(&stall))
		irq_work_queue(&cpu->wake_readers);
}

void sm_trigger_fire(struct sm_cpu *cpu, struct task_struct *task, u64 wait_ticks)
{
	sm_trigger_report(cpu, task, SCHEDMON_STALL_WAIT, wait_ticks, 0);
}

static void scan_slots(u32 first, u32 end)
{
	struct sm_call call;
	u64 now, trusted_after = sm_waits_trusted_after();
	u32 i;

	/* With interrupts off this is an RCU reader, so the tasks found cannot be freed. */
	sm_call_enter(&call, SM_LIVE, SCHEDMON_PROBE_DEFERRED);
	now = sm_call_now(&call);
	for (i = first; i < end; i++) {
		/* Pairs with sm_tasks_add(). */
		struct task_struct *task = smp_load_acquire(&sm_tasks.slots[i].task);
		u64 since;

		if (!task)
			continue;
		since = READ_ONCE(sm_tasks.slots[i].since);
		if (since > trusted_after && !(since & SM_SINCE_ASLEEP) &&
		    (s64)(now - since) >= (s64)sm_trigger_ticks())
			sm_trigger_report(call.cpu, task, SCHEDMON_STALL_WAIT, now - since,
					  SCHEDMON_STALL_OPEN);
	}
	sm_call_exit(&call);
}

static void scan_table(struct work_struct *work)
{
	u32 i, size = sm_tasks_size(&sm_tasks);

	mutex_lock(&trigger_lock);
	if (started && lowest_ns[SCHEDMON_STALL_WAIT]) {
		u64 start_ns = ktime_get_mono_fast_ns();

		for (i = 0; i < size; i += SCAN_BATCH) {
			scan_slots(i, min(i + SCAN_BATCH, size));
			cond_resched();
		}
		sm_readers_scanned(start_ns);
		hrtimer_start(&scan_timer, SCAN_PERIOD_NS, HRTIMER_MODE_REL_HARD);
	}
	mutex_unlock(&trigger_lock);
}

static enum hrtimer_restart scan_again(struct hrtimer *timer)
{
	queue_work(sm_workqueue, &scan_work);
	return HRTIMER_NORESTART;
}

static void apply(void)
{
	int kind;

	for (kind = 0; kind < SCHEDMON_NR_STALL_KINDS; kind++)
		WRITE_ONCE(sm_threshold_ticks[kind],
			   started && lowest_ns[kind] ? sm_ns_to_ticks(lowest_ns[kind]) : S64_MAX);
	if (started && lowest_ns[SCHEDMON_STALL_WAIT])
		queue_work(sm_workqueue, &scan_work);
}

/* Called after a reader has changed its threshold, or gone. */
void sm_trigger_update(void)
{
	int kind;

	mutex_lock(&trigger_lock);
	for (kind = 0; kind < SCHEDMON_NR_STALL_KINDS; kind++)
		lowest_ns[kind] = sm_readers_lowest_threshold(kind);
	apply();
	mutex_unlock(&trigger_lock);
}

/* Called once every CPU is recording, and so keeping the table. */
void sm_trigger_start(void)
{
	WRITE_ONCE(sm_trusted_after, sm_ticks_at(get_cycles()));
	hrtimer_setup(&scan_timer, scan_again, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	mutex_lock(&trigger_lock);
	started = true;
	apply();
	mutex_unlock(&trigger_lock);
}

/* Called while every CPU is still recording. */
void sm_trigger_stop(void)
{
	mutex_lock(&trigger_lock);
	started = false;
	apply();
	mutex_unlock(&trigger_lock);
	hrtimer_cancel(&scan_timer);
	cancel_work_sync(&scan_work);
	WRITE_ONCE(sm_trusted_after, U64_MAX);
}
