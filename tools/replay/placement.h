/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns recorded attributes into settings for the replaying machine, with a what-if's changes. */
#ifndef REPLAY_PLACEMENT_H
#define REPLAY_PLACEMENT_H

#include "replay/grouping.h"

struct placement {
	struct plan *plan;
	const struct changes *changes;
	struct caveats *caveats;
	struct cpulist recorded;	/* the CPUs that the chosen tasks could use */
	struct cpulist everywhere;	/* what stands for all of them */
	u16 stand_in[MAX_CPUS];		/* for each of them */
	struct map cpu_sets;		/* indexes plus one, by affinity or by change */
	struct grouping grouping;
	struct map runtimes;		/* has each such change that found a deadline task */
};

/* The arguments are plan_build()'s. Returns NULL if the changes need a CPU that is not there. */
struct placement *placement_new(struct plan *plan, const struct activities *activities,
				const struct changes *changes, const struct cpulist *cpus,
				struct caveats *caveats);

/* Adds to the plan's CPU sets and groups as it needs to. */
struct setting placement_setting(struct placement *placement, const struct task *task,
				 const struct attributes *attributes);

/* Frees it. Fails as grouping_finish() does, or if a runtime cannot be given. */
int placement_finish(struct placement *placement);

#endif
