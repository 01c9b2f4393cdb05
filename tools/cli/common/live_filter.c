// SPDX-License-Identifier: GPL-2.0-only
#include "base/clock.h"
#include "base/error.h"
#include "cli/common/chosen.h"
#include "cli/common/live_filter.h"
#include "kernel/inventory.h"

#define REFRESH_NS	(250 * NSEC_PER_MSEC)

/* The processes that --process chooses, by pid, as they were at @read_ns. */
static struct {
	struct client *client;
	struct map chosen;
	u64 read_ns;
} processes;

static void note_process(const struct schedmon_identity *task, const char *cgroup, void *context)
{
	if (task->head.tid == task->pid && any_name_matches(&chosen_filter.processes, task->name))
		map_put(&processes.chosen, task->pid, &processes);
}

int live_filter_refresh(void)
{
	struct inventory inventory = { processes.client };
	int err;

	if (!chosen_filter.processes.nr ||
	    clock_ns(CLOCK_MONOTONIC) - processes.read_ns < REFRESH_NS)
		return 0;
	map_free(&processes.chosen);
	err = inventory_visit(&inventory, note_process, NULL);
	processes.read_ns = clock_ns(CLOCK_MONOTONIC);
	inventory_free(&inventory);
	return err;
}

bool live_filter_task(const struct schedmon_identity *task, const char *cgroup)
{
	const struct filter_spec *spec = &chosen_filter;
	bool tid = !spec->tids.nr, pid = !spec->pids.nr;

	array_for_each(wanted, &spec->tids)
		tid |= *wanted == task->head.tid;
	array_for_each(wanted, &spec->pids)
		pid |= *wanted == task->pid;
	return tid && pid && (!spec->comms.nr || any_name_matches(&spec->comms, task->name)) &&
	       (!spec->cgroups.nr || any_cgroup_matches(&spec->cgroups, cgroup)) &&
	       (!spec->processes.nr || map_get(&processes.chosen, task->pid)) &&
	       !any_name_matches(&spec->not_comms, task->name) &&
	       !any_cgroup_matches(&spec->not_cgroups, cgroup);
}

static int translate(struct device *device, const char *kind, u32 *ids, size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		u32 global = device_global_tid(device, ids[i]);

		if (!global)
			return pr_err("--%s: no task has the %s %u", kind, kind, ids[i]);
		ids[i] = global;
	}
	return 0;
}

static int check_cpus(const struct device *device)
{
	for (u32 cpu = 0; cpu < device->layout.nr_cpus; cpu++) {
		if (!chosen_filter.by_cpu || cpulist_has(&chosen_filter.cpus, cpu))
			return 0;
	}
	return pr_err("--cpu: this machine's CPUs end at %u", device->layout.nr_cpus - 1);
}

static void note_match(const struct schedmon_identity *task, const char *cgroup, void *found)
{
	*(bool *)found |= live_filter_task(task, cgroup);
}

int live_filter_prepare(struct device *device)
{
	struct filter_spec *spec = &chosen_filter;
	struct inventory inventory = { device->client };
	bool found = false;
	int err;

	processes.client = device->client;
	err = translate(device, "tid", spec->tids.items, spec->tids.nr) ?:
	      translate(device, "pid", spec->pids.items, spec->pids.nr) ?:
	      check_cpus(device) ?: live_filter_refresh() ?:
	      inventory_visit(&inventory, note_match, &found);
	spec->kernel_ids = true;
	if (!err && !found)
		pr_warn("no thread matches the filter yet");
	inventory_free(&inventory);
	return err;
}
