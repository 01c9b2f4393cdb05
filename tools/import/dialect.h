/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the state in a sched_switch means. Kernels have numbered states in several ways, and a trace
 * seldom names its kernel, so the numbering is deduced from the switches themselves.
 */
#ifndef IMPORT_DIALECT_H
#define IMPORT_DIALECT_H

#include "import/tracepoint.h"

/* All zeroes knows nothing. */
struct dialect {
	bool old, modern;	/* a number that only kernels before 4.14, or since, can give */
	bool index, not_index;	/* a value that only a state's index can be, or that it cannot */
	bool idle_slept;
	bool runnable_seen;
	u64 old_preempt_bit;
};

/* Sets the state of @point from letters such as "R+" or "D|K". Returns false if they are none. */
bool dialect_parse_state(struct tracepoint *point, const char *letters, size_t size, bool plugin);

/* @release is as uname -r gives it. */
void dialect_learn_release(struct dialect *dialect, const char *release);
/* Both take a switch. The more that have been learnt from, the surer is the answer. */
void dialect_learn(struct dialect *dialect, const struct tracepoint *point);
enum task_state dialect_state(const struct dialect *dialect, const struct tracepoint *point);

/* Some kernels from 4.14 to 4.19 report each state as the next one, even the idle task's. */
static inline bool dialect_is_shifted(const struct dialect *dialect)
{
	return dialect->idle_slept && !dialect->runnable_seen && !dialect->old;
}

#endif
