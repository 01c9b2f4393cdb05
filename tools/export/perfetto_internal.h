/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of the Perfetto export share. */
#ifndef EXPORT_PERFETTO_INTERNAL_H
#define EXPORT_PERFETTO_INTERNAL_H

#include "export/excerpt.h"
#include "export/perfetto.pb-c.h"
#include "output/escape.h"

#define SEQUENCE_ID	1

struct perfetto {
	struct excerpt excerpt;
	FILE *file;
	ARRAY(u8) packed;
	struct map throttle_tracks;	/* by cgroup and CPU: the track's uuid */
	struct map told_leaders;	/* a set of utids: Perfetto has their processes' parents */
	u64 end_ns;
	bool warned_of_cpus;
	struct bundle *bundles[MAX_CPUS];
};

static inline char *text_of(const char *bytes)
{
	return (char *)escape(ESCAPE_UTF8, bytes);
}

/* Traces that are joined end to end are one trace. */
static inline void write_packet(struct perfetto *perfetto, Pf__Packet *packet)
{
	Pf__Trace trace = PF__TRACE__INIT;

	packet->trusted_packet_sequence_id = SEQUENCE_ID;
	trace.n_packet = 1;
	trace.packet = &packet;
	array_reserve(&perfetto->packed, pf__trace__get_packed_size(&trace));
	fwrite(perfetto->packed.items, 1, pf__trace__pack(&trace, perfetto->packed.items),
	       perfetto->file);
}

/* Adds an event of some CPU to that CPU's bundle, which is written when it is full. */
void bundle_event(struct perfetto *perfetto, const struct excerpt_event *from);
/* At the end. It writes how much each CPU lost, too. */
void flush_bundles(struct perfetto *perfetto);
void free_bundles(struct perfetto *perfetto);

#endif
