/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns recorded cgroups and autogroups into a plan's groups, with a what-if's changes. */
#ifndef REPLAY_GROUPING_H
#define REPLAY_GROUPING_H

#include "replay/plan.h"

struct grouping {
	struct plan *plan;
	const struct activities *activities;
	const struct changes *changes;
	struct map cgroups, autogroups;	/* indexes plus one, by id */
	u32 first_group;		/* of any setting, plus one */
	u64 most_refills;		/* those of plan.throttled_group */
};

void grouping_start(struct grouping *grouping, struct plan *plan,
		    const struct activities *activities, const struct changes *changes);

/* Adds to the plan's groups as it needs to. */
u32 grouping_index(struct grouping *grouping, const struct attributes *attributes);

/* Fails if a change is to a group that no replayed task is in. */
int grouping_finish(struct grouping *grouping);

#endif
