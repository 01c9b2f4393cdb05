/* SPDX-License-Identifier: GPL-2.0-only */
/* The throttles that are in force: a list for each CPU, and the memory for them. */
#ifndef SM_THROTTLES_H
#define SM_THROTTLES_H

#include <linux/cgroup.h>

#include "compat.h"
#include "cpu.h"

struct sm_throttle {
	struct sm_throttle *next;
	/* What shows its end: one or the other, by SM_THROTTLES_TASKS. */
	union {
		const struct sched_entity *entity;	/* is back on a queue */
		const struct list_head *held_tasks;	/* is empty */
	};
	struct cgroup_subsys_state *owner;	/* of that member; a reference keeps it alive */
	struct cgroup_subsys_state *limit;	/* whose quota it is: @owner, or one above it */
	u64 start;				/* in ticks */
	unsigned long stale_at;			/* in jiffies */
};

static __always_inline bool sm_throttle_ended(const struct sm_throttle *throttle)
{
	return SM_THROTTLES_TASKS ? list_empty(throttle->held_tasks) : throttle->entity->on_rq;
}

/* For probes, with interrupts off. */
bool sm_throttle_track(struct sm_cpu *cpu, struct sm_cpu *target, struct sm_throttle *found);
bool sm_throttle_untrack(struct sm_cpu *target, struct sm_throttle *throttle);
bool sm_throttle_release(struct sm_throttle *throttle);

/* For one worker at a time. */
bool sm_throttles_any_open(void);
int sm_throttles_upkeep(void);
void sm_throttles_free(void);

#endif
