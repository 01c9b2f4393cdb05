/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Among ordinary threads, it is chance whether one preempts its waker. But the recorded bursts
 * follow from that: one that waited then dealt with all that the waker had made meanwhile, and one
 * that did not had to be woken again for the rest. So a replay keeps the turns that they took.
 */
#ifndef REPLAY_TURNS_H
#define REPLAY_TURNS_H

#include "replay/plan.h"

/*
 * Takes steps in order, with @keeps_turn set at both ends of each link that stayed on one CPU.
 * Leaves it at the end whose thread went second, unless @changes may have decided otherwise.
 */
void infer_turns(struct plan *plan, const struct activities *activities,
		 const struct changes *changes);

#endif
