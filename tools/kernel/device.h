/* SPDX-License-Identifier: GPL-2.0-only */
/* An attachment to the module: its device, its mapped rings, and what it says of the machine. */
#ifndef KERNEL_DEVICE_H
#define KERNEL_DEVICE_H

#include <sys/utsname.h>

#include "kernel/client.h"
#include "kernel/ring.h"
#include "native/notes.h"

struct device {
	int fd;				/* to poll, as uapi/ring.h says */
	struct client *client;
	struct schedmon_info layout;
	struct module_config config;	/* as it was at the start */
	ARRAY(struct ring) rings;	/* in the order that they were found */

	/* Ready for a trace's header, with this process as the recorder. */
	struct trace_info info;
	struct trace_settings settings;
	struct utsname system;
	struct cpu_topology *topology;

	struct user_stacks *user_stacks;	/* NULL, unless a recorder has set it */
};

/* With @load, an installed module that is not loaded is loaded first. */
struct device *device_open(bool load);
void device_close(struct device *device);

/* Maps the rings that are new, each to be read from its first block. @flags is SCHEDMON_SYNC_*. */
int device_sync(struct device *device, u32 flags, struct schedmon_sync *sync);
/* The time alone. */
int device_read_clock(struct device *device, struct schedmon_clock *now);
int device_report_cursors(struct device *device);

/* The tid that records use for @tid of the caller's pid namespace, or 0 if there is none. */
u32 device_global_tid(struct device *device, pid_t tid);

/* Until the device is closed. */
int device_set_sleep_min(struct device *device, u32 min_us);

int device_set_threshold(struct device *device, u64 threshold_ns, u32 kinds);
/* Returns 1 with a stall, 0 if none is queued, or -1. */
int device_take_stall(struct device *device, struct schedmon_stall *stall);

#endif
