// SPDX-License-Identifier: GPL-2.0-only
#include "deadline.h"
#include "interrupts.h"
#include "lifecycle.h"
#include "probes.h"
#include "quota.h"
#include "reclaim.h"
#include "scheduler.h"
#include "settings.h"
#include "sleeps.h"
#include "timers.h"

/* The scheduler's probes call into the sets before them, so those start first, and stop last. */
static const struct sm_probe_set *const sets[] = {
	&sm_quota_probes,
	&sm_sleep_probes,
	&sm_interrupt_probes,
	&sm_steal_probes,
	&sm_timer_probes,
	&sm_deadline_probes,
	&sm_scheduler_probes,
	&sm_reclaim_probes,
	&sm_task_probes,
	&sm_inheritance_probes,
	&sm_cgroup_probes,
	&sm_settings_probes,
};

/* A bit for each set. */
static unsigned long skipped, attached;
static u64 features;

int sm_probes_skip(const char *name)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(sets); i++) {
		if (sets[i]->feature && !strcmp(sets[i]->name, name)) {
			__set_bit(i, &skipped);
			return 0;
		}
	}
	return -EINVAL;
}

static int attach_set(const struct sm_probe_set *set)
{
	int err = set->start ? set->start() : 0;

	if (err)
		return err;
	err = sm_hooks_attach(set->hooks);
	if (err && set->stop)
		set->stop();
	return err;
}

int sm_probes_attach(void)
{
	u64 present = 0;
	int i, err;

	for (i = 0; i < ARRAY_SIZE(sets); i++) {
		if (test_bit(i, &skipped))
			continue;
		err = attach_set(sets[i]);
		if (!err) {
			__set_bit(i, &attached);
			present |= sets[i]->feature;
		} else if (sets[i]->feature && err != -ENOMEM) {
			pr_notice("schedmon: going on without the %s probes (%pe)\n", sets[i]->name,
				  ERR_PTR(err));
			__set_bit(i, &skipped);
		} else {
			sm_probes_detach();
			return err;
		}
	}
	WRITE_ONCE(features, present);
	return 0;
}

void sm_probes_detach(void)
{
	unsigned int i;

	for_each_set_bit(i, &attached, ARRAY_SIZE(sets))
		sm_hooks_detach(sets[i]->hooks);
	tracepoint_synchronize_unregister();
	for (i = ARRAY_SIZE(sets); i--;)
		if (test_bit(i, &attached) && sets[i]->stop)
			sets[i]->stop();
	attached = 0;
}

u64 sm_probes_features(void)
{
	return READ_ONCE(features);
}
