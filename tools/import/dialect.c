// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "import/dialect.h"

/* Since Linux 4.14, a state is one of these, or 0. The first four have always been the same. */
enum {
	BIT_SLEEPING	= 0x1,
	BIT_BLOCKED	= 0x2,
	BIT_STOPPED	= 0x4,
	BIT_TRACED	= 0x8,
	BIT_DEAD	= 0x10,
	BIT_ZOMBIE	= 0x20,
	BIT_PARKED	= 0x40,
	BIT_IDLE	= 0x80,
	BIT_PREEMPTED	= 0x100,
};

/* Early 4.14 kernels store which of those bits it is, from 1, and print that as if it were bits. */
#define LAST_INDEX	8

/* Before, it was a set of these. The bit after a kernel's last one meant a preemption. */
enum {
	OLD_DEAD	= 0x40,
	OLD_PARKED	= 0x200,
	OLD_NO_LOAD	= 0x400,
	OLD_LAST	= 0x1000,
};

bool dialect_parse_state(struct tracepoint *point, const char *letters, size_t size, bool plugin)
{
	static const char in_order[] = "SDTtXZPI+";
	u64 bits = 0;

	for (size_t i = 0; i < size; i++) {
		char letter = letters[i];
		const char *known;

		/* The plugin has its own letters for the kernel's bits, which vary by version. */
		if (plugin)
			letter = letter == 'x' ? 'P' : letter == 'W' ? 'I' :
				 letter == 'X' ? 'Z' : letter;
		known = memchr(in_order, letter, strlen(in_order));
		if (known)
			bits |= BIT(known - in_order);
		else if (letter == 'x')
			bits |= BIT_DEAD;
		else if (letter == 'N')
			bits = (bits & ~BIT_BLOCKED) | BIT_IDLE;
		else if (letter == 'W' && size == 1)
			bits = BIT_SLEEPING;	/* it was being woken as it went to sleep */
		else if (!letter || !strchr("R|KWnm", letter))
			return false;
	}
	point->value = bits & BIT_PREEMPTED ?: bits;
	if (plugin)
		point->flags |= TRACEPOINT_RAW_STATE | TRACEPOINT_SHORT_STATE;
	return size;
}

static bool starts_with(const char *name, const char *start)
{
	return !strncmp(name, start, strlen(start));
}

void dialect_learn_release(struct dialect *dialect, const char *release)
{
	if (*release < '1' || *release > '9')
		return;
	dialect->modern = strverscmp(release, "4.14") >= 0;
	dialect->old = !dialect->modern;
}

void dialect_learn(struct dialect *dialect, const struct tracepoint *point)
{
	bool idle = point->other_tid == TID_IDLE;
	u64 bits = point->value;
	bool single = !(bits & (bits - 1));

	dialect->idle_slept |= idle && bits == BIT_SLEEPING;
	dialect->runnable_seen |= !bits && (idle || !(point->flags & TRACEPOINT_SHORT_STATE));
	/* No task is in two of the first three states at once, and no tracer stops a kworker. */
	dialect->index |= bits < LAST_INDEX ? !single :
			  bits == LAST_INDEX && (starts_with(point->other_name.text, "kworker/") ||
						 starts_with(point->other_name.text, "rcu_"));
	dialect->not_index |= bits > LAST_INDEX && bits < BIT_PREEMPTED;
	if (!(point->flags & TRACEPOINT_RAW_STATE))
		return;
	dialect->old |= !single || bits > BIT_PREEMPTED;
	dialect->modern |= bits == BIT_DEAD || bits == BIT_ZOMBIE || bits == BIT_IDLE;
	if (single && bits > OLD_PARKED && bits <= OLD_LAST)
		dialect->old_preempt_bit = max(dialect->old_preempt_bit, bits);
}

/* The threads that park are those of one CPU, such as migration/3. */
static bool may_park(const char *name)
{
	return strchr(name, '/') && !starts_with(name, "kworker/");
}

static bool may_idle(const char *name)
{
	return starts_with(name, "kworker/") || starts_with(name, "rcu");
}

static enum task_state modern_state(u64 bits)
{
	static const u8 states[] = {
		STATE_SLEEPING, STATE_BLOCKED, STATE_STOPPED, STATE_TRACED, STATE_DEAD, STATE_DEAD,
		STATE_PARKED, STATE_IDLE, STATE_PREEMPTED,
	};
	size_t lowest = bits ? __builtin_ctzll(bits) : 0;

	if (!bits)
		return STATE_RUNNABLE;
	return lowest < ARRAY_SIZE(states) ? states[lowest] : STATE_UNKNOWN;
}

static enum task_state old_state(const struct dialect *dialect, u64 bits, const char *name)
{
	if (bits & dialect->old_preempt_bit)
		return STATE_PREEMPTED;
	/* Before Linux 3.9 nothing parked, and this was the preemption's bit. */
	if (bits & OLD_PARKED)
		return dialect->old_preempt_bit || may_park(name) ? STATE_PARKED : STATE_PREEMPTED;
	if (bits & OLD_DEAD)
		return STATE_DEAD;
	if (bits == (OLD_NO_LOAD | BIT_BLOCKED))
		return STATE_IDLE;
	/* Today's bit for a preemption then marked a task that was being woken. */
	return bits == BIT_PREEMPTED ? STATE_SLEEPING : modern_state(bits);
}

enum task_state dialect_state(const struct dialect *dialect, const struct tracepoint *point)
{
	const char *name = point->other_name.text;
	u64 bits = point->value;

	if (unlikely(dialect_is_shifted(dialect))) {
		/* The shift moved I onto R+, and only the name can tell them apart. */
		if (!bits || bits == BIT_PREEMPTED)
			return may_idle(name) ? STATE_IDLE : STATE_PREEMPTED;
		return modern_state(bits >> 1);
	}
	if (unlikely(dialect->index) && !dialect->not_index && bits)
		return bits > LAST_INDEX ? STATE_PREEMPTED : modern_state(BIT(bits - 1));
	if (!(point->flags & TRACEPOINT_RAW_STATE) || dialect->modern)
		return modern_state(bits);
	if (dialect->old || (bits == OLD_DEAD && !may_park(name)))
		return old_state(dialect, bits, name);
	return modern_state(bits);
}
