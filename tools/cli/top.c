// SPDX-License-Identifier: GPL-2.0-only
/* schedmon top: follows the rings with the model, and makes a frame of each interval. */
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "cli/command.h"
#include "cli/common/chosen.h"
#include "cli/common/live_command.h"
#include "cli/common/live_filter.h"
#include "cli/common/live_model.h"
#include "io/outfile.h"
#include "views/top/top.h"

#define BATCH_WIDTH	100

static struct top_view view = { .sort = SORT_WAIT, .width = BATCH_WIDTH, .all_cpus = true };
static u64 interval_ns = NSEC_PER_SEC, count = U64_MAX, max_rows = 15, priority;
static bool batch;
static int by = BY_THREAD;

struct top {
	struct device *device;
	struct top_screen *screen;	/* NULL for batches */
	int signal_fd;
	struct event_cost cost;		/* in all, as of the last frame */

	struct live_model live;
	struct intervals intervals;
};

static int start_model(struct top *top)
{
	if (live_model_start(&top->live, top->device))
		return -1;
	intervals_attach(&top->intervals, &top->live.filter);
	top->intervals.by = by;
	return 0;
}

static void stop_model(struct top *top)
{
	live_model_stop(&top->live);
	intervals_free(&top->intervals);
}

/* Puts in the frame what the module says of itself. */
static int ask_module(struct top *top, struct top_frame *frame)
{
	struct event_cost before = top->cost;
	struct module_config config;
	struct module_stats totals;

	if (client_get_config(top->device->client, &config) ||
	    client_get_totals(top->device->client, &totals))
		return -1;
	top->cost.probe_ns = stats_total_cost(&totals).ns;
	top->cost.reader_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	*frame = (struct top_frame){
		.hostname = top->device->info.hostname,
		.time = time(NULL),
		.nr_cpus = totals.nr_cpus,
		.cost.probe_ns = top->cost.probe_ns - before.probe_ns,
		.cost.reader_ns = top->cost.reader_ns - before.reader_ns,
		.disabled = !config.enable,
	};
	return 0;
}

static int show_frame(struct top *top, bool first)
{
	struct top_frame frame;

	if (live_catch_up(top->live.source) || ask_module(top, &frame) ||
	    model_read(top->live.model, top->live.source))
		return -1;
	intervals_cut(&top->intervals, &frame.interval);
	if (top->screen) {
		top_screen_show(top->screen, &frame);
	} else {
		if (chosen_format == OUTPUT_JSON) {
			top_print_json(stdout, &frame, &view);
		} else {
			fputs(first ? "" : "\n", stdout);
			top_print_text(stdout, &frame, &view);
		}
		interval_free(&frame.interval);
	}
	if (flush_checked(stdout, "standard output"))
		return -1;
	if (frame.disabled || !live_model_is_stale(&top->live))
		return 0;
	stop_model(top);
	return start_model(top);
}

/* Sleeps until there is work, or until @until_ns. Gives false if it is time to quit. */
static bool attend(struct top *top, u64 until_ns)
{
	u64 now_ns = clock_ns(CLOCK_MONOTONIC);
	struct timespec timeout = to_timespec(min(max(until_ns, now_ns) - now_ns, LIVE_ROUND_NS));
	struct pollfd fds[] = {
		{ top->signal_fd, POLLIN },
		{ top->screen ? STDIN_FILENO : -1, POLLIN },
		{ top->device->fd, POLLIN },
	};

	ppoll(fds, ARRAY_SIZE(fds), &timeout, NULL);
	if (fds[0].revents || fds[1].revents & ~POLLIN)
		return false;
	return !top->screen || top_screen_react(top->screen);
}

static int follow(struct top *top)
{
	/* Nobody wants to look at an empty screen for a whole interval. */
	u64 due_ns = clock_ns(CLOCK_MONOTONIC) +
		     min(interval_ns, top->screen ? LIVE_ROUND_NS : U64_MAX);
	int err = 0;

	for (u64 shown = 0; !err && shown < count && attend(top, due_ns);) {
		u64 now_ns = clock_ns(CLOCK_MONOTONIC);

		if (now_ns < due_ns) {
			err = model_read(top->live.model, top->live.source);
			continue;
		}
		err = show_frame(top, !shown++);
		/* After a stop, go on from now, and do not catch up. */
		due_ns = (now_ns - due_ns < interval_ns / 2 ? due_ns : now_ns) + interval_ns;
	}
	return err;
}

static bool wants_screen(void)
{
	return !batch && chosen_format == OUTPUT_TEXT && isatty(STDIN_FILENO) &&
	       isatty(STDOUT_FILENO) && strcmp(getenv("TERM") ?: "dumb", "dumb");
}

static int start(struct top *top)
{
	struct top_frame before;

	top->signal_fd = signals_open(0, NULL, NULL);
	if (top->signal_fd < 0 || take_priority(priority) || live_filter_prepare(top->device) ||
	    start_model(top) || ask_module(top, &before))
		return -1;
	view.max_rows = max_rows;
	if (!wants_screen())
		return 0;
	top->screen = top_screen_open(&view);
	return top->screen ? 0 : -1;
}

static int run_top(int argc, char **argv)
{
	struct top top = { .device = device_open(true) };
	int err = top.device ? start(&top) ?: follow(&top) : -1;

	if (top.screen)
		top_screen_close(top.screen);
	stop_model(&top);
	device_close(top.device);
	return err;
}

static int option_interval(const struct cli_option *option, const char *what, const char *text)
{
	return parse_interval(what, text, option->value);
}

static const struct cli_option options[] = {
	OPT_CALLBACK('d', "interval", "DURATION", "the time that each frame covers (default: 1s)",
		     option_interval, &interval_ns),
	OPT_NUMBER('n', "count", "N", "end after this many frames", &count, 1, U64_MAX),
	OPT_CHOICE('s', "sort", "the column that orders the rows (default: wait)", &view.sort,
		   top_sort_names),
	OPT_CHOICE(0, "by", "what a row stands for (default: thread)", &by, grouping_names),
	OPT_FLAG('b', "batch", "print plain batches, even on a terminal", &batch),
	OPT_NUMBER(0, "top", "N", "rows in each batch (default: 15; 0 for all)", &max_rows, 0,
		   U32_MAX),
	OPT_CALLBACK(0, "json", NULL, "print each batch as a line of JSON", option_format, NULL),
	OPT_PRIORITY(&priority),
	OPT_LIVE_FILTER,
	OPT_END
};

const struct command top_command = {
	.name = "top",
	.summary = "show who is waiting for a CPU now, and who delays them",
	.description =
		"Show the CPUs, the worst waiters and who delays them, the lengths of waits,\n"
		"and what measuring costs, live. Press ? for the keys. Without a terminal,\n"
		"print plain batches. The module is loaded if need be.\n",
	.examples =
		"schedmon top\n"
		"schedmon top --by cgroup\n"
		"schedmon top --cgroup /system.slice --sort max\n"
		"schedmon top -d 10s -n 6 > minute.txt\n"
		"schedmon top --json -n 1 | jq '.tasks[0].blame'\n",
	.options = options,
	.run = run_top,
};
