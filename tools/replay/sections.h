/* SPDX-License-Identifier: GPL-2.0-only */
/* A trace shows a lock only where it was contended. This infers the rest of a thread's uses. */
#ifndef REPLAY_SECTIONS_H
#define REPLAY_SECTIONS_H

#include "replay/plan.h"

/*
 * Takes a thread that has a STEP_LOCK wherever it slept for its lock, and a STEP_UNLOCK wherever it
 * woke another. Leaves them in pairs, with no sleep inside one, and mostly @min_cycle_ns apart.
 */
void infer_sections(struct plan_thread *thread, const struct activity *activity, u64 min_cycle_ns);

#endif
