/* SPDX-License-Identifier: GPL-2.0-only */
/* The wakeups of a running workload. Each has a link, which one thread awaits and one wakes. */
#ifndef REPLAY_LINKS_H
#define REPLAY_LINKS_H

#include "base/types.h"

/* Once for the process. Only @with_laps can a link be used again, in a loop's later laps. */
void links_init(u32 nr, bool with_laps);

/* Returns whether the thread that it has woken has yet to run. */
bool link_wake(u32 index, u32 lap);

/* In the first lap. Meanwhile it lends its priority to @waker_tid, unless that is 0. */
void link_await(u32 index, u32 waker_tid);
/* In a later one, to which the waker may not come before it stops. */
void link_await_again(u32 index, u32 lap, u64 stop_ns);

#endif
