/* SPDX-License-Identifier: GPL-2.0-only */
/* Who is on the running machine: its tasks and its cgroups, as the module names them. */
#ifndef KERNEL_CENSUS_H
#define KERNEL_CENSUS_H

#include "base/map.h"
#include "kernel/client.h"

/* Start with all zeroes but @client. */
struct census {
	struct client *client;
	struct map paths;		/* by the cgroup's id */
};

/*
 * Points @path at the cgroup's, or at NULL if it is gone. That lasts until the next call, since an
 * id that is new has all the paths read again.
 */
int census_cgroup_path(struct census *census, u64 id, const char **path);

/* @visit gets each live task, and its cgroup's path or NULL. */
int census_visit(struct census *census,
		 void (*visit)(const struct schedmon_identity *task, const char *cgroup,
			       void *context), void *context);

void census_free(struct census *census);

#endif
