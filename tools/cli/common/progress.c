// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <signal.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/units.h"
#include "cli/common/progress.h"
#include "output/escape.h"

#define QUIET_NS	NSEC_PER_SEC
#define INTERVAL_NS	(100 * NSEC_PER_MSEC)
#define NAME_WIDTH	32
#define ERASE_LINE	"\033[K"

static u64 start_ns, updated_ns;
static bool watches_stdout, shown;

void progress_enable(bool result_on_stdout)
{
	start_ns = clock_ns(CLOCK_MONOTONIC_COARSE);
	updated_ns = start_ns;
	watches_stdout = result_on_stdout;
}

static bool reader_has_gone(void)
{
	struct pollfd out = { STDOUT_FILENO };

	return poll(&out, 1, 0) > 0 && out.revents & (POLLERR | POLLHUP);
}

/* Not from the background, nor across output that has begun, which stdout's buffer gives away. */
static bool has_terminal(void)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);
	struct stat out;

	return isatty(STDERR_FILENO) && (foreground <= 0 || foreground == getpgrp()) &&
	       (!__fbufsize(stdout) || (!fstat(STDOUT_FILENO, &out) && !S_ISFIFO(out.st_mode) &&
					!isatty(STDOUT_FILENO)));
}

int progress_update(const char *name, u64 events, double share)
{
	u64 now_ns = clock_ns(CLOCK_MONOTONIC_COARSE);
	char percent[16] = "";

	if (!start_ns || now_ns - updated_ns < INTERVAL_NS)
		return 0;
	updated_ns = now_ns;
	if (watches_stdout && reader_has_gone()) {
		progress_end();
		raise(SIGPIPE);
		errno = EPIPE;
		return pr_errno("cannot write standard output");
	}
	if (now_ns - start_ns < QUIET_NS || !has_terminal()) {
		progress_end();
		return 0;
	}
	if (share > 0 && share < 1)
		snprintf(percent, sizeof(percent), "%d%%, ", (int)(100 * share));
	name = printable(basename(name));
	fprintf(stderr, "Reading %.*s: %s%s events" ERASE_LINE "\r",
		(int)text_fit(name, NAME_WIDTH), name, percent, count_text(events));
	shown = true;
	return 0;
}

void progress_end(void)
{
	if (shown)
		fputs(ERASE_LINE, stderr);
	shown = false;
}
