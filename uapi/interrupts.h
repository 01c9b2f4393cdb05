/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The records of time that was taken from a task: by interrupts, the host, a late timer, a lack of
 * memory, or its deadline budget. The rules of records.h hold. Each record carries its own names,
 * so any part of a ring can be read alone.
 */
#ifndef _UAPI_SCHEDMON_INTERRUPTS_H
#define _UAPI_SCHEDMON_INTERRUPTS_H

#include "records.h"

/**
 * enum schedmon_interrupt_record_type - more values for a record's @type
 * @SCHEDMON_REC_INTERRUPT: struct schedmon_interrupt
 * @SCHEDMON_REC_STEAL: struct schedmon_steal
 * @SCHEDMON_REC_LATE_TIMER: struct schedmon_late_timer
 * @SCHEDMON_REC_RECLAIM: one slot. @tid begins to reclaim or compact memory
 * @SCHEDMON_REC_RECLAIMED: one slot. @tid ends that
 * @SCHEDMON_REC_BUDGET: struct schedmon_budget
 */
enum schedmon_interrupt_record_type {
	SCHEDMON_REC_INTERRUPT = SCHEDMON_REC_INTERRUPTS,
	SCHEDMON_REC_STEAL,
	SCHEDMON_REC_LATE_TIMER,
	SCHEDMON_REC_RECLAIM,
	SCHEDMON_REC_RECLAIMED,
	SCHEDMON_REC_BUDGET,
};

/* @info of an interrupt record. */
#define SCHEDMON_INTERRUPT_SOFT		(1U << 0)	/* a softirq; otherwise a hardirq */
#define SCHEDMON_INTERRUPT_SCATTERED	(1U << 1)

#define SCHEDMON_INTERRUPT_NAME_SIZE	28

/**
 * struct schedmon_interrupt - time that an interrupt took from @head.running
 * @head: @info has SCHEDMON_INTERRUPT_*
 * @ns: how long. It ended at the record's time, unless it is scattered: then this is the sum of
 *	short ones, at unknown times since the CPU's last switch or earlier interrupt records
 * @name: any bytes; ends in a NUL, and is cut at SCHEDMON_INTERRUPT_NAME_SIZE
 *
 * Those of one CPU never overlap: an interrupt comes in pieces, around those that interrupt it. All
 * come before the switch that ends their slice. A softirq that runs in ksoftirqd, or under
 * PREEMPT_RT, is its task's own time and has no record.
 */
struct schedmon_interrupt {
	struct schedmon_record head;
	__u32 ns;
	char name[];
};

/**
 * struct schedmon_steal - the kernel's count of the time that the host took has grown
 * @head: see records.h
 * @ns: by how much. The count advances at the tick, so it may be late by one
 * @ago_ns: the time was taken at least this long before the record
 */
struct schedmon_steal {
	struct schedmon_record head;
	__u64 ns;
	__u64 ago_ns;
};

#define SCHEDMON_FUNCTION_SIZE		88

/**
 * struct schedmon_late_timer - follows the wakeup of @head.tid by a timer that was late
 * @head: see records.h
 * @late_ns: since the end of the timer's slack
 * @function: the kernel function or the interrupt that had interrupts off, or empty if that is not
 *	known. Ends in a NUL, and is cut at SCHEDMON_FUNCTION_SIZE
 */
struct schedmon_late_timer {
	struct schedmon_record head;
	__u64 late_ns;
	char function[];
};

/**
 * struct schedmon_budget - follows the switch-out or wakeup of a deadline task with no runtime left
 * @head: see records.h
 * @left_ns: until it gets more, or 0 if that is not known
 * @reserved: zero
 */
struct schedmon_budget {
	struct schedmon_record head;
	__u64 left_ns;
	__u64 reserved;
};

#endif
