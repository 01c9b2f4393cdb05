/* SPDX-License-Identifier: GPL-2.0-only */
/* Records in; events out. */
#ifndef NATIVE_DECODE_H
#define NATIVE_DECODE_H

#include "native/batch.h"
#include "trace/merge.h"
#include "trace/source.h"

/* What the module's records can say. Throttling also depends on the kernel. */
#define RECORDS_HAVE	(TRACE_HAS_YIELDS | TRACE_HAS_CGROUPS | TRACE_HAS_POLICY | \
			 TRACE_HAS_AFFINITY | TRACE_HAS_IO_WAIT | TRACE_HAS_COST | \
			 TRACE_HAS_KTHREADS | TRACE_HAS_EVERY_EVENT)

/*
 * @batch's counts and CPUs must agree with each other; its records may hold anything. One that is
 * not understood becomes an EVENT_OTHER.
 */
void decode_batch(const struct batch *batch, struct merge *merge);

/* The same, and gives tasks the numbers that they have in the pid namespace of that inode. */
void decode_batch_in(const struct batch *batch, u32 pid_namespace, struct merge *merge);

/* The events of a batch that has an order. All zeroes is none. */
struct decoded {
	ARRAY(struct event) events;
	struct arena details;
	ARRAY(struct event) by_run;
	ARRAY(struct { u32 next; u32 end; }) runs;
};

/* Replaces what @decoded held. Returns false if the order is not one of the batch's records. */
bool decode_in_order(const struct batch *batch, struct decoded *decoded);
void decoded_free(struct decoded *decoded);

/* The inode of the initial pid namespace, which is the same on every Linux. */
#define INITIAL_PID_NAMESPACE	0xeffffffcU

#endif
