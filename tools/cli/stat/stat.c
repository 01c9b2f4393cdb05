// SPDX-License-Identifier: GPL-2.0-only
/* schedmon stat: reads the module's counters over netlink, once or at an interval. */
#include "base/clock.h"
#include "base/error.h"
#include "base/parse.h"
#include "cli/command.h"
#include "cli/common/chosen.h"
#include "cli/common/live_command.h"
#include "cli/stat/follow.h"
#include "io/outfile.h"
#include "views/stat/stat.h"

#define LINES_PER_HEADING	24
/* Cgroups are followed for this long, at most, before the first reading. */
#define FIRST_READING_NS	NSEC_PER_SEC

static bool json, prometheus, per_cpu;
static const char *path = "-";
static const char *const groupings[] = { "cgroup", NULL };
static int by = -1;
static u64 max_cgroups = 1000, priority;
static struct follower follower;

static int take_reading(struct client *client, struct stat_reading *reading)
{
	return client_get_config(client, &reading->config) ?:
	       client_get_totals(client, &reading->totals) ?:
	       client_get_cpus(client, &reading->each);
}

/* @before is NULL unless rates are wanted. */
static int print_reading(const struct stat_reading *now, const struct stat_reading *before,
			 bool repeats, u64 number)
{
	struct outfile out;

	if (outfile_open(&out, path))
		return -1;
	if (prometheus)
		stat_print_prometheus(out.file, now, per_cpu);
	else if (json)
		stat_print_json(out.file, now, repeats);
	else if (before)
		stat_print_rates(out.file, now, before, per_cpu,
				 per_cpu || out.temp_path || !(number % LINES_PER_HEADING));
	else
		stat_print_text(out.file, now, per_cpu);
	if (follower.device)
		stat_print_cgroups(out.file, &follower.totals);
	return outfile_commit(&out);
}

static int wait_until(u64 due_ns)
{
	struct timespec due = to_timespec(due_ns);

	if (follower.device)
		return follow_until(&follower, due_ns);
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
	return 0;
}

static int repeat(struct client *client, u64 interval_ns, u64 count)
{
	bool rates = interval_ns && !json && !prometheus;
	struct stat_reading readings[2] = {};
	u64 due_ns = clock_ns(CLOCK_MONOTONIC);
	int err = rates ? take_reading(client, &readings[1]) : 0;

	for (u64 number = 0; !err && number < count; number++) {
		struct stat_reading *now = &readings[number % 2];
		struct stat_reading *before = &readings[!(number % 2)];

		/* After a stop, go on from now, and do not catch up. */
		if (number || rates)
			due_ns = max(due_ns + interval_ns, clock_ns(CLOCK_MONOTONIC));
		else if (follower.device)
			due_ns += min(interval_ns ?: U64_MAX, FIRST_READING_NS);
		err = wait_until(due_ns) ?: take_reading(client, now) ?:
		      print_reading(now, rates ? before : NULL, interval_ns, number);
	}
	array_free(&readings[0].each.cpus);
	array_free(&readings[1].each.cpus);
	return err;
}

static int check_usage(void)
{
	if (json && prometheus)
		return pr_err("--json and --prometheus cannot be used together");
	if (by >= 0 && !prometheus)
		return pr_err("--by needs --prometheus (for text, run 'schedmon top --by cgroup')");
	if (by < 0 && filter_parts(&chosen_filter))
		return pr_err("a filter needs --by cgroup: the other counters are of all tasks");
	return 0;
}

static int run_stat(int argc, char **argv)
{
	u64 interval_ns = 0, count = argc ? U64_MAX : 1;
	struct client *client;
	int err;

	if (check_usage())
		return STATUS_USAGE;
	if ((argc > 0 && parse_interval("INTERVAL", argv[0], &interval_ns)) ||
	    (argc > 1 && parse_u64("COUNT", argv[1], 1, U64_MAX, &count)))
		return STATUS_USAGE;
	client = client_open();
	if (!client)
		return -1;
	err = take_priority(priority) ?: by < 0 ? 0 : follower_open(&follower, max_cgroups);
	err = err ?: repeat(client, interval_ns, count);
	if (by >= 0)
		follower_close(&follower);
	client_close(client);
	return err;
}

static const struct cli_option options[] = {
	OPT_FLAG(0, "json", "print totals as JSON; with INTERVAL, one object on each line", &json),
	OPT_FLAG(0, "prometheus", "print totals in Prometheus's text format", &prometheus),
	OPT_FLAG(0, "per-cpu", "show each CPU (JSON always does)", &per_cpu),
	OPT_STRING('o', "output", "FILE", "replace FILE with each reading, in one step", &path),
	OPT_CHOICE(0, "by", "add metrics for each cgroup, counted from now on", &by, groupings),
	OPT_NUMBER(0, "max-cgroups", "N", "sum those beyond this many as \"other\" (default: 1000)",
		   &max_cgroups, 1, 100000),
	OPT_PRIORITY(&priority),
	OPT_TASK_FILTER,
	OPT_END
};

const struct command stat_command = {
	.name = "stat",
	.summary = "show the module's live counters",
	.operands = "[INTERVAL [COUNT]]",
	.description =
		"Print the counters and the cost since the module was loaded. With INTERVAL,\n"
		"print a line of rates for each, until Ctrl-C or COUNT of them.\n",
	.examples =
		"schedmon stat\n"
		"schedmon stat 1s 10\n"
		"schedmon stat --prometheus --by cgroup -o node-exporter/schedmon.prom 15s\n",
	.options = options,
	.max_operands = 2,
	.run = run_stat,
};
