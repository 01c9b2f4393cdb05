// SPDX-License-Identifier: GPL-2.0-only
/* schedmon stacks: time off the CPU, by stack. */
#include "base/error.h"
#include "cli/command.h"
#include "cli/common/reading.h"
#include "views/stacks.h"

#define TEXT_STACKS	10
#define NOT_GIVEN	U64_MAX

static bool folded;
static u64 top = NOT_GIVEN;

static bool has_stacks(const struct stacks *stacks)
{
	array_for_each(total, &stacks->totals) {
		if (total->site && (total->site->kernel || total->site->user))
			return true;
	}
	return false;
}

static void answer(struct reading *reading, const struct stacks *stacks)
{
	if (top == NOT_GIVEN)
		top = !folded && chosen_format == OUTPUT_TEXT ? TEXT_STACKS : 0;
	if (!has_stacks(stacks))
		pr_warn("%s has no stacks of these threads, so only reasons are shown "
			"('schedmon record' takes them, of sleeps over --sleep-min)",
			reading->info->name);
	if (folded)
		stacks_print_folded(reading->output.file, stacks, top);
	else
		stacks_print(&reading->output, NULL, stacks, top);
}

static int run_stacks(int argc, char **argv)
{
	struct stacks stacks = {};
	struct reading reading;
	int ret;

	if (folded && chosen_format != OUTPUT_TEXT) {
		pr_err("--folded cannot be used with --json or --csv");
		return STATUS_USAGE;
	}
	ret = reading_open(&reading, argv[0], 0);
	if (!ret) {
		stacks_attach(&stacks, reading.filter);
		ret = reading_run(&reading);
	}
	if (!ret)
		answer(&reading, &stacks);
	reading_close(&reading);
	stacks_free(&stacks);
	return ret;
}

static const struct cli_option options[] = {
	OPT_FLAG(0, "folded", "print \"name;outer;...;inner NS\", for flame graph tools", &folded),
	OPT_NUMBER('n', "top", "N", "stacks to list (default: 10 in text, else all; 0 for all)",
		   &top, 0, U32_MAX),
	OPT_JSON,
	OPT_CSV,
	OPT_FILTER,
	OPT_END
};

const struct command stacks_command = {
	.name = "stacks",
	.summary = "show time off the CPU, by stack",
	.operands = "[FILE]",
	.description =
		"Add up the time that the chosen threads slept or waited, by name, reason and\n"
		"stack. 'schedmon record --stacks' adds the program's own functions.\n"
		"FILE is " DEFAULT_TRACE_PATH " by default.\n",
	.examples =
		"schedmon stacks --comm postgres\n"
		"schedmon stacks --folded | flamegraph.pl --countname ns > off-cpu.svg\n",
	.options = options,
	.max_operands = 1,
	.run = run_stacks,
};
