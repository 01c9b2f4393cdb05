/* SPDX-License-Identifier: GPL-2.0-only */
/* A capture on its way to a trace file, or to a series of rotated pieces. */
#ifndef KERNEL_RECORDING_H
#define KERNEL_RECORDING_H

#include "io/outfile.h"
#include "kernel/capture.h"
#include "native/write.h"

struct recording_options {
	const char *path;
	u64 rotate_bytes;	/* 0: never */
	u64 keep;		/* finished pieces; 0: all */
};

struct recording_totals {
	u64 duration_ns;
	struct tally tally;
	u64 bytes;
	struct event_cost cost;
};

/* All zeroes can be freed. */
struct recording {
	const struct recording_options *options;
	struct capture capture;
	struct outfile out;
	struct native_writer writer;
	bool published;
	u64 written_ns;			/* when a chunk last went out */
	u64 opening_bytes;		/* of this piece: what it takes to name every task */
	struct recording_totals ended;	/* of the finished pieces */
	ARRAY(u64) pieces;		/* the numbers of those on disk, oldest first */
	u64 last_number;
};

/* The file has a temporary name, and is removed after a failure, until recording_publish(). */
int recording_start(struct recording *recording, struct device *device,
		    const struct recording_options *options);
int recording_publish(struct recording *recording);

/* Call as capture_drain(). A recorder that is killed then loses under a second. */
int recording_drain(struct recording *recording);
int recording_finish(struct recording *recording);
struct recording_totals recording_totals(const struct recording *recording);
void recording_free(struct recording *recording);

#endif
