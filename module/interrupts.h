/* SPDX-License-Identifier: GPL-2.0-only */
/* The time that hardirqs, softirqs and the host take from tasks. */
#ifndef SM_INTERRUPTS_H
#define SM_INTERRUPTS_H

#include "cpu.h"
#include "tracepoints.h"

extern const struct sm_probe_set sm_interrupt_probes, sm_steal_probes;

/* Interrupts are off, and no record of the switch at @now has been written. */
void sm_interrupts_flush(struct sm_cpu *cpu, u64 now);

/* The name of the hardirq that took most of the last @ns on this CPU, or NULL. */
const char *sm_interrupt_during(const struct sm_cpu *cpu, u64 ns);

/* For the calibration. */
void sm_interrupts_reset(struct sm_cpu *cpu);
void sm_probe_timer_entry(void *data, int vector);
void sm_probe_softirq_entry(void *data, unsigned int number);
void sm_probe_softirq_exit(void *data, unsigned int number);
void sm_probe_vector_exit(void *data, int vector);
void sm_probe_handler_entry(void *data, int irq, struct irqaction *action);
void sm_probe_handler_exit(void *data, int irq, struct irqaction *action, int result);

/* Whether a switch must call sm_interrupts_flush(). */
static __always_inline bool sm_interrupts_pending(const struct sm_cpu *cpu)
{
	return unlikely(cpu->interrupts.unwritten);
}

#endif
