/* SPDX-License-Identifier: GPL-2.0-only */
/* A command is a file or a folder that defines NAME_command, and one line of cli/commands.h. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "cli/common/options.h"

#define DEFAULT_TRACE_PATH	"schedmon.data"

enum exit_status {
	STATUS_DONE		= 0,
	STATUS_FAILED		= 1,
	STATUS_USAGE		= 2,
	STATUS_RULE_BROKEN	= 3,
	/* Of a command that returns another program's status, as in timeout(1). */
	STATUS_WRAPPER_FAILED	= 125,
	STATUS_CANNOT_RUN	= 126,
	STATUS_NOT_FOUND	= 127,
};

struct command {
	const char *name;
	const char *summary;		/* one short line, for the list of commands */
	const char *operands;		/* "[FILE]" */
	const char *description;	/* for --help: lines, each with its newline */
	const char *examples;		/* likewise; --help indents them */
	const struct cli_option *options;
	int min_operands;
	int max_operands;
	/* Any operands are a program to run. With one, wrong usage is status 125. */
	bool wraps_program;
	/*
	 * Gets the operands alone, and argv[argc] is NULL. Returns the exit status, or -1 for
	 * STATUS_FAILED. A failure to write stdout is found and reported afterwards.
	 */
	int (*run)(int argc, char **argv);
};

#define COMMAND(name) extern const struct command name##_command;
#include "cli/commands.h"
#undef COMMAND

#endif
