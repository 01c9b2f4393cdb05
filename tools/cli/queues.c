// SPDX-License-Identifier: GPL-2.0-only
/* schedmon queues: each CPU's queue, and the balance between CPUs, over time. */
#include "base/error.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/common/reading.h"
#include "views/queues.h"

#define DEFAULT_INTERVALS	20
#define MAX_INTERVALS		100000

static u64 interval_ns;

static int report_too_many(const struct queues *queues)
{
	return pr_err("that is more than %s intervals "
		      "(try --interval %lluus, %sor --from and --to)",
		      count_text(queues->max_intervals),
		      DIV_ROUND_UP(queues->interval_ns, NSEC_PER_USEC),
		      queues->max_intervals < MAX_INTERVALS ? "--cpu, " : "");
}

static int run_queues(int argc, char **argv)
{
	struct queues queues = {};
	struct reading reading;
	int ret;

	ret = reading_open(&reading, argv[0], READ_CHOOSE_FIRST);
	if (ret)
		goto close;
	queues_attach(&queues, reading.filter, interval_ns,
		      interval_ns ? MAX_INTERVALS : DEFAULT_INTERVALS);
	ret = reading_run(&reading);
	if (ret)
		goto close;

	if (interval_ns && queues.interval_ns != interval_ns)
		ret = report_too_many(&queues);
	else
		print_queues(&reading.output, &queues);
close:
	reading_close(&reading);
	queues_free(&queues);
	return ret;
}

static const struct cli_option options[] = {
	OPT_DURATION('i', "interval", "the time that a row covers (default: at most 20 rows a CPU)",
		     &interval_ns, 1),
	OPT_JSON,
	OPT_CSV,
	OPT_FILTER,
	OPT_END
};

const struct command queues_command = {
	.name = "queues",
	.summary = "show each CPU's queue and the load balancing, over time",
	.operands = "[FILE]",
	.description =
		"For each CPU over time, show the length of its queue, how long it was idle\n"
		"while threads waited for other CPUs, and the migrations to and from it. A\n"
		"trace that was recorded with kernel.sched_schedstats=1 adds the load\n"
		"balancer's attempts. FILE is " DEFAULT_TRACE_PATH " by default.\n",
	.examples =
		"schedmon queues\n"
		"schedmon queues --cpu 0-3 --interval 10ms --from 4.5s --to 4.7s\n"
		"schedmon queues --interval 100ms --csv > queues.csv\n",
	.options = options,
	.max_operands = 1,
	.run = run_queues,
};
