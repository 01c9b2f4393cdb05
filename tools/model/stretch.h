/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A stretch is the events between two checkpoints. A reader that wants a part of the trace can skip
 * a stretch in which observers would be told of nothing that overlaps the part.
 *
 * On a real machine, every stretch ends some sleep that began long before. So long sleeps are kept
 * apart, and can be reported without reading the events that ended them.
 */
#ifndef MODEL_STRETCH_H
#define MODEL_STRETCH_H

#include "model/checkpoint.h"

struct stretch {
	u64 from_ns, to_ns;		/* what it bears on, but for its long sleeps; inclusive */
	u64 sleeps_from_ns;		/* the start of the earliest of those, or U64_MAX */
};

/* Watches a model that is fed a whole trace. */
struct stretches {
	struct observer observer;
	ARRAY(struct stretch) list;	/* the last is open, and earlier ones may still grow */

	struct aliases aliases;
	struct map known_aliases;
	ARRAY(struct long_sleep) sleeps;
	ARRAY(u64) history_ends;	/* by CPU, at the last checkpoint */
	u64 start_ns, long_before_ns;	/* of the open stretch, and of the one before it */
	u64 sampled_ns;			/* the last sample of the cost, and its stretch */
	size_t sampled_in;
};

void stretches_attach(struct stretches *stretches, struct model *model);
/* Ends the open stretch. Appends its long sleeps to @sleeps, and a checkpoint to @state. */
void stretches_cut(struct stretches *stretches, struct bytes *sleeps, struct bytes *state);
void stretches_free(struct stretches *stretches);

/* Once a checkpoint from after them has been restored. Returns false if the bytes are wrong. */
bool report_long_sleeps(struct model *model, const struct bytes *sleeps);

#endif
