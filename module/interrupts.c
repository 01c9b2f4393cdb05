// SPDX-License-Identifier: GPL-2.0-only
/*
 * Most interrupts are short and hold nobody up, so their probes only add their time to a sum for
 * their source. The sums are written at the next switch, or once they come to MOST_PENDING_US: an
 * idle CPU's ticks take next to nothing from the ring. An interrupt gets a record of its own if it
 * is long, or if it ends with a task waiting to preempt.
 *
 * Times here are in cycles, since only lengths on one CPU are wanted.
 */
#include <linux/interrupt.h>
#include <linux/kernel_stat.h>
#include <trace/events/irq.h>

#include "compat.h"
#include "cost.h"
#include "describe.h"
#include "emit.h"
#include "interrupts.h"

#ifdef CONFIG_X86_LOCAL_APIC
#include <asm/trace/irq_vectors.h>
#endif

#define LONG_US		50
#define MOST_PENDING_US	200

/* The sources after the softirqs. x86 has a tracepoint for each of the first four. */
enum { LOCAL_TIMER = NR_SOFTIRQS, RESCHEDULE, CALL_FUNCTION, IRQ_WORK, FIRST_DEVICE };

static_assert(FIRST_DEVICE < SM_NR_SOURCES);
static_assert(SM_NR_SOURCES <= 32);

static const char * const fixed_names[FIRST_DEVICE] = {
	[HI_SOFTIRQ] = "HI", [TIMER_SOFTIRQ] = "TIMER", [NET_TX_SOFTIRQ] = "NET_TX",
	[NET_RX_SOFTIRQ] = "NET_RX", [BLOCK_SOFTIRQ] = "BLOCK", [IRQ_POLL_SOFTIRQ] = "IRQ_POLL",
	[TASKLET_SOFTIRQ] = "TASKLET", [SCHED_SOFTIRQ] = "SCHED", [HRTIMER_SOFTIRQ] = "HRTIMER",
	[RCU_SOFTIRQ] = "RCU", [LOCAL_TIMER] = "local timer", [RESCHEDULE] = "reschedule",
	[CALL_FUNCTION] = "function call", [IRQ_WORK] = "irq work",
};

/* These change only while no probe is registered. */
static u64 long_cycles __read_mostly, most_pending_cycles __read_mostly;
static u64 cycle_ns_q32 __read_mostly;
static bool wants_steal __read_mostly;

static __always_inline u64 cycles_ns(u64 cycles)
{
	return mul_u64_u64_shr(cycles, cycle_ns_q32, 32);
}

static void name_source(struct sm_source *source, const char *name)
{
	size_t length = strnlen(name, sizeof(source->name) - 1);

	memset(source->name, 0, sizeof(source->name));
	memcpy(source->name, name, length);
	source->size = round_up(sizeof(struct schedmon_interrupt) + length + 1, SCHEDMON_SLOT_SIZE);
}

static __always_inline void describe(struct schedmon_interrupt *record,
				     const struct sm_source *source, u16 info, u64 cycles)
{
	const size_t short_name = 2 * SCHEDMON_SLOT_SIZE - sizeof(*record);

	sm_describe_head(&record->head, SCHEDMON_REC_INTERRUPT, source->size, source->info | info,
			 SCHEDMON_NO_TID);
	record->ns = min_t(u64, cycles_ns(cycles), U32_MAX);
	memcpy(record->name, source->name, short_name);
	if (source->size > 2 * SCHEDMON_SLOT_SIZE)
		memcpy(record->name + short_name, source->name + short_name,
		       sizeof(source->name) - short_name);
}

static noinline void emit_slow(struct sm_cpu *cpu, u64 now, const struct sm_source *source,
			       u16 info, u64 cycles)
{
	struct schedmon_interrupt *record = sm_emit_begin(cpu, now, source->size);

	if (!record)
		return;
	describe(record, source, info, cycles);
	sm_emit_end(cpu, &record->head);
}

/* Each wakeup of an idle CPU comes through here, so this is a fast path too. */
static __always_inline void emit(struct sm_cpu *cpu, u64 now, struct sm_source *source, u16 info,
				 u64 cycles)
{
	struct sm_place place = sm_ring_place(&cpu->ring, now);
	struct schedmon_interrupt *record = (void *)sm_place_record(place);

	/* A handler can be freed and another take its address, so its name is read now and then. */
	if (source->action && time_after(jiffies, source->stale_at))
		source->action = NULL;
	if (!sm_place_fits(place, sizeof(*record) + sizeof(source->name))) {
		emit_slow(cpu, now, source, info, cycles);
		return;
	}
	describe(record, source, info, cycles);
	record->head.running = current->pid;
	sm_ring_commit(&cpu->ring, place, source->size);
}

static noinline void emit_sums(struct sm_cpu *cpu, u64 now)
{
	struct sm_interrupts *state = &cpu->interrupts;
	u32 left;

	for (left = state->unwritten; left; left &= left - 1) {
		struct sm_source *source = &state->sources[__ffs(left)];

		emit(cpu, now, source, SCHEDMON_INTERRUPT_SCATTERED, source->cycles);
		source->cycles = 0;
	}
	state->unwritten = 0;
	state->room = most_pending_cycles;
}

static noinline void emit_steal(struct sm_cpu *cpu, u64 now, u64 ago_cycles)
{
	struct sm_interrupts *state = &cpu->interrupts;
	u64 ns = *state->steal_ns - state->written_steal_ns;
	struct schedmon_steal *record;

	state->written_steal_ns += ns;
	record = wants_steal ? sm_emit_begin(cpu, now, sizeof(*record)) : NULL;
	if (!record)
		return;
	sm_describe_head(&record->head, SCHEDMON_REC_STEAL, sizeof(*record), 0, SCHEDMON_NO_TID);
	record->ns = ns;
	record->ago_ns = cycles_ns(ago_cycles);
	sm_emit_end(cpu, &record->head);
}

/*
 * Writes all that came before the last @ago_cycles. Steal is counted in the tick, which is an
 * interrupt, so this always runs between that and the end of its slice.
 */
static __always_inline void flush(struct sm_cpu *cpu, u64 now, u64 ago_cycles)
{
	if (cpu->interrupts.unwritten)
		emit_sums(cpu, now);
	if (unlikely(*cpu->interrupts.steal_ns != cpu->interrupts.written_steal_ns))
		emit_steal(cpu, now, ago_cycles);
}

void sm_interrupts_flush(struct sm_cpu *cpu, u64 now)
{
	flush(cpu, now, 0);
}

static noinline void emit_exact(struct sm_cpu *cpu, u64 end, u64 cycles)
{
	struct sm_interrupts *state = &cpu->interrupts;
	u64 now = sm_ticks_at(end);

	flush(cpu, now, cycles);
	emit(cpu, now, state->source, 0, cycles);
	if (cycles >= long_cycles && !(state->source->info & SCHEDMON_INTERRUPT_SOFT))
		state->last_long = (struct sm_long_hardirq){ state->source, end, cycles };
}

static noinline void emit_full_sums(struct sm_cpu *cpu)
{
	flush(cpu, sm_ticks_at(get_cycles()), 0);
}

static __always_inline void add_to_sums(struct sm_cpu *cpu, u64 cycles)
{
	struct sm_interrupts *state = &cpu->interrupts;
	struct sm_source *source = state->source;

	source->cycles += cycles;
	state->unwritten |= source->bit;
	state->room -= cycles;
	if (unlikely(state->room < 0))
		emit_full_sums(cpu);
}

/* Books @cycles of the innermost interrupt, up to the cycle @end. */
static __always_inline void book(struct sm_cpu *cpu, u64 end, u64 cycles)
{
	if (cycles >= long_cycles || test_preempt_need_resched())
		emit_exact(cpu, end, cycles);
	else
		add_to_sums(cpu, cycles);
}

/* The outer one's piece ends here, and leave_slow() starts its next. */
static noinline void enter_nested(struct sm_cpu *cpu, struct sm_source *source)
{
	struct sm_interrupts *state = &cpu->interrupts;
	u64 now = get_cycles(), cycles = now - state->since;
	bool timed = sm_cost_due(cpu, SCHEDMON_PROBE_SOFTIRQ);

	book(cpu, now, cycles);
	if (state->depth < ARRAY_SIZE(state->outer))
		state->outer[state->depth] = state->source;
	state->depth++;
	state->fast_below = 0;
	state->source = source;
	state->since = now;
	if (timed)
		sm_cost_sample(cpu, SCHEDMON_PROBE_SOFTIRQ, now);
}

static __always_inline void enter(struct sm_cpu *cpu, struct sm_source *source)
{
	struct sm_interrupts *state = &cpu->interrupts;

	if (unlikely(state->since)) {
		enter_nested(cpu, source);
		return;
	}
	state->source = source;
	state->since = get_cycles();
}

/* A long interrupt, a nested one, one whose entry was not seen, or one that a task waits for. */
static noinline void leave_slow(struct sm_cpu *cpu, u64 cycles)
{
	struct sm_interrupts *state = &cpu->interrupts;
	u64 now = state->since + cycles;

	if (!state->since)
		return;
	book(cpu, now, cycles);
	if (!state->depth) {
		state->since = 0;
		return;
	}
	state->since = now;
	if (--state->depth < ARRAY_SIZE(state->outer))
		state->source = state->outer[state->depth];
	if (!state->depth)
		state->fast_below = long_cycles;
}

static __always_inline void leave_at(struct sm_cpu *cpu, u64 now)
{
	struct sm_interrupts *state = &cpu->interrupts;
	u64 cycles = now - state->since;

	/* Or the compiler keeps both of its ends as well. */
	OPTIMIZER_HIDE_VAR(cycles);
	if (unlikely(cycles >= state->fast_below || test_preempt_need_resched())) {
		leave_slow(cpu, cycles);
		return;
	}
	state->since = 0;
	add_to_sums(cpu, cycles);
}

static noinline void leave_timed(struct sm_cpu *cpu, enum schedmon_probe probe)
{
	u64 start = get_cycles();

	leave_at(cpu, start);
	sm_cost_sample(cpu, probe, start);
}

/* An entry and its exit count as one call. The calibration finds what the entry costs. */
static __always_inline void leave(struct sm_cpu *cpu, enum schedmon_probe probe)
{
	if (sm_cost_due(cpu, probe))
		leave_timed(cpu, probe);
	else
		leave_at(cpu, get_cycles());
}

/* Only the handler's own probe may read its name. It takes a free source, or the oldest. */
static struct sm_source *find_device(struct sm_cpu *cpu, const struct irqaction *action, u64 start)
{
	struct sm_interrupts *state = &cpu->interrupts;
	struct sm_source *source = &state->sources[FIRST_DEVICE], *other;

	for (other = source; other < state->sources + SM_NR_SOURCES; other++) {
		if (other->action == action)
			return other;
		if (source->action &&
		    (!other->action || time_before(other->stale_at, source->stale_at)))
			source = other;
	}
	if (source->cycles)
		emit_sums(cpu, sm_ticks_at(start));
	if (source == state->last_long.source)
		state->last_long.cycles = 0;
	source->action = action;
	source->stale_at = jiffies + HZ;
	name_source(source, action->name ?: "unnamed");
	return source;
}

static noinline void enter_device(struct sm_cpu *cpu, u8 irq, const struct irqaction *action)
{
	u64 start = get_cycles();
	struct sm_source *source = find_device(cpu, action, start);

	cpu->interrupts.by_irq[irq] = source;
	sm_cost_add(cpu, SCHEDMON_PROBE_HARDIRQ, start);
	enter(cpu, source);
}

/* Such an NMI has a handler, and could come in the middle of a record. */
static __always_inline bool in_pseudo_nmi(void)
{
	return IS_ENABLED(CONFIG_ARM64_PSEUDO_NMI) && in_nmi();
}

void sm_probe_handler_entry(void *data, int irq, struct irqaction *action)
{
	struct sm_cpu *cpu = sm_local_cpu(data);
	struct sm_source *source = cpu->interrupts.by_irq[(u8)irq];

	if (in_pseudo_nmi())
		return;
	if (likely(source->action == action))
		enter(cpu, source);
	else
		enter_device(cpu, irq, action);
}

void sm_probe_handler_exit(void *data, int irq, struct irqaction *action, int result)
{
	if (!in_pseudo_nmi())
		leave(sm_local_cpu(data), SCHEDMON_PROBE_HARDIRQ);
}

static __always_inline void enter_vector(void *data, int index)
{
	struct sm_cpu *cpu = sm_local_cpu(data);

	enter(cpu, &cpu->interrupts.sources[index]);
}

void sm_probe_timer_entry(void *data, int vector)
{
	enter_vector(data, LOCAL_TIMER);
}

static void __maybe_unused probe_reschedule_entry(void *data, int vector)
{
	enter_vector(data, RESCHEDULE);
}

static void __maybe_unused probe_call_entry(void *data, int vector)
{
	enter_vector(data, CALL_FUNCTION);
}

static void __maybe_unused probe_work_entry(void *data, int vector)
{
	enter_vector(data, IRQ_WORK);
}

void sm_probe_vector_exit(void *data, int vector)
{
	leave(sm_local_cpu(data), SCHEDMON_PROBE_VECTOR);
}

/* The kernel exports no pointer to it. */
static __always_inline bool in_ksoftirqd(void)
{
	const struct task_struct *task = current;

	return unlikely(!__builtin_memcmp(task->comm, "ksoftirq", 8)) && task->flags & PF_KTHREAD;
}

/* Both run with interrupts on, and within no other interrupt. */
void sm_probe_softirq_entry(void *data, unsigned int number)
{
	struct sm_cpu *cpu = sm_local_cpu(data);

	if (in_ksoftirqd())
		return;
	local_irq_disable();
	cpu->interrupts.source = &cpu->interrupts.sources[number];
	cpu->interrupts.since = get_cycles();
	local_irq_enable();
}

void sm_probe_softirq_exit(void *data, unsigned int number)
{
	local_irq_disable();
	leave(sm_local_cpu(data), SCHEDMON_PROBE_SOFTIRQ);
	local_irq_enable();
}

const char *sm_interrupt_during(const struct sm_cpu *cpu, u64 ns)
{
	const struct sm_interrupts *state = &cpu->interrupts;
	const struct sm_long_hardirq *last = &state->last_long;
	u64 now = get_cycles(), ago_ns = cycles_ns(now - last->end);

	if (state->since && cycles_ns(now - state->since) > ns / 2)
		return state->source->name;
	return ago_ns < ns / 2 && cycles_ns(last->cycles) > ns / 2 ? last->source->name : NULL;
}

void sm_interrupts_reset(struct sm_cpu *cpu)
{
	struct sm_interrupts *state = &cpu->interrupts;
	int i;

	long_cycles = (u64)sm_clock.cycles_khz * LONG_US / USEC_PER_MSEC;
	most_pending_cycles = (u64)sm_clock.cycles_khz * MOST_PENDING_US / USEC_PER_MSEC;
	cycle_ns_q32 = div_u64((u64)NSEC_PER_MSEC << 32, sm_clock.cycles_khz);

	memset(state, 0, sizeof(*state));
	state->fast_below = long_cycles;
	state->room = most_pending_cycles;
	state->steal_ns = &kcpustat_cpu(cpu->id).cpustat[CPUTIME_STEAL];
	state->written_steal_ns = READ_ONCE(*state->steal_ns);
	for (i = 0; i < SM_NR_SOURCES; i++) {
		struct sm_source *source = &state->sources[i];

		source->bit = BIT(i);
		source->info = i < NR_SOFTIRQS ? SCHEDMON_INTERRUPT_SOFT : 0;
		if (i < FIRST_DEVICE)
			name_source(source, fixed_names[i] ?: "unnamed");
	}
	for (i = 0; i < ARRAY_SIZE(state->by_irq); i++)
		state->by_irq[i] = &state->sources[FIRST_DEVICE];
}

static int start_interrupts(void)
{
	unsigned int id;

	for_each_possible_cpu(id)
		sm_interrupts_reset(per_cpu_ptr(sm_cpus, id));
	return 0;
}

/* Each exit is attached before its entry, so no entry is seen without its exit. */
static struct sm_hook hooks[] = {
	SM_HOOK(irq_handler_exit, sm_probe_handler_exit),
	SM_HOOK(irq_handler_entry, sm_probe_handler_entry),
#ifndef CONFIG_PREEMPT_RT
	SM_HOOK(softirq_exit, sm_probe_softirq_exit),
	SM_HOOK(softirq_entry, sm_probe_softirq_entry),
#endif
#ifdef CONFIG_X86_LOCAL_APIC
	SM_HOOK(local_timer_exit, sm_probe_vector_exit),
	SM_HOOK(local_timer_entry, sm_probe_timer_entry),
	SM_HOOK(irq_work_exit, sm_probe_vector_exit),
	SM_HOOK(irq_work_entry, probe_work_entry),
#ifdef CONFIG_SMP
	SM_HOOK(reschedule_exit, sm_probe_vector_exit),
	SM_HOOK(reschedule_entry, probe_reschedule_entry),
	SM_HOOK(call_function_exit, sm_probe_vector_exit),
	SM_HOOK(call_function_entry, probe_call_entry),
	SM_HOOK(call_function_single_exit, sm_probe_vector_exit),
	SM_HOOK(call_function_single_entry, probe_call_entry),
#endif
#endif
	{}
};

const struct sm_probe_set sm_interrupt_probes = {
	.name = "interrupts",
	.feature = SCHEDMON_FEATURE_INTERRUPTS,
	.hooks = hooks,
	.start = start_interrupts,
};

/*
 * A module cannot ask whether the host reports steal, but one that does has taken some since boot.
 * Otherwise any that does come is recorded, and only a lack of it is not vouched for.
 */
static int start_steal(void)
{
	bool counted = sm_on_bare_metal();
	unsigned int id;

	for_each_possible_cpu(id)
		counted |= !!kcpustat_cpu(id).cpustat[CPUTIME_STEAL];
	wants_steal = true;
	return counted && per_cpu_ptr(sm_cpus, 0)->interrupts.steal_ns ? 0 : -ENODEV;
}

/* It has no probes, but rides on those of the interrupts, which must start first. */
const struct sm_probe_set sm_steal_probes = {
	.name = "steal",
	.feature = SCHEDMON_FEATURE_STEAL,
	.start = start_steal,
};
