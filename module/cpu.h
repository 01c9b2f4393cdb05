/* SPDX-License-Identifier: GPL-2.0-only */
/* Everything that the module keeps for one CPU. */
#ifndef SM_CPU_H
#define SM_CPU_H

#include <linux/atomic.h>
#include <linux/cpumask.h>
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/percpu.h>
#include <linux/workqueue.h>

#include "ring.h"
#include "tasks.h"
#include "uapi/counters.h"
#include "uapi/interrupts.h"

/* Switches are counted by enum schedmon_state, and those from the idle task after these. */
#define SM_FROM_IDLE	(SCHEDMON_STATE_DEAD + 1)

/* The observed cost of one probe. */
struct sm_meter {
	u32 countdown;		/* calls to go until one is timed */
	u32 period;		/* what @countdown started from */
	u64 calls;
	u64 cycles;
	u32 fraction;		/* of a cycle, carried to the next sample */
};

/* throttles.c and quota.c say what guards these. */
struct sm_quota_state {
	struct sm_throttle *throttles;	/* those in progress on this CPU */
	u64 nr_ended;			/* this and the next, under the CPU's run queue lock */
	u64 throttled_ns;

	/* The tids that this CPU has just moved. Guarded by its interrupts being off. */
	unsigned int nr_moved;
	pid_t moved[SCHEDMON_MAX_MOVES];
	struct irq_work inspect;
};

/* The softirqs, the kinds of IPI, and the devices that have last interrupted a CPU. */
#define SM_NR_SOURCES	24

struct sm_source {
	u64 cycles;			/* of its short interrupts, not yet written */
	u32 bit;			/* in @unwritten */
	u16 info, size;			/* of its records */
	const struct irqaction *action;	/* a device's handler: only to compare */
	unsigned long stale_at;		/* in jiffies: when to read a device's name again */
	char name[SCHEDMON_INTERRUPT_NAME_SIZE];
};

/* Times are in cycles. */
struct sm_interrupts {
	u32 unwritten;			/* the sources that have a sum */
	u32 depth;			/* how many interrupts are suspended under @source */
	u64 since;			/* the start of the piece in progress, or 0 */
	struct sm_source *source;	/* whose piece that is */
	u64 fast_below;			/* a piece of this length takes the slow path */
	s64 room;			/* left for the sums, before they are written */
	const u64 *steal_ns;		/* the kernel's count */
	u64 written_steal_ns;
	struct sm_source *outer[4];
	struct sm_long_hardirq {
		const struct sm_source *source;
		u64 end, cycles;
	} last_long;
	struct sm_source sources[SM_NR_SOURCES];
	struct sm_source *by_irq[U8_MAX + 1];	/* the last with that low byte */
};

/* Written only by its own CPU, with interrupts off, except where a member says otherwise. */
struct sm_cpu {
	struct sm_ring ring;
	struct sm_tasks tasks;		/* a copy of the one table's handle */
	struct sm_task *running;	/* current's slot, or @no_task, while the ring is open */
	u64 wakeups_local;
	u64 wakeups_remote;
	u64 wait_ns;
	u64 unknown_waits;
	struct sm_meter meters[SCHEDMON_NR_PROBES];
	u64 switches[SM_FROM_IDLE + 1];
	u64 histogram[SCHEDMON_NR_BUCKETS];
	const struct hrtimer_clock_base *timer_bases;	/* NULL without the timer probes */
	struct sm_interrupts interrupts;

	bool recording;
	u16 id;
	u64 paused_until;		/* in ticks, while over budget */
	u64 window_end;			/* of the budget, in ticks */
	u64 window_cycles;
	u64 task_misses;
	u64 throttle_misses;
	struct sm_task no_task;
	struct irq_work wake_readers;
	struct page **pages;		/* the ring's */

	/* Written by any CPU. */
	atomic64_t migrations_in ____cacheline_aligned;
	atomic64_t migrations_out;
	u64 lost;			/* under the readers' lock, as are the next two */
	u64 backlog_max_blocks;
	u64 reader_ns;
	struct sm_quota_state quota ____cacheline_aligned;
};

extern struct sm_cpu __percpu *sm_cpus;
extern struct sm_tasks sm_tasks;
extern struct cpumask sm_ring_cpus;
extern u32 sm_ring_blocks;
extern unsigned int sm_nr_readers;
/* For all the module's work. Unbound, so that a task that hogs one CPU cannot hold it up. */
extern struct workqueue_struct *sm_workqueue;

/* The probes' data for the real CPUs, as opposed to the calibration's. */
#define SM_LIVE		((void *)(unsigned long __force)sm_cpus)

/* The CPUs that have been online. A ring stays until the module is unloaded. */
#define sm_for_each_ring(id)	for_each_cpu(id, &sm_ring_cpus)

int sm_cpus_init(u32 buffer_kb, u32 max_tasks);
void sm_cpus_exit(void);
int sm_cpu_add_ring(unsigned int id);
void sm_cpu_init(struct sm_cpu *cpu, u16 id, const struct sm_tasks *tasks);
struct sm_cpu *sm_cpu_with_ring(unsigned long id);
u32 sm_cpu_copy_block(const struct sm_cpu *cpu, u64 seq, struct schedmon_block *copy);

/* This CPU's state, from a probe's @data. Interrupts are off. */
static __always_inline struct sm_cpu *sm_local_cpu(void *data)
{
	return raw_cpu_ptr((struct sm_cpu __percpu *)(unsigned long)data);
}

/* What all of the CPU's probes have cost. */
static inline u64 sm_cpu_cost_cycles(const struct sm_cpu *cpu)
{
	u64 cycles = 0;
	int probe;

	for (probe = 0; probe < SCHEDMON_NR_PROBES; probe++)
		cycles += cpu->meters[probe].cycles;
	return cycles;
}

/* A page for the struct schedmon_ring, and then the blocks. */
static inline unsigned long sm_ring_pages(void)
{
	return 1 + DIV_ROUND_UP((unsigned long)sm_ring_blocks * SM_BLOCK_SIZE, PAGE_SIZE);
}

static inline u64 sm_cpu_head(const struct sm_cpu *cpu)
{
	/* Pairs with sm_ring_open(). */
	return smp_load_acquire(&cpu->ring.shared->head);
}

/* The oldest of the @count blocks, at most, that end at @head. */
static inline u64 sm_first_block(u64 head, u64 count)
{
	return head > count ? head - count + 1 : 1;
}

/* Returns @task's slot, new if need be, or NULL after counting a miss. */
static inline struct sm_task *sm_cpu_task(struct sm_cpu *cpu, struct task_struct *task)
{
	struct sm_task *slot = sm_tasks_find(&cpu->tasks, task) ?: sm_tasks_add(&cpu->tasks, task);

	if (unlikely(!slot))
		cpu->task_misses++;
	return slot;
}

#endif
