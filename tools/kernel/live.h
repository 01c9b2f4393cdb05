/* SPDX-License-Identifier: GPL-2.0-only */
/* The running machine as a source of events. */
#ifndef KERNEL_LIVE_H
#define KERNEL_LIVE_H

#include "kernel/capture.h"

/*
 * Events start now. Read until there are none whenever @device is readable, and at least each
 * CAPTURE_INTERVAL_MS. Each round ends with an EVENT_TICK, about one round behind the present.
 * @device stays the caller's, and must outlive the source.
 */
struct source *live_open(struct device *device);

/* Empties the rings, and keeps their events for later reads. Returns how many it has, or -1. */
ssize_t live_gather(struct source *source);

/* Starts a round that reaches the present, at the price of an interrupt on every CPU. */
int live_catch_up(struct source *source);

/* Makes the next reads give all that has happened until now, and nothing after. */
int live_finish(struct source *source);

#endif
