/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A tracepoint in a third of its size, for the sorter's file. Most of one describes two tasks, in
 * the same words as many others do, so each description is kept once, in memory.
 */
#ifndef IMPORT_PACKED_H
#define IMPORT_PACKED_H

#include "base/array.h"
#include "import/tracepoint.h"

#define PACKED_ORDER_BITS	17

struct packed_point {
	u64 time_ns;
	u64 value;
	u32 subject, other;		/* indexes of descriptions */
	u16 cpu, target_cpu;
	u32 order : PACKED_ORDER_BITS;	/* for the sorter's own use */
	u32 type : 5;
	u32 context : 2;
	u32 flags : 8;
};

/* All zeroes is an empty one. */
struct packer {
	ARRAY(struct description) descriptions;
	u32 *slots;			/* a hash table of their indexes, each plus one */
	size_t nr_slots;
};

void pack_point(struct packer *packer, const struct tracepoint *point, struct packed_point *packed);
void unpack_point(const struct packer *packer, const struct packed_point *packed,
		  struct tracepoint *point);
void packer_free(struct packer *packer);

#endif
