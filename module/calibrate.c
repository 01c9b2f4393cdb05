// SPDX-License-Identifier: GPL-2.0-only
/*
 * Measures the part of a probe's cost that it cannot see: the tracepoint's dispatch, and its own
 * entry and exit. An empty probe would miss much of that. So the real probes are attached to
 * private tracepoints of the same prototypes, with a scratch ring and scratch tasks, and timed from
 * outside. What is left, less the loop itself and less what they reported, is the unseen part.
 */
#include <linux/slab.h>

#include "calibrate.h"
#include "cost.h"
#include "describe.h"
#include "interrupts.h"
#include "quota.h"
#include "scheduler.h"
#include "sleeps.h"

#define CALLS		1024
#define ROUNDS		7
#define SCRATCH_BLOCKS	2
#define SCRATCH_BUCKETS	1024

#define SWITCH_PROTO	TP_PROTO(bool preempt, struct task_struct *prev, struct task_struct *next, \
				 unsigned int state)
#define SWITCH_ARGS	TP_ARGS(preempt, prev, next, state)

DECLARE_TRACE_EVENT(schedmon_switch, PARAMS(SWITCH_PROTO), PARAMS(SWITCH_ARGS));
DEFINE_TRACE(schedmon_switch, PARAMS(SWITCH_PROTO), PARAMS(SWITCH_ARGS));
DECLARE_TRACE_EVENT(schedmon_wake, TP_PROTO(struct task_struct *task), TP_ARGS(task));
DEFINE_TRACE(schedmon_wake, TP_PROTO(struct task_struct *task), TP_ARGS(task));
DECLARE_TRACE_EVENT(schedmon_entry, TP_PROTO(int vector), TP_ARGS(vector));
DEFINE_TRACE(schedmon_entry, TP_PROTO(int vector), TP_ARGS(vector));
DECLARE_TRACE_EVENT(schedmon_exit, TP_PROTO(int vector), TP_ARGS(vector));
DEFINE_TRACE(schedmon_exit, TP_PROTO(int vector), TP_ARGS(vector));
DECLARE_TRACE_EVENT(schedmon_soft_entry, TP_PROTO(unsigned int number), TP_ARGS(number));
DEFINE_TRACE(schedmon_soft_entry, TP_PROTO(unsigned int number), TP_ARGS(number));
DECLARE_TRACE_EVENT(schedmon_soft_exit, TP_PROTO(unsigned int number), TP_ARGS(number));
DEFINE_TRACE(schedmon_soft_exit, TP_PROTO(unsigned int number), TP_ARGS(number));

#define HANDLER_PROTO	TP_PROTO(int irq, struct irqaction *action)
#define HANDLED_PROTO	TP_PROTO(int irq, struct irqaction *action, int result)

DECLARE_TRACE_EVENT(schedmon_handler, PARAMS(HANDLER_PROTO), TP_ARGS(irq, action));
DEFINE_TRACE(schedmon_handler, PARAMS(HANDLER_PROTO), TP_ARGS(irq, action));
DECLARE_TRACE_EVENT(schedmon_handled, PARAMS(HANDLED_PROTO), TP_ARGS(irq, action, result));
DEFINE_TRACE(schedmon_handled, PARAMS(HANDLED_PROTO), TP_ARGS(irq, action, result));

struct scratch {
	struct sm_cpu __percpu *cpus;
	struct sm_tasks tasks;
	struct schedmon_ring shared;
	struct task_struct prev, next;
	u8 blocks[SCRATCH_BLOCKS * SM_BLOCK_SIZE] __aligned(SMP_CACHE_BYTES);
};

/* The best of ROUNDS, in cycles for CALLS calls. */
struct timing {
	u64 outside;
	u64 inside;
};

static noinline void run_switches(struct scratch *scratch, struct sm_task *slot, u64 since)
{
	int i;

	for (i = 0; i < CALLS; i++) {
		WRITE_ONCE(slot->since, since);
		trace_schedmon_switch(false, &scratch->prev, &scratch->next, TASK_INTERRUPTIBLE);
	}
}

static noinline void run_wakeups(struct scratch *scratch, struct sm_task *slot)
{
	int i;

	for (i = 0; i < CALLS; i++) {
		WRITE_ONCE(slot->since, SM_SINCE_ASLEEP);
		trace_schedmon_wake(&scratch->next);
	}
}

static noinline void run_handlers(void)
{
	static struct irqaction action;
	int i;

	for (i = 0; i < CALLS; i++) {
		trace_schedmon_handler(0, &action);
		trace_schedmon_handled(0, &action, IRQ_HANDLED);
	}
}

/* Their probes turn interrupts on. The best round has none. */
static noinline void run_softirqs(void)
{
	int i;

	local_irq_enable();
	for (i = 0; i < CALLS; i++) {
		trace_schedmon_soft_entry(TIMER_SOFTIRQ);
		trace_schedmon_soft_exit(TIMER_SOFTIRQ);
	}
	local_irq_disable();
}

static noinline void run_vectors(void)
{
	int i;

	for (i = 0; i < CALLS; i++) {
		trace_schedmon_entry(0);
		trace_schedmon_exit(0);
	}
}

/* Readies this CPU's scratch state, and returns a slot that takes the fast paths. */
static struct sm_task *prepare(struct scratch *scratch, struct sm_cpu *cpu)
{
	struct sm_task *slot;

	memset(cpu, 0, sizeof(*cpu));
	sm_tasks_clear(&scratch->tasks);
	sm_cpu_init(cpu, 0, &scratch->tasks);
	sm_cost_restart(cpu);
	sm_interrupts_reset(cpu);
	sm_ring_init(&cpu->ring, &scratch->shared, scratch->blocks, SCRATCH_BLOCKS);
	cpu->recording = true;
	slot = sm_tasks_add(&scratch->tasks, &scratch->next);
	slot->priority = sm_priority_key(&scratch->next, scratch->next.prio);
	slot->cpus_hash = 1;
	return slot;
}

static struct timing time_calls(struct scratch *scratch, enum schedmon_probe probe, bool timed)
{
	struct timing best = { .outside = U64_MAX };
	int round;

	for (round = 0; round < ROUNDS; round++) {
		struct sm_task *slot;
		struct sm_cpu *cpu;
		u64 start, cycles;
		int i;

		preempt_disable();
		local_irq_disable();
		cpu = this_cpu_ptr(scratch->cpus);
		slot = prepare(scratch, cpu);
		for (i = 0; i < SCHEDMON_NR_PROBES; i++)
			if (i != probe || !timed)
				cpu->meters[i].countdown = U32_MAX;
		start = sm_cycles_ordered();
		if (probe == SCHEDMON_PROBE_SWITCH)
			run_switches(scratch, slot, start);
		else if (probe == SCHEDMON_PROBE_HARDIRQ)
			run_handlers();
		else if (probe == SCHEDMON_PROBE_SOFTIRQ)
			run_softirqs();
		else if (probe == SCHEDMON_PROBE_VECTOR)
			run_vectors();
		else
			run_wakeups(scratch, slot);
		cycles = sm_cycles_ordered() - start;
		if (cycles < best.outside)
			best = (struct timing){ cycles, cpu->meters[probe].cycles };
		local_irq_enable();
		preempt_enable();
	}
	return best;
}

static s64 unseen_per_call(u64 outside, u64 loop, u64 inside)
{
	return div_s64((s64)(outside - loop - inside) * (1 << SM_COST_SHIFT), CALLS);
}

static int calibrate_probe(struct scratch *scratch, enum schedmon_probe probe,
			   struct tracepoint *tracepoint, void *function)
{
	void *data = (void *)(unsigned long __force)scratch->cpus;
	struct timing off, untimed, timed;
	int err;

	off = time_calls(scratch, probe, false);
	err = tracepoint_probe_register(tracepoint, function, data);
	if (err)
		return err;
	untimed = time_calls(scratch, probe, false);
	timed = time_calls(scratch, probe, true);
	/* Only this thread fires the tracepoint, so there is no caller to wait for. */
	tracepoint_probe_unregister(tracepoint, function, data);

	sm_unseen_costs[probe] = (struct sm_unseen_cost){
		.untimed = unseen_per_call(untimed.outside, off.outside, timed.inside),
		.timed = unseen_per_call(timed.outside, off.outside, timed.inside),
	};
	return 0;
}

/*
 * The scratch task looks as if it were on a CPU, so an explanation gives up at once. That leaves
 * the way to it and back, beyond what the waking of a short sleep is booked at.
 */
static int calibrate_sleep(struct scratch *scratch)
{
	struct tracepoint *tracepoint = &__tracepoint_schedmon_wake;
	void *data = (void *)(unsigned long __force)scratch->cpus;
	struct sm_unseen_cost *unseen = &sm_unseen_costs[SCHEDMON_PROBE_SLEEP];
	struct timing off, untimed, timed, waking_short, waking_long;
	int err = tracepoint_probe_register(tracepoint, sm_probe_waking, data);

	if (err)
		return err;
	scratch->next.on_cpu = 1;
	off = time_calls(scratch, SCHEDMON_PROBE_WAKING, false);
	waking_short = time_calls(scratch, SCHEDMON_PROBE_WAKING, true);
	sm_sleep_min_ticks = 0;
	waking_long = time_calls(scratch, SCHEDMON_PROBE_WAKING, true);
	untimed = time_calls(scratch, SCHEDMON_PROBE_SLEEP, false);
	timed = time_calls(scratch, SCHEDMON_PROBE_SLEEP, true);
	sm_sleep_min_ticks = S64_MAX;
	tracepoint_probe_unregister(tracepoint, sm_probe_waking, data);

	timed.inside += waking_long.inside - waking_short.inside;
	unseen->untimed = unseen_per_call(untimed.outside, off.outside, timed.inside);
	unseen->timed = unseen_per_call(timed.outside, off.outside, timed.inside);
	return 0;
}

/* An interrupt's entry is never timed, so all that it costs is unseen. */
static int calibrate_interrupt(struct scratch *scratch, enum schedmon_probe probe,
			       struct tracepoint *entry, void *enter, struct tracepoint *exit,
			       void *leave)
{
	void *data = (void *)(unsigned long __force)scratch->cpus;
	struct timing off = time_calls(scratch, probe, false), untimed, timed;
	struct sm_unseen_cost *unseen = &sm_unseen_costs[probe];
	int err = tracepoint_probe_register(entry, enter, data);

	if (err)
		return err;
	*unseen = (struct sm_unseen_cost){};
	err = tracepoint_probe_register(exit, leave, data);
	if (!err) {
		untimed = time_calls(scratch, probe, false);
		timed = time_calls(scratch, probe, true);
		unseen->untimed = unseen_per_call(untimed.outside, off.outside, timed.inside);
		unseen->timed = unseen_per_call(timed.outside, off.outside, timed.inside);
		tracepoint_probe_unregister(exit, leave, data);
	}
	tracepoint_probe_unregister(entry, enter, data);
	return err;
}

static int calibrate_interrupts(struct scratch *scratch)
{
	return calibrate_interrupt(scratch, SCHEDMON_PROBE_VECTOR, &__tracepoint_schedmon_entry,
				   sm_probe_timer_entry, &__tracepoint_schedmon_exit,
				   sm_probe_vector_exit) ?:
	       calibrate_interrupt(scratch, SCHEDMON_PROBE_HARDIRQ, &__tracepoint_schedmon_handler,
				   sm_probe_handler_entry, &__tracepoint_schedmon_handled,
				   sm_probe_handler_exit) ?:
	       calibrate_interrupt(scratch, SCHEDMON_PROBE_SOFTIRQ,
				   &__tracepoint_schedmon_soft_entry, sm_probe_softirq_entry,
				   &__tracepoint_schedmon_soft_exit, sm_probe_softirq_exit);
}

static int calibrate_all(struct scratch *scratch)
{
	int err, probe;

	scratch->prev.pid = 1;
	scratch->prev.__state = TASK_INTERRUPTIBLE;
	scratch->next.pid = 2;
	scratch->next.static_prio = DEFAULT_PRIO;

	err = calibrate_probe(scratch, SCHEDMON_PROBE_SWITCH, &__tracepoint_schedmon_switch,
			      sm_probe_switch) ?:
	      calibrate_probe(scratch, SCHEDMON_PROBE_WAKING, &__tracepoint_schedmon_wake,
			      sm_probe_waking) ?:
	      calibrate_probe(scratch, SCHEDMON_PROBE_WAKEUP, &__tracepoint_schedmon_wake,
			      sm_probe_wakeup) ?:
	      calibrate_sleep(scratch);

	/* The rarer probes cannot run on scratch tasks. Their dispatch is the same. */
	for (probe = SCHEDMON_PROBE_MIGRATE; probe < SCHEDMON_NR_PROBES; probe++)
		if (probe != SCHEDMON_PROBE_DEFERRED && probe != SCHEDMON_PROBE_SLEEP)
			sm_unseen_costs[probe] = sm_unseen_costs[SCHEDMON_PROBE_WAKEUP];
	return err ?: calibrate_interrupts(scratch);
}

/* Runs once, before recording starts: every call is then timed, and ticks are cycles. */
int sm_calibrate(void)
{
	struct scratch *scratch = kvzalloc(sizeof(*scratch), GFP_KERNEL | __GFP_NOWARN);
	int err = -ENOMEM;

	if (!scratch)
		return err;
	scratch->cpus = alloc_percpu_gfp(struct sm_cpu, GFP_KERNEL | __GFP_NOWARN);
	if (scratch->cpus && !sm_tasks_init(&scratch->tasks, SCRATCH_BUCKETS))
		err = calibrate_all(scratch);
	sm_tasks_exit(&scratch->tasks);
	free_percpu(scratch->cpus);
	kvfree(scratch);
	return err;
}
