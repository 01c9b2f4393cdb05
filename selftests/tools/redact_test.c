// SPDX-License-Identifier: GPL-2.0-only
/* What a trace keeps of a program's arguments. */
#include <kselftest_harness.h>

#include "base/redact.h"

/* Each word of @line ends with a '|'. */
static const char *redacted(const char *line)
{
	static char text[REDACTED_SIZE];
	size_t size = strlen(line);
	char *words = malloc(size);

	for (size_t i = 0; i < size; i++)
		words[i] = line[i] == '|' ? '\0' : line[i];
	redact_arguments(text, words, size);
	free(words);
	return text;
}

TEST(files_subcommands_and_numbers_are_kept)
{
	EXPECT_STREQ("-O2 -c src/main.c -o main.o", redacted("cc|-O2|-c|src/main.c|-o|main.o|"));
	EXPECT_STREQ("fetch --depth 1", redacted("git|fetch|--depth|1|"));
	EXPECT_STREQ("", redacted("true|"));
	EXPECT_STREQ("", redacted(""));
}

TEST(what_may_be_a_secret_is_left_out)
{
	EXPECT_STREQ("--password ... db", redacted("sql|--password|hunter|db|"));
	EXPECT_STREQ("--dsn=... PIN=... db", redacted("sql|--dsn=hunter|PIN=1234|db|"));
	EXPECT_STREQ("-p...", redacted("mysql|-phunter|"));
	EXPECT_STREQ("-a ... get", redacted("redis-cli|-a|hunter|get|"));
	EXPECT_STREQ("...", redacted("curl|https://me:hunter@host/|"));
	EXPECT_STREQ("-c ...", redacted("sh|-c|echo hunter|"));
	EXPECT_STREQ("...", redacted("deploy|ghp_a8Xk2Lq9Zr7Tb4Wm|"));
	EXPECT_STREQ("... ...", redacted("any|\033[31m|\xff|"));
	EXPECT_STREQ("one ...", redacted("cut|one|tw"));
}

TEST(a_long_line_is_cut)
{
	char line[2000] = "ld|";

	for (int length = 1; length < 20; length++) {
		line[3] = '\0';
		while (strlen(line) < sizeof(line) - 30)
			sprintf(line + strlen(line), "%.*s|", length, "abcdefghijklmnopqrst");
		EXPECT_GT(strlen(redacted(line)), REDACTED_SIZE - 32);
		EXPECT_STREQ(" ...", strrchr(redacted(line), ' '));
	}
}

TEST_HARNESS_MAIN
