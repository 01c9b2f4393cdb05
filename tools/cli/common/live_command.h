/* SPDX-License-Identifier: GPL-2.0-only */
/* Signals, priority and options for the commands that follow the running machine. */
#ifndef CLI_COMMON_LIVE_COMMAND_H
#define CLI_COMMON_LIVE_COMMAND_H

#include <signal.h>

#include "cli/common/options.h"

#define OPT_PRIORITY(value) \
	OPT_NUMBER(0, "priority", "FIFO", "run at this real-time priority, 1 to 99", value, 1, 99)

/* Stores microseconds. */
#define OPT_SLEEP_MIN(value) \
	OPT_CALLBACK(0, "sleep-min", "DURATION", "record where tasks slept, if for this long", \
		     option_sleep_min, POINTER_TO(u32, value))

int option_sleep_min(const struct cli_option *option, const char *what, const char *text);

/*
 * Blocks the signals that ask a program to end, and @another unless it is 0, and returns a signalfd
 * for them that never blocks. @blocked and @before, the mask as it was, may be NULL.
 */
int signals_open(int another, sigset_t *blocked, sigset_t *before);

/* Moves the caller to this SCHED_FIFO priority, unless it is 0. */
int take_priority(u64 priority);

/* Fails if a trace that is written to @path would go to a terminal. */
int check_not_a_terminal(const char *path);

/* As parse_duration(), but a bare number is seconds, as it is for vmstat and top. */
int parse_interval(const char *what, const char *text, u64 *ns);

#endif
