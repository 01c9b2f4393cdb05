// SPDX-License-Identifier: GPL-2.0-only
/*
 * Puts two empty probes on each of the tracepoints that it is given, for good. Others then come and
 * go with no patching of the kernel's text, which QEMU's parallel CPUs do not always survive.
 */
#include <linux/module.h>
#include <linux/tracepoint.h>

static char *tracepoints[128];
static int nr_tracepoints;
module_param_array(tracepoints, charp, &nr_tracepoints, 0);

static void ignore(void *data)
{
}

/* The first probe turns the tracepoint on, and the second changes its direct call to a loop. */
static void hold(struct tracepoint *tracepoint, void *unused)
{
	if (match_string((const char *const *)tracepoints, nr_tracepoints, tracepoint->name) < 0)
		return;
	WARN_ON(tracepoint_probe_register(tracepoint, ignore, &tracepoints[0]));
	WARN_ON(tracepoint_probe_register(tracepoint, ignore, &tracepoints[1]));
}

static int __init hold_init(void)
{
	for_each_kernel_tracepoint(hold, NULL);
	return 0;
}

module_init(hold_init);
MODULE_DESCRIPTION("Keeps tracepoints on, for schedmon's tests");
MODULE_LICENSE("GPL");
