// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched.h>
#include <stdio.h>

#include "model/state.h"

const struct state_info state_info[NR_STATES] = {
	[STATE_RUNNABLE]	= { "R",	"preempted",		SWITCH_PREEMPTED },
	[STATE_PREEMPTED]	= { "R+",	"preempted",		SWITCH_PREEMPTED },
	[STATE_YIELDED]		= { "R",	"yielded",		SWITCH_YIELDED },
	[STATE_THROTTLED]	= { "R",	"throttled",		SWITCH_THROTTLED },
	[STATE_SLEEPING]	= { "S",	"slept",		SWITCH_SLEPT },
	[STATE_BLOCKED]		= { "D",	"blocked",		SWITCH_BLOCKED },
	[STATE_IO_WAIT]		= { "D",	"blocked on I/O",	SWITCH_BLOCKED },
	[STATE_IDLE]		= { "I",	"slept",		SWITCH_SLEPT },
	[STATE_STOPPED]		= { "T",	"stopped",		SWITCH_OTHER },
	[STATE_TRACED]		= { "t",	"stopped by a tracer",	SWITCH_OTHER },
	[STATE_PARKED]		= { "P",	"parked",		SWITCH_OTHER },
	[STATE_DEAD]		= { "X",	"exited",		SWITCH_OTHER },
	[STATE_UNKNOWN]		= { "?",	"unknown",		SWITCH_OTHER },
};

const char *context_name(enum wake_context context)
{
	static const char *const names[] = {
		[CONTEXT_TASK] = "task",
		[CONTEXT_SOFTIRQ] = "softirq",
		[CONTEXT_HARDIRQ] = "hardirq",
	};

	return context < ARRAY_SIZE(names) ? names[context] : NULL;
}

const char *policy_name(u8 policy)
{
	/* By the kernel's numbers, of which 4 was never used. */
	static const char *const names[] = {
		"normal", "fifo", "rr", "batch", NULL, "idle", "deadline", "ext"
	};

	return policy < ARRAY_SIZE(names) ? names[policy] : NULL;
}

const char *format_priority(char text[PRIORITY_TEXT_SIZE], u8 policy, s16 prio)
{
	bool realtime = policy == SCHED_FIFO || policy == SCHED_RR;
	const char *name = policy_name(policy);

	if (prio == PRIO_UNKNOWN)
		return NULL;
	if (prio < 0)
		return policy_name(SCHED_DEADLINE);
	if (prio >= PRIO_FIRST_NORMAL && policy == SCHED_IDLE)
		return name;
	if (prio < PRIO_FIRST_NORMAL)
		snprintf(text, PRIORITY_TEXT_SIZE, "%s %d", realtime ? name : "rt",
			 PRIO_FIRST_NORMAL - 1 - prio);
	else
		snprintf(text, PRIORITY_TEXT_SIZE, "%s %d",
			 name && policy != SCHED_NORMAL && !realtime ? name : "nice",
			 prio - PRIO_NICE_0);
	return text;
}
