/* SPDX-License-Identifier: GPL-2.0-only */
/* What the running machine calls its system calls and devices. */
#ifndef KERNEL_NAMES_H
#define KERNEL_NAMES_H

#include "base/types.h"
#include "uapi/records.h"

/* By number. NULL for one that is newer than the headers that the tools were built with. */
extern const char *const call_names[SCHEDMON_NO_CALL + 1];

/*
 * "nvme0n1p2" or "ttyS0", for the @device of a sleep on a file or a device. For a file that is on
 * none it is the type of the file system, such as "nfs4". The caller frees it.
 */
char *device_name(enum schedmon_object kind, u32 device);

#endif
