// SPDX-License-Identifier: GPL-2.0-only
/* The scheduler's tracepoints are not exported, so they are found by name. */
#include "cpu.h"
#include "tracepoints.h"

static void match_tracepoint(struct tracepoint *tracepoint, void *data)
{
	struct sm_hook *hook = data;

	if (!strcmp(tracepoint->name, hook->name))
		hook->tracepoint = tracepoint;
}

int sm_hooks_find(struct sm_hook *hooks)
{
	for (; hooks && hooks->name; hooks++) {
		if (!hooks->tracepoint)
			for_each_kernel_tracepoint(match_tracepoint, hooks);
		if (!hooks->tracepoint) {
			pr_notice("schedmon: this kernel has no tracepoint %s\n", hooks->name);
			return -ENOENT;
		}
	}
	return 0;
}

static void detach_until(struct sm_hook *hook, const struct sm_hook *end)
{
	for (; hook != end && hook->name; hook++)
		tracepoint_probe_unregister(hook->tracepoint, hook->probe, SM_LIVE);
}

int sm_hooks_attach(struct sm_hook *hooks)
{
	int err = sm_hooks_find(hooks);
	struct sm_hook *hook;

	for (hook = hooks; !err && hook && hook->name; hook++) {
		err = tracepoint_probe_register(hook->tracepoint, hook->probe, SM_LIVE);
		if (err) {
			detach_until(hooks, hook);
			tracepoint_synchronize_unregister();
		}
	}
	return err;
}

void sm_hooks_detach(struct sm_hook *hooks)
{
	detach_until(hooks, NULL);
}
