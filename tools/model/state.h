/* SPDX-License-Identifier: GPL-2.0-only */
/* What the ways of leaving a CPU mean and are called: one table for every view. */
#ifndef MODEL_STATE_H
#define MODEL_STATE_H

#include "trace/event.h"

/* Every switch-out has exactly one. The first three leave the task runnable. */
enum switch_kind {
	SWITCH_PREEMPTED,
	SWITCH_YIELDED,
	SWITCH_THROTTLED,
	SWITCH_SLEPT,
	SWITCH_BLOCKED,
	SWITCH_OTHER,
	NR_SWITCH_KINDS
};

struct state_info {
	const char *letters;		/* as in Perfetto and ftrace: "R+", "S"; "?" if unknown */
	const char *word;		/* "preempted", "slept" */
	enum switch_kind kind;
};

extern const struct state_info state_info[NR_STATES];

static inline bool is_realtime(s16 prio)
{
	return prio != PRIO_UNKNOWN && prio < PRIO_FIRST_NORMAL;
}

/* "task", "softirq", "hardirq"; NULL for CONTEXT_UNKNOWN. */
const char *context_name(enum wake_context context);

/* "normal", "fifo"...; NULL for POLICY_UNKNOWN, or one that is newer than this program. */
const char *policy_name(u8 policy);

/*
 * As a user would set it: "nice 5", "fifo 50", "idle", or "rt 50" without a policy. The text lasts
 * to the end of the block, and is NULL for PRIO_UNKNOWN.
 */
#define PRIORITY_TEXT_SIZE	24
#define priority_text(policy, prio) format_priority((char [PRIORITY_TEXT_SIZE]) {}, policy, prio)

const char *format_priority(char text[PRIORITY_TEXT_SIZE], u8 policy, s16 prio);

#endif
