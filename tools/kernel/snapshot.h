/* SPDX-License-Identifier: GPL-2.0-only */
/* A trace of what the rings already hold. */
#ifndef KERNEL_SNAPSHOT_H
#define KERNEL_SNAPSHOT_H

#include "kernel/device.h"

struct snapshot_result {
	u64 start_ns, end_ns;
	u64 events;
	u64 bytes;
};

/*
 * Writes a trace to @path, from when all the rings have data or from @since_ns, whichever is later,
 * until now. The rings go on recording. What was at @path is kept as @path.old.
 */
int snapshot_save(struct device *device, const char *path, u64 since_ns,
		  struct snapshot_result *result);
/* The same, to a descriptor. @name is for messages. */
int snapshot_write(struct device *device, int fd, const char *name, u64 since_ns,
		   struct snapshot_result *result);

/* Whether some ring is half way to overwriting what happened at @since_ns. */
bool snapshot_is_urgent(const struct device *device, u64 since_ns);

#endif
