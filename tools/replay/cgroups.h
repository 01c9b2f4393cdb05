/* SPDX-License-Identifier: GPL-2.0-only */
/* A plan's groups as cgroups of threads, all of them in one named schedmon-replay.PID. */
#ifndef REPLAY_CGROUPS_H
#define REPLAY_CGROUPS_H

#include "replay/plan.h"
#include "replay/scope.h"

/* All zeroes is none. */
struct cgroups {
	ARRAY(char *) paths;		/* by group */
	int lock_fd;			/* with any @paths: says that they are not left over */
	struct scope scope;		/* that they are in, under systemd */
	bool v1;			/* this machine has the CPU controller in version 1 */
};

/*
 * These four return 0 or an errno, and print nothing. A failure to create them leaves none, and is
 * ESRCH if systemd gave no scope.
 */
int cgroups_create(struct cgroups *cgroups, const struct plan *plan);
/* The whole of the calling process, which must come first; and then the calling thread. */
int cgroups_enter(const struct cgroups *cgroups);
int cgroups_move(const struct cgroups *cgroups, u32 group);
int cgroups_take_step(const struct cgroups *cgroups, const struct group_step *step);

/* Just after their creation: waits for the group's next period. Returns its start, or 0. */
u64 cgroups_await_refill(const struct cgroups *cgroups, u32 group, u64 period_ns);

/* A thread needs CPU time even to die. */
void cgroups_lift_quotas(const struct cgroups *cgroups);
void cgroups_remove(struct cgroups *cgroups);

#endif
