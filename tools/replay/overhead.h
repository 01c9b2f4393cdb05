/* SPDX-License-Identifier: GPL-2.0-only */
/* What the replayer's own operations cost on this machine. */
#ifndef REPLAY_OVERHEAD_H
#define REPLAY_OVERHEAD_H

#include "base/types.h"

/* CPU time, but for @late_ns. */
struct overhead {
	u64 spin_ns;			/* one turn of the loop that burns time */
	u64 run_ns;			/* the shortest burst: a turn, and reading the CPU clock */
	u64 sleep_ns;			/* to sleep, and to come back */
	u64 wake_ns;			/* to wake another thread */
	u64 spawn_ns;			/* to create a thread */
	u64 exit_ns;			/* to end one */
	u64 late_ns;			/* from a timer's expiry to its wakeup */
};

/* Takes some tens of milliseconds. Fails if it cannot create a thread. */
int overhead_measure(struct overhead *overhead);

#endif
