/* SPDX-License-Identifier: GPL-2.0-only */
/* Events in; records out, which decode to the same events. */
#ifndef NATIVE_ENCODE_H
#define NATIVE_ENCODE_H

#include "native/batch.h"

/* An array that does not fit in a record, such as a path of over 4000 bytes, is cut. */
void encode_event(struct batch *batch, const struct event *event);

/* Gathers events, in any order that they have, for one chunk. All zeroes is an empty one. */
struct encoder {
	ARRAY(struct batch) lanes;	/* for no CPU, and then for each CPU */
	ARRAY(struct { u16 lane; u16 run; }) order;
	size_t nr_slots;
};

/* Returns true once it is full, and must be flushed. */
bool encoder_add(struct encoder *encoder, const struct event *event);
/* Moves the events to @batch, which is empty, and gives it their order. */
void encoder_flush(struct encoder *encoder, struct batch *batch);
void encoder_free(struct encoder *encoder);

#endif
