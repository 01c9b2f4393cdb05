// SPDX-License-Identifier: GPL-2.0-only
/* schedmon timeline: slices, wakeups and priority changes, one on each line. */
#include "cli/command.h"
#include "cli/common/reading.h"
#include "output/table.h"
#include "views/timeline.h"

static bool with_idle;

static int run_timeline(int argc, char **argv)
{
	struct timeline timeline;
	struct reading reading;
	int ret = reading_open(&reading, argv[0], READ_CHOOSE_FIRST);

	expect_much_output();
	if (!ret) {
		timeline_attach(&timeline, reading.filter, &reading.output, with_idle);
		ret = reading_run(&reading);
		timeline_close(&timeline, ret);
	}
	reading_close(&reading);
	return ret;
}

static const struct cli_option options[] = {
	OPT_FLAG(0, "idle", "list idle slices too", &with_idle),
	OPT_JSON,
	OPT_CSV,
	OPT_FILTER,
	OPT_END
};

const struct command timeline_command = {
	.name = "timeline",
	.summary = "list slices, wakeups, migrations and priority changes",
	.operands = "[FILE]",
	.description =
		"List what happened, in order, in seconds since the trace began. A slice is\n"
		"listed when it ends, with the wait that came before it.\n"
		"FILE is " DEFAULT_TRACE_PATH " by default.\n",
	.examples =
		"schedmon timeline --comm redis-server | less\n"
		"schedmon timeline --cpu 3 --idle --from 4.58s --to 4.67s\n"
		"schedmon timeline --csv trace.dat > timeline.csv\n",
	.options = options,
	.max_operands = 1,
	.run = run_timeline,
};
