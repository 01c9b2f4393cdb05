/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Follows the module's rings from now on, and makes batches of them. It is a series of pieces,
 * each a whole trace: it starts with the state of the machine, and where the last piece ended.
 */
#ifndef KERNEL_CAPTURE_H
#define KERNEL_CAPTURE_H

#include "kernel/device.h"
#include "kernel/drain.h"
#include "kernel/sleeps.h"

/* Call capture_drain() at least this often, and whenever the device is readable. */
#define CAPTURE_INTERVAL_MS	250

struct capture {
	struct device *device;
	struct drain drain;
	struct sleeps sleeps;
	u64 now_ns;		/* as of the last drain */
	u64 start_ns;		/* of this piece, as are the rest */
	u64 noted_ns;			/* the latest record of no CPU */
	u64 sampled_ns;
	u64 lost_before;
	u64 start_probe_ns, start_reader_ns;
	struct cpu_stats start_stats;
	ARRAY(struct probe_cost) probe_costs;
};

/* Fails if recording is disabled. Either way, end with capture_free(). */
int capture_start(struct capture *capture, struct device *device,
		  int (*sink)(const struct batch *batch, void *context), void *context);
int capture_begin_piece(struct capture *capture);
/* Full batches go to the sink. drain_flush() sends the rest. */
int capture_drain(struct capture *capture);
/* The same, but interrupts every CPU so as to reach the present, and explains open sleeps. */
int capture_catch_up(struct capture *capture);
/* Sends all that has happened, and puts the piece's costs in the device's info. */
int capture_end_piece(struct capture *capture);
/*
 * Records of no CPU must be in order of time, like a CPU's. This adds those that are due before one
 * of @time_ns, and returns the time to give it.
 */
u64 capture_place_note(struct capture *capture, u64 time_ns);

void capture_free(struct capture *capture);

#endif
