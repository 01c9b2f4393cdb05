/* SPDX-License-Identifier: GPL-2.0-only */
/* A command's options are one table, which drives both the parser and --help. */
#ifndef CLI_COMMON_OPTIONS_H
#define CLI_COMMON_OPTIONS_H

#include "base/types.h"

struct cli_option {
	char letter;			/* 0 for none */
	const char *name;
	const char *argument;		/* as --help shows it; NULL if there is none */
	const char *help;
	/* Returns 0, or -1 after reporting the fault as one in @what, which is "--name". */
	int (*parse)(const struct cli_option *option, const char *what, const char *text);
	void *value;
	u64 lowest, highest;
	const char *const *choices;
	const struct cli_option *group;	/* another table to include, with @help as its heading */
};

#define POINTER_TO(type, pointer)	_Generic(pointer, type * : pointer)

#define OPT_FLAG(letter, name, help, value) \
	{ letter, name, NULL, help, option_flag, POINTER_TO(bool, value) }
#define OPT_STRING(letter, name, argument, help, value) \
	{ letter, name, argument, help, option_string, POINTER_TO(const char *, value) }
#define OPT_NUMBER(letter, name, argument, help, value, lowest, highest) \
	{ letter, name, argument, help, option_number, POINTER_TO(u64, value), lowest, highest }
/* A duration or a size below @lowest is refused. */
#define OPT_DURATION(letter, name, help, value, lowest) \
	{ letter, name, "DURATION", help, option_duration, POINTER_TO(u64, value), lowest }
#define OPT_SIZE(letter, name, help, value, lowest) \
	{ letter, name, "SIZE", help, option_size, POINTER_TO(u64, value), lowest }
/* Stores an index into @list, which ends with NULL, and which --help shows as the argument. */
#define OPT_CHOICE(letter, name, help, value, list) \
	{ letter, name, "CHOICE", help, option_choice, POINTER_TO(int, value), .choices = list }
#define OPT_CALLBACK(letter, name, argument, help, parse, value) \
	{ letter, name, argument, help, parse, value }
#define OPT_GROUP(heading, table)	{ .help = heading, .group = table }
#define OPT_END				{}

int option_flag(const struct cli_option *option, const char *what, const char *text);
int option_string(const struct cli_option *option, const char *what, const char *text);
int option_number(const struct cli_option *option, const char *what, const char *text);
int option_duration(const struct cli_option *option, const char *what, const char *text);
int option_size(const struct cli_option *option, const char *what, const char *text);
int option_choice(const struct cli_option *option, const char *what, const char *text);

#define OPTIONS_HELP	0

/*
 * Parses the options of the command named in argv[0]. Returns the index of its first operand,
 * OPTIONS_HELP for --help, or -1. Options may follow operands, unless @stop_at_operand.
 */
int options_parse(const struct cli_option *table, int argc, char **argv, bool stop_at_operand);
/* By its long name; NULL if @table and its groups have none. */
const struct cli_option *options_find(const struct cli_option *table, const char *name);
void options_print_help(const struct cli_option *table);

#endif
