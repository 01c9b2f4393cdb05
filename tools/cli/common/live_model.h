/* SPDX-License-Identifier: GPL-2.0-only */
/* A model that follows the running machine without end, behind the chosen filter. */
#ifndef CLI_COMMON_LIVE_MODEL_H
#define CLI_COMMON_LIVE_MODEL_H

#include "analysis/filter.h"
#include "kernel/live.h"

#define LIVE_ROUND_NS	(CAPTURE_INTERVAL_MS * NSEC_PER_MSEC)

/* All zeroes is one that is stopped. */
struct live_model {
	struct source *source;
	struct model *model;
	struct filter filter;
	size_t first_entries;
};

/* The caller then adds its observers. */
int live_model_start(struct live_model *live, struct device *device);
void live_model_stop(struct live_model *live);

/*
 * A loss can take births and deaths with it, and a model never forgets a cgroup or an affinity.
 * A new one starts from a list of what exists, and so has every name and nothing stale.
 */
bool live_model_is_stale(struct live_model *live);

#endif
