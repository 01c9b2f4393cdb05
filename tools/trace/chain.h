/* SPDX-License-Identifier: GPL-2.0-only */
/* The pieces of one recording, one after another, as one source. */
#ifndef TRACE_CHAIN_H
#define TRACE_CHAIN_H

#include "trace/source.h"

struct piece_supply {
	/* After @last has ended: returns 1 and the @next piece, 0 if there is none, or -1. */
	int (*next)(struct piece_supply *supply, struct source *last, struct source **next);
	void (*release)(struct piece_supply *supply);
	size_t nr_files;		/* 0 if all the pieces are in one */
};

/* Takes over both. A piece that is missing is a gap, and one that does not belong is an error. */
struct source *chain_open(struct source *first, struct piece_supply *supply);

/* Returns 0, or -1 after reporting that the two cannot be pieces of one recording. */
int check_same_recording(const struct trace_info *first, const struct trace_info *other);

#endif
