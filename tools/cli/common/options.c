// SPDX-License-Identifier: GPL-2.0-only
#include <getopt.h>
#include <stdio.h>

#include "base/array.h"
#include "base/error.h"
#include "base/parse.h"
#include "base/units.h"
#include "cli/common/options.h"

#define HELP_COLUMN	28
#define ARGUMENT_SIZE	80
#define FIRST_LONG_CODE	256

/* A table and its groups, as getopt_long() wants them. */
struct parser {
	ARRAY(const struct cli_option *) options;
	ARRAY(struct option) names;
	ARRAY(char) letters;
};

static const struct cli_option help_option = { 'h', "help", NULL, "show this help" };

int option_flag(const struct cli_option *option, const char *what, const char *text)
{
	*(bool *)option->value = true;
	return 0;
}

int option_string(const struct cli_option *option, const char *what, const char *text)
{
	if (!*text)
		return pr_err("%s: %s is empty", what, option->argument);
	*(const char **)option->value = text;
	return 0;
}

int option_number(const struct cli_option *option, const char *what, const char *text)
{
	return parse_u64(what, text, option->lowest, option->highest, option->value);
}

int option_duration(const struct cli_option *option, const char *what, const char *text)
{
	if (parse_duration(what, text, option->value))
		return -1;
	if (*(u64 *)option->value < option->lowest)
		return pr_err("%s: %s is too short (the least is %s)", what, text,
			      duration_text(option->lowest));
	return 0;
}

int option_size(const struct cli_option *option, const char *what, const char *text)
{
	if (parse_size(what, text, option->value))
		return -1;
	if (*(u64 *)option->value < option->lowest)
		return pr_err("%s: %s is too small (the least is %s)", what, text,
			      size_text(option->lowest));
	return 0;
}

int option_choice(const struct cli_option *option, const char *what, const char *text)
{
	int index = parse_choice(what, text, option->choices);

	if (index < 0)
		return -1;
	*(int *)option->value = index;
	return 0;
}

static void add_option(struct parser *parser, const struct cli_option *option)
{
	int code = FIRST_LONG_CODE + parser->options.nr;

	array_push(&parser->options, option);
	array_push(&parser->names, { option->name, !!option->argument, NULL, code });
	if (option->letter)
		array_push(&parser->letters, option->letter);
	if (option->letter && option->argument)
		array_push(&parser->letters, ':');
}

static void add_table(struct parser *parser, const struct cli_option *table)
{
	for (; table && (table->name || table->group); table++) {
		if (table->group)
			add_table(parser, table->group);
		else
			add_option(parser, table);
	}
}

static const struct cli_option *find_option(const struct parser *parser, int code)
{
	if (code >= FIRST_LONG_CODE)
		return parser->options.items[code - FIRST_LONG_CODE];
	array_for_each(option, &parser->options) {
		if (code && (*option)->letter == code)
			return *option;
	}
	return NULL;
}

/* "FILE", or "auto|name|pool". */
static const char *format_argument(char text[ARGUMENT_SIZE], const struct cli_option *option)
{
	size_t length = 0;

	if (!option->choices)
		return option->argument;
	for (const char *const *choice = option->choices; *choice; choice++) {
		snprintf(text + length, ARGUMENT_SIZE - length, "%s%s", length ? "|" : "", *choice);
		length = strlen(text);
	}
	return text;
}

#define argument_text(option)	format_argument((char [ARGUMENT_SIZE]) {}, option)

/* getopt_long() takes the start of a name, and does not say if it fits none or several. */
static int report_unknown(const struct parser *parser, const char *word, const char *command)
{
	int length = strcspn(word, "=");
	const char *first = NULL;

	array_for_each(option, &parser->options) {
		if (length <= 2 || strncmp((*option)->name, word + 2, length - 2))
			continue;
		if (first)
			return pr_err("option '%.*s' is ambiguous: it could be --%s or --%s",
				      length, word, first, (*option)->name);
		first = (*option)->name;
	}
	return pr_err("unknown option '%s' (see 'schedmon %s --help')", word, command);
}

static int report_misuse(const struct parser *parser, char **argv)
{
	const struct cli_option *option = find_option(parser, optopt);
	const char letter[] = { '-', optopt, '\0' };

	if (!option)
		return report_unknown(parser, optopt ? letter : argv[optind - 1], argv[0]);
	if (option->argument)
		return pr_err("--%s needs a value: %s", option->name, argument_text(option));
	return pr_err("--%s takes no value", option->name);
}

static int run_parser(const struct parser *parser, int argc, char **argv)
{
	char what[64];
	int code;

	optind = 0;
	opterr = 0;
	while ((code = getopt_long(argc, argv, parser->letters.items, parser->names.items,
				   NULL)) != -1) {
		const struct cli_option *option = find_option(parser, code);

		if (!option)
			return report_misuse(parser, argv);
		if (option == &help_option)
			return OPTIONS_HELP;
		snprintf(what, sizeof(what), "--%s", option->name);
		if (option->parse(option, what, optarg))
			return -1;
	}
	return optind;
}

int options_parse(const struct cli_option *table, int argc, char **argv, bool stop_at_operand)
{
	struct parser parser = {};
	int ret;

	if (stop_at_operand)
		array_push(&parser.letters, '+');
	add_table(&parser, table);
	add_option(&parser, &help_option);
	array_push(&parser.letters, '\0');
	array_add(&parser.names);

	ret = run_parser(&parser, argc, argv);
	array_free(&parser.options);
	array_free(&parser.names);
	array_free(&parser.letters);
	return ret;
}

const struct cli_option *options_find(const struct cli_option *table, const char *name)
{
	const struct cli_option *found = NULL;

	for (; !found && table && (table->name || table->group); table++) {
		if (table->group)
			found = options_find(table->group, name);
		else if (!strcmp(table->name, name))
			found = table;
	}
	return found;
}

static void print_option(const struct cli_option *option)
{
	int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");

	width += printf("--%s", option->name);
	if (option->argument)
		width += printf(" %s", argument_text(option));
	if (width > HELP_COLUMN - 2) {
		putchar('\n');
		width = 0;
	}
	printf("%*s", HELP_COLUMN - width, "");
	for (const char *c = option->help; *c; c++)
		printf("%c%*s", *c, *c == '\n' ? HELP_COLUMN : 0, "");
	putchar('\n');
}

/* A group with no heading is listed among the options of the table that includes it. */
static void print_options(const struct cli_option *table)
{
	for (; table && (table->name || table->group); table++) {
		if (table->name)
			print_option(table);
		else if (!table->help)
			print_options(table->group);
	}
}

void options_print_help(const struct cli_option *table)
{
	puts("Options:");
	print_options(table);
	print_option(&help_option);
	for (; table && (table->name || table->group); table++) {
		if (table->group && table->help) {
			printf("\n%s:\n", table->help);
			print_options(table->group);
		}
	}
}
