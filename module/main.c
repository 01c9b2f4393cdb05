// SPDX-License-Identifier: GPL-2.0-only
/* The module's parameters, and the order in which its parts start and stop. */
#include <linux/module.h>

#include "calibrate.h"
#include "cgroups.h"
#include "clock.h"
#include "control.h"
#include "cpu.h"
#include "hotplug.h"
#include "interfaces.h"
#include "probes.h"
#include "readers.h"
#include "stacks.h"
#include "stats.h"

static unsigned int buffer_kb = 2048;
module_param(buffer_kb, uint, 0444);
MODULE_PARM_DESC(buffer_kb, "Each CPU's ring, rounded up to a power of two (64 to 1048576)");

/* A prime, so that the timed calls do not fall into step with a workload. */
static unsigned int cost_sample = 61;
module_param(cost_sample, uint, 0444);
MODULE_PARM_DESC(cost_sample, "Time one call of each probe in this many (1 to 10000)");

static unsigned int budget_ppm;
module_param(budget_ppm, uint, 0444);
MODULE_PARM_DESC(budget_ppm,
		 "Stop recording on a CPU whose probes take over this share (0: never)");

static unsigned int sleep_min_us = 1000;
module_param(sleep_min_us, uint, 0444);
MODULE_PARM_DESC(sleep_min_us, "Record where a task slept, if it did so for this long");

static unsigned int max_tasks = 16384;
module_param(max_tasks, uint, 0444);
MODULE_PARM_DESC(max_tasks, "Tasks that the histogram and triggers have room for (16 to 4194304)");

static bool monotonic;
module_param(monotonic, bool, 0444);
MODULE_PARM_DESC(monotonic, "Date records by the monotonic clock, even if the counter is sound");

static char *skip_probes[16];
static unsigned int nr_skip_probes;
module_param_array(skip_probes, charp, &nr_skip_probes, 0444);
MODULE_PARM_DESC(skip_probes, "Probes to leave out: quota,sleep,task,inheritance,cgroup,settings");

static bool out_of_range(const char *name, unsigned int value, unsigned int low, unsigned int high)
{
	if (value >= low && value <= high)
		return false;
	pr_err("schedmon: %s=%u is out of range (%u to %u)\n", name, value, low, high);
	return true;
}

static int start_cpus(void)
{
	return sm_cpus_init(buffer_kb, max_tasks);
}

static int start_recording(void)
{
	struct sm_config config = { true, cost_sample, budget_ppm, sleep_min_us };

	return sm_control_init(&config, monotonic);
}

static const struct {
	int (*init)(void);
	void (*exit)(void);
} parts[] = {
	{ sm_clock_init },
	{ start_cpus, sm_cpus_exit },
	{ sm_readers_init, sm_readers_exit },
	{ sm_hotplug_init, sm_hotplug_exit },
	{ sm_stacks_init, sm_stacks_exit },
	{ sm_calibrate },
	{ sm_stats_init, sm_stats_exit },
	{ start_recording, sm_control_exit },
	{ sm_netlink_init, sm_netlink_exit },
	/* Once the device exists it may be open, so the load must not fail after this. */
	{ sm_device_init, sm_device_exit },
	{ sm_stacks_device_init, sm_stacks_device_exit },
	{ sm_debugfs_init, sm_debugfs_exit },
};

static void stop_parts(int count)
{
	while (count--)
		if (parts[count].exit)
			parts[count].exit();
}

static int __init schedmon_init(void)
{
	int i, err;

	if (out_of_range("buffer_kb", buffer_kb, 64, 1048576) ||
	    out_of_range("cost_sample", cost_sample, 1, SCHEDMON_MAX_COST_SAMPLE) ||
	    out_of_range("budget_ppm", budget_ppm, 0, SCHEDMON_MAX_BUDGET_PPM) ||
	    out_of_range("sleep_min_us", sleep_min_us, 0, SCHEDMON_MAX_SLEEP_MIN_US) ||
	    out_of_range("max_tasks", max_tasks, 16, 4194304))
		return -EINVAL;

	for (i = 0; i < nr_skip_probes; i++) {
		if (sm_probes_skip(skip_probes[i])) {
			pr_err("schedmon: skip_probes: '%s' is no set that can be left out\n",
			       skip_probes[i]);
			return -EINVAL;
		}
	}

	sm_cgroups_init();
	for (i = 0; i < ARRAY_SIZE(parts); i++) {
		err = parts[i].init();
		if (err) {
			stop_parts(i);
			return err;
		}
	}
	return 0;
}

static void __exit schedmon_exit(void)
{
	stop_parts(ARRAY_SIZE(parts));
}

module_init(schedmon_init);
module_exit(schedmon_exit);

MODULE_DESCRIPTION("Scheduler flight recorder that measures its own cost");
MODULE_LICENSE("GPL");
MODULE_VERSION(SCHEDMON_VERSION);
