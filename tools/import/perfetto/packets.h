/* SPDX-License-Identifier: GPL-2.0-only */
/* The packets of a Perfetto trace in the file's order, with those of compressed ones in place. */
#ifndef IMPORT_PERFETTO_PACKETS_H
#define IMPORT_PERFETTO_PACKETS_H

#include "import/perfetto/packet.pb-c.h"
#include "io/input.h"
#include "trace/arena.h"

struct decoded {
	struct arena arena;
	size_t size;
};

/* Starts as all zeroes, but for @input. */
struct packets {
	struct input *input;
	u64 offset;		/* in it, of the last packet or the one that held that */
	bool cut_short;

	/* The rest is private. */
	struct input *inner;	/* the packets of a compressed one */
	u64 inflated;
	struct decoded outer_memory, inner_memory;
};

/* Returns 1, 0 at the end, or -1 after reporting. @packet lasts until the next call. */
int packets_next(struct packets *packets, const Pfin__Packet **packet);
/* Reports that the last packet is damaged, and how. Returns -1. */
int packets_damaged(const struct packets *packets, const char *how);
/* Closes the input too. */
void packets_free(struct packets *packets);

#endif
