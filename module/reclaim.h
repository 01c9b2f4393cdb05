/* SPDX-License-Identifier: GPL-2.0-only */
/* The time in which a task frees or compacts memory, to get some for itself. */
#ifndef SM_RECLAIM_H
#define SM_RECLAIM_H

#include "tracepoints.h"

extern const struct sm_probe_set sm_reclaim_probes;

#endif
