/* SPDX-License-Identifier: GPL-2.0-only */
/* Gives each CPU a ring as it first comes online, and starts and stops its recording. */
#ifndef SM_HOTPLUG_H
#define SM_HOTPLUG_H

#include <linux/types.h>

int sm_hotplug_init(void);
void sm_hotplug_exit(void);
void sm_cpus_set_recording(bool recording);

#endif
