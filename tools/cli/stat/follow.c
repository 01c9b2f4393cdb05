// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>

#include "base/clock.h"
#include "cli/common/live_filter.h"
#include "cli/stat/follow.h"

/* However long the interval, what has died is forgotten this often. */
#define LONGEST_CUT_NS	(15 * NSEC_PER_SEC)

int follower_open(struct follower *follower, size_t max_cgroups)
{
	*follower = (struct follower){ device_open(false) };
	cgroup_totals_init(&follower->totals, max_cgroups);
	if (!follower->device)
		return -1;
	follower->inventory.client = follower->device->client;
	return live_filter_prepare(follower->device);
}

void follower_close(struct follower *follower)
{
	live_model_stop(&follower->live);
	cgroup_totals_free(&follower->totals);
	inventory_free(&follower->inventory);
	device_close(follower->device);
}

static int renew(struct follower *follower)
{
	struct device *device = follower->device;
	struct live_model *live = &follower->live;

	if (client_get_config(device->client, &device->config))
		return -1;
	if (live->source && (!device->config.enable || live_model_is_stale(live)))
		live_model_stop(live);
	if (live->source || !device->config.enable)
		return 0;
	if (live_model_start(live, device))
		return -1;
	cgroup_totals_attach(&follower->totals, &live->filter);
	return 0;
}

static int read_until(struct follower *follower, u64 due_ns)
{
	struct live_model *live = &follower->live;
	struct pollfd rings = { live->source ? follower->device->fd : -1, POLLIN };

	for (u64 now_ns; (now_ns = clock_ns(CLOCK_MONOTONIC)) < due_ns;) {
		struct timespec timeout = to_timespec(min(due_ns - now_ns, LIVE_ROUND_NS));

		ppoll(&rings, 1, &timeout, NULL);
		if (live->source && model_read(live->model, live->source))
			return -1;
	}
	return 0;
}

static int cut(struct follower *follower)
{
	struct live_model *live = &follower->live;

	if (!live->source)
		return 0;
	if (live_catch_up(live->source) || model_read(live->model, live->source) ||
	    inventory_read_cgroups(&follower->inventory))
		return -1;
	cgroup_totals_cut(&follower->totals);
	cgroup_totals_prune(&follower->totals, &follower->inventory.paths);
	return 0;
}

int follow_until(struct follower *follower, u64 due_ns)
{
	u64 end_ns;

	do {
		end_ns = min(due_ns, clock_ns(CLOCK_MONOTONIC) + LONGEST_CUT_NS);
		if (renew(follower) || read_until(follower, end_ns) || cut(follower))
			return -1;
	} while (end_ns < due_ns);
	return 0;
}
