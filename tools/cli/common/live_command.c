// SPDX-License-Identifier: GPL-2.0-only
#include <sched.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/parse.h"
#include "cli/common/live_command.h"
#include "uapi/netlink.h"

#define MIN_INTERVAL_NS		(10 * NSEC_PER_MSEC)

int option_sleep_min(const struct cli_option *option, const char *what, const char *text)
{
	u64 ns;

	if (parse_duration(what, text, &ns))
		return -1;
	if (ns > SCHEDMON_MAX_SLEEP_MIN_US * NSEC_PER_USEC)
		return pr_err("%s: %s is too long (the most is 1h)", what, text);
	*(u32 *)option->value = ns / NSEC_PER_USEC;
	return 0;
}

int signals_open(int another, sigset_t *blocked, sigset_t *before)
{
	sigset_t signals;
	int fd;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	if (another)
		sigaddset(&signals, another);
	/* Under nohup it is ignored, and blocking it would undo that. */
	if (signal(SIGHUP, SIG_IGN) != SIG_IGN) {
		signal(SIGHUP, SIG_DFL);
		sigaddset(&signals, SIGHUP);
	}
	sigprocmask(SIG_BLOCK, &signals, before);
	if (blocked)
		*blocked = signals;
	fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	return fd < 0 ? pr_errno("cannot wait for signals") : fd;
}

int take_priority(u64 priority)
{
	if (priority && sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ priority }))
		return pr_errno("cannot take FIFO priority %llu", priority);
	return 0;
}

int check_not_a_terminal(const char *path)
{
	if (!strcmp(path, "-") && isatty(STDOUT_FILENO))
		return pr_err("a trace is not for a terminal (give -o FILE)");
	return 0;
}

int parse_interval(const char *what, const char *text, u64 *ns)
{
	bool bare = *text && !text[strspn(text, "0123456789.")];
	char *duration = xasprintf("%s%s", text, bare ? "s" : "");
	int err = parse_duration(what, duration, ns);

	free(duration);
	return !err && *ns < MIN_INTERVAL_NS ? pr_err("%s must be at least 10ms", what) : err;
}
