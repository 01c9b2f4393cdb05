/* SPDX-License-Identifier: GPL-2.0-only */
/* Events in; records out, which decode to the same events. */
#ifndef NATIVE_ENCODE_H
#define NATIVE_ENCODE_H

#include "native/batch.h"

/* An array that does not fit in a record, such as a path of over 4000 bytes, is cut. */
void encode_event(struct batch *batch, const struct event *event);

#endif
