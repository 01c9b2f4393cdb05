/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turns the module's records of sleeps into events that stand alone. A record has only numbers,
 * which mean nothing away from this machine and this load of the module.
 */
#ifndef KERNEL_SLEEPS_H
#define KERNEL_SLEEPS_H

#include "base/map.h"
#include "kernel/client.h"

struct device;

/* Start with all zeroes but @device. */
struct sleeps {
	struct device *device;
	struct map stacks;		/* by id: those that the trace has defined */
	struct map device_names;
	u64 named_ns;			/* when that was last emptied */
	bool failed;			/* the module did not answer, which has been reported */

	/* The sleeps that were going on at @looked, until they are added to a batch. */
	ARRAY(struct schedmon_sleep) open;
	struct schedmon_clock looked;
};

/* Adds the event, after the definition of its stack if no earlier event has had that. */
void sleeps_add(struct sleeps *sleeps, struct batch *batch, u32 cpu, u64 time_ns,
		const struct schedmon_sleep *record);

/*
 * Asks for the long sleeps that are going on, but for those that the last call found. Call it
 * before the rings are read up to the present: a sleep that ends in between is then in both.
 */
int sleeps_look(struct sleeps *sleeps);
/* Adds those, if they were found by @until_ns. */
void sleeps_add_open(struct sleeps *sleeps, struct batch *batch, u64 until_ns);

/* What has been added may be missing from the trace, so each stack must be defined again. */
void sleeps_forget_stacks(struct sleeps *sleeps);
/* Leaves it ready for another trace. */
void sleeps_free(struct sleeps *sleeps);

#endif
