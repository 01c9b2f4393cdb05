/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a set of rings together, into batches that a merge can take with little memory. */
#ifndef KERNEL_DRAIN_H
#define KERNEL_DRAIN_H

#include "kernel/ring.h"

struct drain {
	struct clockmap clocks;
	struct batch batch;
	struct sleeps *sleeps;		/* may be NULL, as in struct ring */
	/* Takes a batch, which is then cleared. NULL throws the records away. */
	int (*sink)(const struct batch *batch, void *context);
	void *context;
};

/*
 * Reads up to the moment @cut, which must be on the clock map. Nothing before @visible_ns is still
 * to be published. The work is bounded, however fast the rings fill.
 */
int drain_rings(struct drain *drain, struct ring *rings, size_t nr_rings,
		const struct schedmon_clock *cut, u64 visible_ns);

/* Passes the batch on: now, or only if it is large. */
int drain_flush(struct drain *drain);
int drain_flush_if_full(struct drain *drain);
void drain_free(struct drain *drain);

#endif
