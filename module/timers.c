// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each of a CPU's hrtimer bases says which timer's function it is running. A wakeup looks there, so
 * the timers that wake nobody, the tick above all, need no probe and cost nothing.
 */
#include <linux/ctype.h>
#include <linux/kallsyms.h>
#include <linux/sched/rt.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>
#include <asm/irq_regs.h>

#include "clock.h"
#include "compat.h"
#include "describe.h"
#include "emit.h"
#include "interrupts.h"
#include "timers.h"
#include "trigger.h"

/* Less than this is not recorded. The second is the default slack, which such a task accepts. */
#define LATE_REALTIME_NS	(2 * NSEC_PER_USEC)
#define LATE_NS			(50 * NSEC_PER_USEC)
/* Less than this may be the hardware's own delay, for which no function is to blame. */
#define BLAME_NS		(50 * NSEC_PER_USEC)
#define MAX_FRAMES		32

/* An interrupt that was held off comes just after the instruction that lets it in. */
static unsigned long interrupted_address(void)
{
	struct pt_regs *regs = get_irq_regs();
	unsigned long frames[MAX_FRAMES], address;
	unsigned int i, nr;

	if (!regs || user_mode(regs) || (is_idle_task(current) && !in_serving_softirq()))
		return 0;
	address = instruction_pointer(regs);
	if (!in_lock_functions(address))
		return address;

	/* It is spin_unlock_irqrestore() or the like, and its caller held the lock. */
	nr = stack_trace_save(frames, MAX_FRAMES, 0);
	for (i = 0; i + 1 < nr; i++)
		if (frames[i] == address)
			return frames[i + 1] - 1;
	return address;
}

static noinline void find_culprit(struct sm_cpu *cpu, u64 late_ns, char *name)
{
	const char *interrupt = sm_interrupt_during(cpu, late_ns);
	char symbol[KSYM_SYMBOL_LEN] = "";
	unsigned long address;

	if (interrupt) {
		strscpy(name, interrupt, SCHEDMON_FUNCTION_SIZE);
		return;
	}
	address = interrupted_address();
	if (address)
		sprint_symbol_no_offset(symbol, address);
	/* For want of a name it gives the address, which must not leave the kernel. */
	if (!isdigit(symbol[0]))
		strscpy(name, symbol, SCHEDMON_FUNCTION_SIZE);
}

static noinline void emit_late(struct sm_cpu *cpu, u64 now, struct task_struct *task, u64 late_ns)
{
	char function[SCHEDMON_FUNCTION_SIZE];
	struct schedmon_late_timer *record;
	u32 length = 0, size;

	if (late_ns >= BLAME_NS && in_hardirq() && !sm_emit_paused(cpu, now)) {
		function[0] = '\0';
		find_culprit(cpu, late_ns, function);
		length = strlen(function);
	}
	size = round_up(sizeof(*record) + length + 1, SCHEDMON_SLOT_SIZE);
	record = sm_emit_begin(cpu, now, size);
	if (!record)
		return;
	sm_describe_head(&record->head, SCHEDMON_REC_LATE_TIMER, size, 0, task->pid);
	record->late_ns = late_ns;
	memcpy(record->function, function, length);
	sm_emit_end(cpu, &record->head);
	sm_trigger_check(cpu, task, SCHEDMON_STALL_LATE_TIMER, sm_ns_to_ticks(late_ns));
}

/* The tick wakes kernel threads that never asked for it. A sleeper's own timer is on its stack. */
static bool waited_for(const struct task_struct *task, const struct hrtimer *timer)
{
	return !(task->flags & PF_KTHREAD) ||
	       (unsigned long)timer - (unsigned long)task_stack_page(task) < THREAD_SIZE;
}

void sm_timer_check(struct sm_cpu *cpu, u64 now, struct task_struct *task, u64 since)
{
	const struct hrtimer_clock_base *base = cpu->timer_bases;
	const struct hrtimer *timer;
	int left = HRTIMER_BASE_MONOTONIC_SOFT;
	s64 late_ns, least_ns;

	if (!base)
		return;
	if (!in_hardirq())
		base += HRTIMER_BASE_MONOTONIC_SOFT;
	for (; !(timer = base->running); base++)
		if (!--left)
			return;
	if (READ_ONCE(task->on_cpu) || !waited_for(task, timer))
		return;
	late_ns = ktime_get() + base->offset - hrtimer_get_expires(timer);
	least_ns = task->prio < MAX_RT_PRIO ? LATE_REALTIME_NS : LATE_NS;
	if (likely(late_ns < least_ns))
		return;
	/* A task can set a timer for a time that has passed. */
	if (since & SM_SINCE_ASLEEP)
		late_ns = min_t(u64, late_ns, sm_ticks_to_ns(max(now, since) - since));
	if (late_ns >= least_ns)
		emit_late(cpu, now, task, late_ns);
}

static enum hrtimer_restart never_runs(struct hrtimer *timer)
{
	return HRTIMER_NORESTART;
}

/* The bases are not exported, but a new timer points at those of the CPU that it was made on. */
static int start_timers(void)
{
	struct hrtimer_cpu_base __percpu *bases;
	static struct hrtimer timer;
	unsigned int id = get_cpu();

	hrtimer_setup(&timer, never_runs, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_HARD);
	bases = (void __percpu *)((unsigned long)timer.base->cpu_base - per_cpu_offset(id));
	put_cpu();
	for_each_possible_cpu(id)
		per_cpu_ptr(sm_cpus, id)->timer_bases = per_cpu_ptr(bases, id)->clock_base;
	return 0;
}

const struct sm_probe_set sm_timer_probes = {
	.name = "timers",
	.feature = SCHEDMON_FEATURE_TIMERS,
	.start = start_timers,
};
