/* SPDX-License-Identifier: GPL-2.0-only */
/* The events of one of Perfetto's bundles, as tracepoints. */
#ifndef IMPORT_PERFETTO_BUNDLE_H
#define IMPORT_PERFETTO_BUNDLE_H

#include "base/map.h"
#include "import/perfetto/packet.pb-c.h"
#include "import/tracepoint.h"

static inline u64 symbol_key(u32 sequence_id, u32 iid)
{
	return (u64)sequence_id << 32 | iid;
}

/* Starts as all zeroes, but for the first three. */
struct bundle_reader {
	const Pfin__Bundle *bundle;
	const struct map *symbols;	/* the names of kernel functions, by symbol_key() */
	u32 sequence_id;
	size_t nr_switches, nr_wakings, nr_events;	/* that have been read */
	u64 switch_ns, waking_ns;
};

/*
 * Gives the compact switches, the compact wakeups and then the rest, which is the order in which
 * Perfetto takes equal times. Returns 1, 0 at the end, or -1, with nothing reported, for an event
 * that no kernel can have made.
 */
int bundle_next(struct bundle_reader *reader, struct tracepoint *point);

#endif
