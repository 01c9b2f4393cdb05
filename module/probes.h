/* SPDX-License-Identifier: GPL-2.0-only */
/* All the sets of probes, of which any but the scheduler's can be absent. The caller serialises. */
#ifndef SM_PROBES_H
#define SM_PROBES_H

#include <linux/types.h>

/* Leaves out the set of that name from now on. Fails if there is none, or if it is needed. */
int sm_probes_skip(const char *name);
int sm_probes_attach(void);
/* Returns once no probe is running. */
void sm_probes_detach(void);
/* The SCHEDMON_FEATURE_* of the sets that are attached, or were before the last detach. */
u64 sm_probes_features(void);

#endif
