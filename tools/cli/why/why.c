// SPDX-License-Identifier: GPL-2.0-only
/* schedmon why: the verdict, its evidence, and what to try. */
#include "cli/command.h"
#include "cli/why/why.h"

#define TEXT_INCIDENTS	3
#define MAX_INCIDENTS	1000

static struct why_options chosen_options;
static u64 top;

int why_open(struct why *why, struct reading *reading, const char *path,
	     const struct filter_spec *spec)
{
	if (reading_open_filtered(reading, path, READ_AGAIN, spec))
		return -1;
	why_survey(why, reading->filter);
	if (reading_run(reading) || reading_rewind(reading))
		return -1;
	why_explain(why, reading->filter);
	return 0;
}

static void print_answer(struct output *out, const struct why *why, const char *path)
{
	if (out->format == OUTPUT_JSON)
		why_print_json(out, why, path);
	else if (out->format == OUTPUT_CSV)
		why_print_blame(out, &why->all->all.blame);
	else
		why_print_text(out->file, why, path);
}

static int run_why(int argc, char **argv)
{
	struct reading reading;
	struct why *why;
	int ret;

	chosen_options.nr_incidents = top ?: chosen_format == OUTPUT_TEXT ? TEXT_INCIDENTS : 0;
	why = why_new(&chosen_options);
	ret = why_open(why, &reading, argv[0], &chosen_filter) ?: reading_run(&reading);
	if (!ret)
		print_answer(&reading.output, why, argv[0]);
	reading_close(&reading);
	why_free(why);
	return ret;
}

static const struct cli_option options[] = {
	OPT_DURATION(0, "min", "waits this long are slow (default: 1ms or 10ms, as suits them)",
		     &chosen_options.min_ns, 1),
	OPT_FLAG(0, "follow-wakers", "explain the longest sleeps by the tasks that ended them",
		 &chosen_options.follow_wakers),
	OPT_NUMBER('n', "top", "N", "worst waits to list (default: 3, or 10 in JSON)", &top, 1,
		   MAX_INCIDENTS),
	OPT_JSON,
	OPT_CSV,
	OPT_FILTER,
	OPT_END
};

const struct command why_command = {
	.name = "why",
	.summary = "say where threads' time went, and what to fix",
	.operands = "[FILE]",
	.description =
		"Give a verdict on the chosen threads' time, then the account of all of it, who\n"
		"is to blame for the waits, the worst of them, and what to try. With no threads\n"
		"chosen, pick those that suffered most. CSV is the blame alone.\n"
		"FILE is " DEFAULT_TRACE_PATH " by default.\n",
	.examples =
		"schedmon why\n"
		"schedmon why --comm redis-server\n"
		"schedmon why --tid 1234 --follow-wakers --from 4.5s --to 4.7s\n"
		"schedmon why --pid 1234 --min 500us --json trace.dat | jq .causes\n",
	.options = options,
	.max_operands = 1,
	.run = run_why,
};
