// SPDX-License-Identifier: GPL-2.0-only
/* schedmon report: one HTML file, with the findings and a timeline. */
#include "base/error.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/report/findings.h"
#include "cli/why/why.h"
#include "io/outfile.h"
#include "output/json.h"
#include "report/lanes.h"
#include "report/page.h"
#include "report/trends.h"
#include "views/summary/summary.h"

struct report {
	struct reading reading;
	/* Two readings find what matters... */
	struct why *why;
	struct totals totals;
	struct density density;
	struct shown_threads shown;
	struct detail detail;
	/* ...and a third draws it. */
	struct lanes lanes;
	struct trends trends;
};

static const char *out_path;
static u64 max_slices = 1000000;

/* Whoever and whatever the findings point at must be there in the timeline. */
static void choose_what_to_keep(struct report *report)
{
	const struct why *why = report->why;
	ARRAY(struct window) moments = {};
	ARRAY(u32) leads = {};

	for (size_t i = 0; i < min(why->findings.nr, (size_t)REPORT_FINDINGS); i++) {
		const struct finding *finding = &why->findings.items[i];

		array_push(&leads, finding->who.task->utid);
		if (finding->end_ns)
			array_push(&moments, { finding->start_ns, finding->end_ns });
	}
	array_for_each(incident, &why->all->incidents) {
		array_push(&leads, incident->task->utid);
		array_push(&moments,
			   { incident->start_ns, incident->start_ns + incident->wait_ns });
	}
	shown_choose(&report->shown, &report->totals, leads.items, leads.nr);
	detail_choose(&report->detail, &report->density, max_slices, moments.items, moments.nr);
	report->detail.cell_ns = lanes_cell_ns(&report->detail, &report->shown, &report->totals);
	array_free(&moments);
	array_free(&leads);
}

static int read_trace(struct report *report, const char *path)
{
	struct reading *reading = &report->reading;

	if (why_open(report->why, reading, path, &chosen_filter))
		return -1;
	totals_attach(&report->totals, reading->filter);
	density_attach(&report->density, reading->filter);
	if (reading_run(reading))
		return -1;
	choose_what_to_keep(report);
	if (reading_rewind(reading))
		return -1;
	lanes_attach(&report->lanes, reading->filter, &report->shown, &report->detail);
	trends_attach(&report->trends, reading->filter, &report->detail);
	return reading_run(reading);
}

static void print_scope(struct output *out, const struct reading *reading)
{
	json_write(out, "file", json_text(reading->info->name));
	json_write(out, "nr_cpus", json_u64(model_count_cpus(reading->model)));
	json_write(out, "by_task", json_flag(reading->filter->by_task));
	json_write(out, "by_place", json_flag(reading->filter->by_place));
	json_write(out, "has_throttling", json_flag(reading->info->has & TRACE_HAS_THROTTLING));
}

static void write_page(struct report *report, FILE *file, const char *path)
{
	struct reading *explained = report->reading.earlier;
	struct output *out = &explained->output;

	*out = page_begin(file);
	json_begin_object(out, NULL);
	print_scope(out, explained);
	print_report_findings(out, report->why, path);
	print_summary_members(out, &report->totals, BY_THREAD, &report->shown.threads,
			      report->shown.nr_rows);
	lanes_print(&report->lanes, out);
	trends_print(&report->trends, out);
	json_end(out);
	page_end(file, report->lanes.tracks.items, report->lanes.tracks.nr);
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

static void report_free(struct report *report)
{
	shown_free(&report->shown);
	reading_close(&report->reading);
	why_free(report->why);
	totals_free(&report->totals);
	density_free(&report->density);
	detail_free(&report->detail);
	lanes_free(&report->lanes);
	trends_free(&report->trends);
}

static int run_report(int argc, char **argv)
{
	const char *trace_path = argv[0] ?: DEFAULT_TRACE_PATH;
	struct report report = {};
	struct outfile out;
	int ret;

	if (!out_path) {
		pr_err("report needs -o OUT.html (see 'schedmon report --help')");
		return STATUS_USAGE;
	}
	if (outfile_check_not_source(out_path, trace_path))
		return STATUS_USAGE;
	if (outfile_open_derived(&out, out_path, trace_path))
		return -1;

	report.why = why_new(&(struct why_options){});
	ret = read_trace(&report, argv[0]);
	if (ret) {
		outfile_abort(&out);
	} else {
		write_page(&report, out.file, argv[0]);
		ret = outfile_commit(&out);
	}
	if (!ret)
		warn_of_limits(&report);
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
		"Write a page with the findings, a timeline of each CPU and thread, a heat map of\n"
		"waits, queue lengths, the cost of measuring, and tables. It needs no network.\n"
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
