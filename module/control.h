/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's settings, and starting and stopping. All three interfaces use this. */
#ifndef SM_CONTROL_H
#define SM_CONTROL_H

#include <linux/notifier.h>

#include "uapi/ring.h"

/* In a change, a member with this value is left as it is. */
#define SM_UNCHANGED	U32_MAX

struct sm_config {
	u32 enable;
	u32 cost_sample;
	u32 budget_ppm;
	u32 sleep_min_us;
};

/* Called after each change, with no lock held. */
extern struct blocking_notifier_head sm_config_notifier;

int sm_control_init(const struct sm_config *config, bool monotonic);
void sm_control_exit(void);
void sm_control_get(struct sm_config *config);
int sm_control_change(const struct sm_config *change);
void sm_control_readers_changed(void);
void sm_control_read_clock(struct schedmon_clock *now);
bool sm_permitted(void);

#endif
