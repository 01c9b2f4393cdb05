// SPDX-License-Identifier: GPL-2.0-only
/* schedmon map: what ran where, with a column for each CPU and a symbol for each thread. */
#include "base/error.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/common/reading.h"
#include "output/table.h"
#include "views/map.h"

#define MAX_CELLS	10000000

static u64 interval_ns;

/* Of a finished reading. */
static int check_size(const struct filter *filter)
{
	u64 nr_intervals = filter_length_ns(filter) / interval_ns;
	u64 nr_cpus = 0;

	model_for_each_cpu(cpu, filter->observer.model)
		nr_cpus += filter_cpu(filter, cpu->id);
	if (nr_intervals <= MAX_CELLS / (nr_cpus ?: 1))
		return 0;
	return pr_err("that is more than %s cells (use a longer --interval, or --from and --to)",
		      count_text(MAX_CELLS));
}

static int run_map(int argc, char **argv)
{
	struct occupancy occupancy = {};
	struct reading reading;
	int ret = reading_open(&reading, argv[0], interval_ns ? READ_PREVIEW : 0);

	expect_much_output();
	if (!ret && interval_ns)
		ret = check_size(reading.earlier->filter);
	if (!ret) {
		occupancy_attach(&occupancy, reading.filter, interval_ns);
		ret = reading_run(&reading);
	}
	if (!ret)
		ret = print_map(&reading.output, &occupancy);
	reading_close(&reading);
	occupancy_free(&occupancy);
	return ret;
}

static const struct cli_option options[] = {
	OPT_DURATION('i', "interval", "a line for each such interval, and not for each switch",
		     &interval_ns, 1),
	OPT_JSON,
	OPT_CSV,
	OPT_FILTER,
	OPT_END
};

const struct command map_command = {
	.name = "map",
	.summary = "show what ran on each CPU, side by side",
	.operands = "[FILE]",
	.description =
		"Show what ran where, with a column for each CPU and a line for each switch, in\n"
		"seconds since the trace began. A thread's symbol is explained where it first\n"
		"appears. FILE is " DEFAULT_TRACE_PATH " by default.\n",
	.examples =
		"schedmon map --from 4.58s --to 4.67s\n"
		"schedmon map --interval 100ms\n"
		"schedmon map --comm 'worker*' --cpu 0-7 | less\n",
	.options = options,
	.max_operands = 1,
	.run = run_map,
};
