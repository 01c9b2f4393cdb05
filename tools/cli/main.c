// SPDX-License-Identifier: GPL-2.0-only
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/heap.h"
#include "cli/command.h"
#include "cli/common/chosen.h"
#include "cli/common/progress.h"
#include "io/outfile.h"

/* Run as schedmon-NAME, the program is the command NAME. */
#define ALIAS_PREFIX	"schedmon-"

static const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "cli/commands.h"
#undef COMMAND
	NULL
};

static const char examples[] =
	"schedmon record -- make -j8      record the whole machine while a command runs\n"
	"schedmon summary                 see who waited, and what measuring cost\n"
	"schedmon why --comm 'redis*'     find out why those threads waited\n"
	"schedmon why trace.dat           the same for a trace from ftrace, trace-cmd or perf\n"
	"schedmon replay --cpus 2         see what would happen on two CPUs\n";

static void print_examples(const char *lines)
{
	puts("\nExamples:");
	while (*lines) {
		int length = strcspn(lines, "\n");

		printf("%s%.*s\n", length ? "  " : "", length, lines);
		lines += length + !!lines[length];
	}
}

static int print_help(void)
{
	puts("Usage: schedmon COMMAND [OPTION]... [ARGUMENT]...\n\n"
	     "Why did my thread wait, what would fix it, and what did measuring cost?\n\n"
	     "Commands:");
	for (const struct command *const *command = commands; *command; command++)
		printf("  %-10s %s\n", (*command)->name, (*command)->summary);
	print_examples(examples);
	puts("\nSee 'schedmon COMMAND --help' for a command's options, and 'schedmon --version'.");
	return STATUS_DONE;
}

/* Its last operand is a trace, for which the user may give several pieces. */
static bool takes_pieces(const struct command *command)
{
	const char *last = command->operands ? strrchr(command->operands, '[') : NULL;

	return last && !strcmp(last, "[FILE]") && options_find(command->options, "from");
}

static int print_command_help(const struct command *command)
{
	printf("Usage: schedmon %s [OPTION]...%s%s%s\n\n%s\n", command->name,
	       command->operands ? " " : "", command->operands ?: "",
	       takes_pieces(command) ? "..." : "", command->description ?: "");
	options_print_help(command->options);
	if (command->examples)
		print_examples(command->examples);
	return STATUS_DONE;
}

static const struct command *find_command(const char *name)
{
	for (const struct command *const *command = commands; *command; command++) {
		if (!strcmp((*command)->name, name))
			return *command;
	}
	return NULL;
}

static int check_operands(const struct command *command, int argc, char **argv)
{
	if (argc < command->min_operands)
		return pr_err("%s needs %s (see 'schedmon %s --help')", command->name,
			      command->operands, command->name);
	if (argc > command->max_operands && !command->wraps_program && !takes_pieces(command))
		return pr_err("unexpected argument '%s' (see 'schedmon %s --help')",
			      argv[command->max_operands], command->name);
	return 0;
}

static bool wants_version(int argc, char **argv)
{
	return argc > 1 && (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V"));
}

static int print_version(void)
{
	puts("schedmon " SCHEDMON_VERSION);
	return STATUS_DONE;
}

/* Then the usual statuses could be mistaken for that program's. */
static bool names_program(const struct command *command, int argc, char **argv)
{
	for (int i = 1; command->wraps_program && i + 1 < argc; i++) {
		if (!strcmp(argv[i], "--"))
			return true;
	}
	return false;
}

static int run_reading_command(const struct command *command, int argc, char **argv)
{
	const struct cli_option *output = options_find(command->options, "output");
	const char *out_path = output ? *(const char **)output->value : "-";

	if (argc > command->max_operands) {
		chosen_pieces = (const char *const *)argv + command->max_operands - 1;
		argc = command->max_operands;
	}
	for (size_t i = 0; output && out_path && chosen_pieces && chosen_pieces[i]; i++) {
		if (outfile_check_not_source(out_path, chosen_pieces[i]))
			return STATUS_USAGE;
	}
	heap_use_huge_pages();
	progress_enable(out_path && !strcmp(out_path, "-"));
	return command->run(argc, argv);
}

static int run_command(const struct command *command, int argc, char **argv)
{
	int first, status;

	if (wants_version(argc, argv))
		return print_version();
	argv[0] = (char *)command->name;
	first = options_parse(command->options, argc, argv, command->wraps_program);
	if (first == OPTIONS_HELP)
		return print_command_help(command);
	if (first < 0 || check_operands(command, argc - first, argv + first))
		return names_program(command, argc, argv) ? STATUS_WRAPPER_FAILED : STATUS_USAGE;
	if (options_find(command->options, "from"))
		status = run_reading_command(command, argc - first, argv + first);
	else
		status = command->run(argc - first, argv + first);
	return status < 0 ? STATUS_FAILED : status;
}

static int dispatch(int argc, char **argv)
{
	const char *program = program_invocation_short_name;
	const struct command *command = NULL;
	bool help;

	if (!strncmp(program, ALIAS_PREFIX, strlen(ALIAS_PREFIX)))
		command = find_command(program + strlen(ALIAS_PREFIX));
	if (command)
		return run_command(command, argc, argv);

	if (wants_version(argc, argv))
		return print_version();
	help = argc < 2 || !strcmp(argv[1], "help") || !strcmp(argv[1], "--help") ||
	       !strcmp(argv[1], "-h");
	if (help && argc <= 2)
		return print_help();

	command = find_command(argv[1 + help]);
	if (!command) {
		pr_err("unknown %s '%s' (see 'schedmon --help')",
		       argv[1 + help][0] == '-' ? "option" : "command", argv[1 + help]);
		return STATUS_USAGE;
	}
	return help ? print_command_help(command) : run_command(command, argc - 1, argv + 1);
}

static void do_nothing(int signo)
{
}

int main(int argc, char **argv)
{
	int status;

	/* For the width of names alone: numbers and messages are the same everywhere. */
	setlocale(LC_CTYPE, "");
	/* Makes a file size limit a write error. Unlike SIG_IGN, a child does not inherit this. */
	signal(SIGXFSZ, do_nothing);

	status = dispatch(argc, argv);
	if (status != STATUS_FAILED && flush_checked(stdout, "standard output"))
		return STATUS_FAILED;
	return status;
}
