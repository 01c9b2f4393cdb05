// SPDX-License-Identifier: GPL-2.0-only
/* schedmon report: one HTML file, with the findings and a timeline. */
#include "base/error.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/why/why.h"
#include "io/outfile.h"
#include "views/report/report.h"

static const char *out_path;
static u64 max_slices = 1000000;

static int read_trace(struct reading *reading, struct why *why, struct report *report,
		      const char *path)
{
	if (why_open(why, reading, path, &chosen_filter))
		return -1;
	report_survey(report, reading->filter);
	if (reading_run(reading) || reading_rewind(reading))
		return -1;
	report_draw(report, reading->filter);
	return reading_run(reading);
}

static void warn_of_limits(const struct report *report)
{
	if (!detail_is_full(&report->detail))
		pr_warn("the timeline is coarsened, except around the worst waits: %s slices are "
			"more than %s (choose a part with --from and --to)",
			count_text(report->detail.nr_slices), count_text(max_slices));
	if (report->shown.nr_rows < report->shown.threads.list.nr)
		pr_warn("only %s of %s threads have a row (choose others with --comm or --pid)",
			count_text(report->shown.nr_rows),
			count_text(report->shown.threads.list.nr));
}

static int run_report(int argc, char **argv)
{
	const char *trace_path = argv[0] ?: DEFAULT_TRACE_PATH;
	struct report report = { .max_slices = max_slices };
	struct reading reading;
	struct outfile out;
	struct why *why;
	int ret;

	if (!out_path) {
		pr_err("report needs -o OUT.html (see 'schedmon report --help')");
		return STATUS_USAGE;
	}
	if (outfile_check_not_source(out_path, trace_path))
		return STATUS_USAGE;
	if (outfile_open_derived(&out, out_path, trace_path))
		return -1;

	why = why_new(&(struct why_options){});
	report.why = why;
	ret = read_trace(&reading, why, &report, argv[0]);
	if (ret) {
		outfile_abort(&out);
	} else {
		report_write(&report, out.file, argv[0]);
		ret = outfile_commit(&out);
	}
	if (!ret)
		warn_of_limits(&report);
	report_release(&report);
	reading_close(&reading);
	why_free(why);
	report_free(&report);
	return ret;
}

static const struct cli_option options[] = {
	OPT_STRING('o', "output", "OUT.html", "the file to write, or - for standard output",
		   &out_path),
	OPT_NUMBER(0, "max-slices", "N", "coarsen a trace with more (default: 1000000)",
		   &max_slices, 1000, 5000000),
	OPT_FILTER,
	OPT_END
};

const struct command report_command = {
	.name = "report",
	.summary = "write one HTML file with the findings and a zoomable timeline",
	.operands = "-o OUT.html [FILE]",
	.description =
		"Write a page with the findings, the critical path, a timeline of each CPU and\n"
		"thread, a flame graph, charts and tables. It needs no network.\n"
		"A long trace keeps its full detail only around the worst waits.\n"
		"FILE is " DEFAULT_TRACE_PATH " by default.\n",
	.examples =
		"schedmon report -o report.html\n"
		"schedmon report -o redis.html --comm redis-server\n"
		"schedmon report -o stall.html --from 4.5s --to 4.8s trace.dat\n",
	.options = options,
	.max_operands = 1,
	.run = run_report,
};
