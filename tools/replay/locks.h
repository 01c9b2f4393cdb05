/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threads that share a busy lock sleep wherever the scheduler happens to preempt its holder. Those
 * sleeps are the scheduler's doing and not the program's: kept in their recorded order, they hold
 * back threads that the real lock would have let pass. So such a lock is replayed as a lock.
 */
#ifndef REPLAY_LOCKS_H
#define REPLAY_LOCKS_H

#include "replay/activity.h"

/* A wakeup by which a lock went from the mark's current task to @sleeper. */
struct handoff {
	const struct mark *mark;
	const struct task *sleeper;
	u32 lock;
};

/* All zeroes is none. A task has at most one lock. */
struct locks {
	ARRAY(struct handoff) handoffs;
	struct map marks;		/* has the address of each hand-off's mark */
	u32 nr;
};

/* Looks among all the chosen tasks, so that removing one changes nothing for the rest. */
void locks_find(struct locks *locks, const struct activities *activities);
void locks_free(struct locks *locks);

#endif
