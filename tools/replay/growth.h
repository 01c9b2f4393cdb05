/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Some threads would have done more if they had been served better: those that never sleep, and
 * those that sleep only for a time or for each other, as a client and its server do. Where such a
 * thread was still at work when the trace ended, it repeats its steps until that time.
 */
#ifndef REPLAY_GROWTH_H
#define REPLAY_GROWTH_H

#include "replay/plan.h"

/* Takes threads whose steps are final. Sets their loops, and the steps in those. */
void infer_growth(struct plan *plan, const struct activities *activities,
		  const struct changes *changes, struct caveats *caveats);

#endif
