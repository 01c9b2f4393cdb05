/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A thread that is late for a queue finds several items in it, and only the first left a wakeup.
 * Left so, a replay in which it came early would work on items that had not been made yet.
 */
#ifndef REPLAY_BATCHES_H
#define REPLAY_BATCHES_H

#include "replay/plan.h"

/*
 * Adds a link for each of the other items. Takes threads whose steps are in order, and appends to
 * them. No such link would have put a thread to sleep in the trace. Returns whether it added any.
 */
bool infer_batches(struct plan *plan, const struct activities *activities);

#endif
