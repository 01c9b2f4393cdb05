/* SPDX-License-Identifier: GPL-2.0-only */
/* Simulated traces, of which half have losses, and half have nonsense among their events. */
#ifndef LIB_SPOILT_H
#define LIB_SPOILT_H

#include "lib/simulator.h"
#include "trace/arena.h"

struct script *make_trace(u64 seed, struct arena *arena);
void free_trace(struct script *s, struct arena *arena);

#endif
