// SPDX-License-Identifier: GPL-2.0-only
/* schedmon record: drains the rings to a file, for a time or while a COMMAND runs. */
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/common/live_command.h"
#include "cli/record/child.h"
#include "kernel/arguments.h"
#include "kernel/recording.h"
#include "kernel/user_stacks/user_stacks.h"

/* How long a COMMAND has to end, after --duration or a failure to record. */
#define GRACE_NS	(3 * NSEC_PER_SEC)

static struct recording_options wanted = { .path = DEFAULT_TRACE_PATH };
static u64 duration_ns, priority;
static u32 sleep_min_us = CONFIG_UNCHANGED;
static bool no_arguments, quiet, with_stacks;

struct session {
	struct device *device;
	struct user_stacks *stacks;
	struct recording recording;
	struct child child;
	sigset_t signals;
	int signal_fd;
	int execs_fd;
	int stop_signal;	/* that ended the recording, or 0 */
	bool from_terminal;	/* so the COMMAND has had it too */
	bool progress;
	char *command;
};

static void print_totals(const struct session *session, const char *before, const char *after)
{
	struct recording_totals totals = recording_totals(&session->recording);

	fprintf(stderr, "%s%s events in %s, %s lost, %s%s", before,
		count_text(totals.tally.events), duration_text(totals.duration_ns),
		totals.tally.lost ? count_text(totals.tally.lost) : "none",
		size_text(totals.bytes), after);
}

static void print_result(const struct session *session)
{
	struct recording_totals totals = recording_totals(&session->recording);
	double cpu_ns = (double)max(totals.duration_ns, 1ULL) * session->device->rings.nr;

	if (totals.tally.lost > totals.tally.dropped)
		pr_warn("the recorder fell behind (try --priority, or a larger buffer_kb)");
	if (totals.tally.dropped)
		pr_warn("CPUs went over budget_ppm, and stopped recording for a time");
	if (totals.tally.disablings)
		pr_warn("the module was disabled, or the machine suspended: that is a gap");
	if (quiet)
		return;
	if (session->stacks)
		pr_info("%s sleeps have a user stack, and %s were skipped",
			count_text(user_stacks_totals(session->stacks).added),
			count_text(user_stacks_totals(session->stacks).skipped));
	print_totals(session, "schedmon: ", "");
	fprintf(stderr, " in %s; cost %s of CPU time in probes, %s in the recorder\n",
		strcmp(wanted.path, "-") ? wanted.path : "standard output",
		share_text(totals.cost.probe_ns / cpu_ns),
		share_text(totals.cost.reader_ns / cpu_ns));
}

/* Gives true if it is time to stop. */
static bool take_signal(struct session *session)
{
	struct signalfd_siginfo info;

	if (read(session->signal_fd, &info, sizeof(info)) != sizeof(info))
		return false;
	if (info.ssi_signo == SIGCHLD)
		return session->child.pid && child_reap(&session->child);
	stop_waiting_for_readers();
	session->stop_signal = info.ssi_signo;
	session->from_terminal = info.ssi_code == SI_KERNEL;
	return true;
}

/* The trace replaces an older one only once it is clear that there is something to record. */
static int confirm_start(struct session *session)
{
	int status = session->child.fd >= 0 ? child_check_exec(&session->child) : 0;

	return status ?: recording_publish(&session->recording);
}

/* Returns 0, -1, or the status for a COMMAND that cannot run. */
static int follow(struct session *session)
{
	u64 deadline_ns = duration_ns ? clock_ns(CLOCK_MONOTONIC) + duration_ns : U64_MAX;
	u64 shown_ns = 0;
	int status = 0;

	if (session->child.pid)
		child_release(&session->child);
	else
		status = confirm_start(session);

	for (u64 now_ns; !status && (now_ns = clock_ns(CLOCK_MONOTONIC)) < deadline_ns;) {
		struct timespec timeout = to_timespec(min(deadline_ns - now_ns,
							  CAPTURE_INTERVAL_MS * NSEC_PER_MSEC));
		struct pollfd fds[] = {
			{ session->child.fd, POLLIN },
			{ session->signal_fd, POLLIN },
			{ session->device->fd, POLLIN },
			{ session->execs_fd, POLLIN },
		};

		if (session->progress && now_ns - shown_ns > 200 * NSEC_PER_MSEC) {
			print_totals(session, "\rrecording: ", " (Ctrl-C ends it)\033[K");
			shown_ns = now_ns;
		}
		ppoll(fds, ARRAY_SIZE(fds), &timeout, NULL);
		if (fds[3].revents)
			arguments_take(session->execs_fd, session->child.pid,
				       &session->recording.capture);
		if (fds[1].revents && take_signal(session))
			break;
		status = fds[0].revents ? confirm_start(session) :
					  recording_drain(&session->recording);
	}
	if (session->progress)
		fputs("\r\033[K", stderr);
	return !status && session->child.fd >= 0 ? confirm_start(session) : status;
}

/* Ends a COMMAND that is still running. A second signal, or the end of its grace, kills it. */
static void end_child(struct session *session)
{
	struct child *child = &session->child;
	u64 deadline_ns = clock_ns(CLOCK_MONOTONIC) + GRACE_NS;

	if (child_reap(child))
		return;
	if (!session->from_terminal)
		kill(child->pid, session->stop_signal ?: SIGTERM);
	while (!child_reap(child) &&
	       (session->stop_signal || clock_ns(CLOCK_MONOTONIC) < deadline_ns)) {
		struct timespec timeout = to_timespec(100 * NSEC_PER_MSEC);
		int signo = sigtimedwait(&session->signals, NULL, &timeout);

		if (signo > 0 && signo != SIGCHLD)
			break;
	}
	child_kill(child);
	/* To be ended by --duration is no failure of the COMMAND. */
	if (!session->stop_signal)
		child->status = STATUS_DONE;
}

static char *join_words(char **words)
{
	char *text;
	size_t size;
	FILE *stream = xcheck(open_memstream(&text, &size));

	for (char **word = words; *word; word++)
		fprintf(stream, "%s%s", word == words ? "" : " ", *word);
	fclose(stream);
	return text;
}

static int prepare(struct session *session, char **command)
{
	sigset_t before;

	session->signal_fd = signals_open(SIGCHLD, &session->signals, &before);
	if (session->signal_fd < 0)
		return -1;

	if (command) {
		if (child_fork(&session->child, command, &before))
			return -1;
		session->command = join_words(command);
		session->device->info.command = session->command;
		session->device->info.command_tid = device_global_tid(session->device,
								      session->child.pid);
		/* Execs are announced with the pids of the initial namespace. */
		if (!no_arguments && session->device->info.command_tid == (u32)session->child.pid)
			session->execs_fd = arguments_listen();
	}
	/* A reader of the trace that goes away is then an error, which ends the COMMAND too. */
	signal(SIGPIPE, SIG_IGN);
	if (take_priority(priority))
		return -1;
	/* A line that is redrawn would mangle what the COMMAND prints on the same terminal. */
	session->progress = !quiet && isatty(STDERR_FILENO) && !(command && isatty(STDOUT_FILENO));
	return 0;
}

static int check_usage(bool has_command)
{
	if (wanted.keep && !wanted.rotate_bytes)
		return pr_err("--keep needs --rotate");
	if (has_command && !strcmp(wanted.path, "-"))
		return pr_err("-o - cannot be used with a COMMAND, which keeps standard output");
	return check_not_a_terminal(wanted.path);
}

static int record(struct session *session, char **command)
{
	int status;

	if (sleep_min_us != CONFIG_UNCHANGED && device_set_sleep_min(session->device, sleep_min_us))
		return -1;
	session->device->user_stacks = session->stacks;
	if (prepare(session, command) || (session->stacks && user_stacks_start(session->stacks)) ||
	    recording_start(&session->recording, session->device, &wanted))
		return -1;
	if (command && !quiet && isatty(STDERR_FILENO) && !session->progress)
		pr_info("recording until %s ends", command[0]);
	status = follow(session) ?: recording_finish(&session->recording);
	if (!status)
		print_result(session);
	return status;
}

static int run_record(int argc, char **argv)
{
	struct session session = { .child.fd = -1, .signal_fd = -1, .execs_fd = -1 };
	int status = -1;

	if (check_usage(argc))
		return argc ? STATUS_WRAPPER_FAILED : STATUS_USAGE;
	session.stacks = with_stacks ? user_stacks_new() : NULL;
	if (session.stacks || !with_stacks)
		session.device = device_open(true);
	if (session.device)
		status = record(&session, argc ? argv : NULL);
	arguments_stop(session.execs_fd);
	recording_free(&session.recording);
	user_stacks_free(session.stacks);
	device_close(session.device);
	free(session.command);

	/* A COMMAND that was never released exits when this is closed. */
	if (session.child.fd >= 0)
		close(session.child.fd);
	end_child(&session);
	if (status < 0)
		return argc ? STATUS_WRAPPER_FAILED : STATUS_FAILED;
	return status ?: session.child.status;
}

static const struct cli_option options[] = {
	OPT_STRING('o', "output", "FILE", "the trace (default: " DEFAULT_TRACE_PATH ")",
		   &wanted.path),
	OPT_DURATION('d', "duration", "stop after this long", &duration_ns, 1),
	OPT_PRIORITY(&priority),
	OPT_FLAG(0, "stacks", "add the user stack of each explained sleep", &with_stacks),
	OPT_SLEEP_MIN(&sleep_min_us),
	OPT_SIZE(0, "rotate", "at this size, move the trace to FILE.1, FILE.2... and go on",
		 &wanted.rotate_bytes, 16 << 10),
	OPT_NUMBER(0, "keep", "N", "with --rotate, keep only the newest N, of this run or earlier",
		   &wanted.keep, 1, 1000000),
	OPT_FLAG(0, "no-arguments", "leave out the arguments of the programs that COMMAND runs",
		 &no_arguments),
	OPT_FLAG('q', "quiet", "print only warnings and errors", &quiet),
	OPT_END
};

const struct command record_command = {
	.name = "record",
	.summary = "record the whole machine to a file",
	.operands = "[-- COMMAND...]",
	.description =
		"Record every CPU until Ctrl-C, the end of --duration, or the end of COMMAND,\n"
		"whose exit status is returned. The module is loaded if need be. An older FILE\n"
		"is kept as FILE.old.\n",
	.examples =
		"schedmon record -- hackbench\n"
		"schedmon record -d 30s -o busy.data\n"
		"schedmon record --priority 90 -- cyclictest -p 80 -D 10\n"
		"schedmon record --rotate 100M --keep 10\n",
	.options = options,
	.wraps_program = true,
	.run = run_record,
};
