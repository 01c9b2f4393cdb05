// SPDX-License-Identifier: GPL-2.0-only
/* schedmon snapshot: saves what the rings hold. */
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/common/live_command.h"
#include "kernel/snapshot.h"

static const char *path = DEFAULT_TRACE_PATH;
static u64 last_ns = U64_MAX;

static int run_snapshot(int argc, char **argv)
{
	u64 now_ns = clock_ns(CLOCK_MONOTONIC);
	struct snapshot_result result;
	struct device *device;
	int err;

	if (check_not_a_terminal(path))
		return STATUS_USAGE;
	device = device_open(false);
	if (!device)
		return -1;
	err = snapshot_save(device, path, sub_floor(now_ns, last_ns), &result);
	if (!err)
		pr_info("%s events of the last %s, %s in %s", count_text(result.events),
			duration_text(result.end_ns - result.start_ns), size_text(result.bytes),
			strcmp(path, "-") ? path : "standard output");
	device_close(device);
	return err;
}

static const struct cli_option options[] = {
	OPT_STRING('o', "output", "FILE", "the trace (default: " DEFAULT_TRACE_PATH ")", &path),
	OPT_DURATION(0, "last", "go back at most this far", &last_ns, 1),
	OPT_END
};

const struct command snapshot_command = {
	.name = "snapshot",
	.summary = "save what the rings hold, after the fact",
	.description =
		"The module records from the moment it is loaded. Save as much of the past as\n"
		"every CPU's ring still has, and disturb no other reader. An older FILE is kept\n"
		"as FILE.old.\n",
	.examples =
		"schedmon snapshot && schedmon why\n"
		"schedmon snapshot --last 5s -o glitch.data\n",
	.options = options,
	.run = run_snapshot,
};
