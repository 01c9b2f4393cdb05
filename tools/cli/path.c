// SPDX-License-Identifier: GPL-2.0-only
/* schedmon path: the critical path of a command or a thread. */
#include "analysis/shares.h"
#include "base/error.h"
#include "cli/command.h"
#include "cli/common/reading.h"
#include "output/escape.h"
#include "views/path.h"

static u64 top = 10;

static int answer(struct reading *reading, struct path *path)
{
	const struct task *task = path_choose(path);

	if (!task)
		return pr_err("%s has no recorded command to follow (choose a thread with --tid, "
			      "--pid or --comm)", reading->info->name);
	if (!path_find(path, task))
		return pr_err("%s did not live in the chosen time ('schedmon timeline --tid %u' "
			      "shows when it did)", printable(task_text(task)),
			      task->local_tid ?: task->tid);
	path_print(&reading->output, path, top);
	return 0;
}

static int run_path(int argc, char **argv)
{
	struct reading reading;
	struct path path = {};
	int ret;

	if (chosen_filter.by_cpu) {
		pr_err("--cpu does not apply to a path, which goes from CPU to CPU");
		return STATUS_USAGE;
	}
	ret = reading_open(&reading, argv[0], 0);
	if (!ret) {
		path_attach(&path, reading.filter);
		ret = reading_run(&reading) ?: answer(&reading, &path);
	}
	reading_close(&reading);
	path_free(&path);
	return ret;
}

static const struct cli_option options[] = {
	OPT_NUMBER('n', "top", "N", "totals and steps to list in text (default: 10; 0 for all)",
		   &top, 0, U32_MAX),
	OPT_JSON,
	OPT_CSV,
	OPT_FILTER,
	OPT_END
};

const struct command path_command = {
	.name = "path",
	.summary = "show the critical path of a command or a thread",
	.operands = "[FILE]",
	.description =
		"Show what the recorded command, or the chosen thread, spent its time on. Each\n"
		"sleep that another task ended is replaced by what that task was doing, to any\n"
		"depth. Totals by program and reason come first, then the steps, which are all\n"
		"that CSV has.\n"
		"FILE is " DEFAULT_TRACE_PATH " by default.\n",
	.examples =
		"schedmon record -- make -j4 && schedmon path\n"
		"schedmon path --tid 1234 --from 4.5s --to 4.7s\n"
		"schedmon path --comm make --json trace.dat | jq .totals\n",
	.options = options,
	.max_operands = 1,
	.run = run_path,
};
