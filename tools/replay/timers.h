/* SPDX-License-Identifier: GPL-2.0-only */
/* A trace shows when a timer fired, but not what was asked of it. This infers that. */
#ifndef REPLAY_TIMERS_H
#define REPLAY_TIMERS_H

#include "replay/plan.h"

/*
 * Takes a thread whose timer steps are all STEP_SLEEP_UNTIL. Makes them STEP_SLEEP_FOR if it is
 * their lengths that repeat. If it is their period, restores those the task was too late for.
 */
void infer_timers(struct plan_thread *thread);

#endif
