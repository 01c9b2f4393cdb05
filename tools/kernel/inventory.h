/* SPDX-License-Identifier: GPL-2.0-only */
/* The running machine's tasks and cgroups, from the module's dumps. */
#ifndef KERNEL_INVENTORY_H
#define KERNEL_INVENTORY_H

#include "base/map.h"
#include "kernel/client.h"

/* Start with all zeroes but @client. */
struct inventory {
	struct client *client;
	struct map paths;		/* by the cgroup's id */
};

/* Fills @paths with those of the cgroups that exist now. */
int inventory_read_cgroups(struct inventory *inventory);

/*
 * Points @path at the cgroup's, or at NULL if it is gone. That lasts until the next call, since an
 * id that is new has all the paths read again.
 */
int inventory_cgroup_path(struct inventory *inventory, u64 id, const char **path);

/* @visit gets each live task, and its cgroup's path or NULL. */
int inventory_visit(struct inventory *inventory,
		    void (*visit)(const struct schedmon_identity *task, const char *cgroup,
				  void *context), void *context);

void inventory_free(struct inventory *inventory);

#endif
