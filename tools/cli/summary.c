// SPDX-License-Identifier: GPL-2.0-only
/* schedmon summary: who waited, what the CPUs did, what was lost, and what measuring cost. */
#include "cli/command.h"
#include "cli/common/reading.h"
#include "views/summary/summary.h"

static int grouping = BY_THREAD;
static u64 top = 15;

static int run_summary(int argc, char **argv)
{
	struct totals totals = {};
	struct reading reading;
	int ret = reading_open(&reading, argv[0], 0);

	if (!ret) {
		totals_attach(&totals, reading.filter);
		ret = reading_run(&reading);
	}
	if (!ret)
		print_summary(&reading.output, &totals, grouping, top);
	reading_close(&reading);
	totals_free(&totals);
	return ret;
}

static const struct cli_option options[] = {
	OPT_CHOICE(0, "by", "a row for each of these (default: thread)", &grouping, grouping_names),
	OPT_NUMBER('n', "top", "N", "rows of text to show (default: 15; 0 for all)", &top, 0,
		   U32_MAX),
	OPT_JSON,
	OPT_CSV,
	OPT_FILTER,
	OPT_END
};

const struct command summary_command = {
	.name = "summary",
	.summary = "show who waited for a CPU, what was lost, and what measuring cost",
	.operands = "[FILE]",
	.description =
		"Show each thread's run time, waits and switches, the worst waiters first; then\n"
		"each CPU's time, and what measuring cost. A pool is the threads of a process\n"
		"whose names differ only by a number. FILE is " DEFAULT_TRACE_PATH " by default.\n",
	.examples =
		"schedmon summary\n"
		"schedmon summary --by pool --pid 1234\n"
		"schedmon summary --cpu 2-3 --from 1.5s --to 2s trace.dat\n"
		"schedmon summary --json | jq '.tasks[0]'\n",
	.options = options,
	.max_operands = 1,
	.run = run_summary,
};
