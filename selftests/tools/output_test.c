// SPDX-License-Identifier: GPL-2.0-only
#include <locale.h>

#include "kselftest_harness.h"
#include "base/types.h"
#include "output/escape.h"
#include "output/json.h"
#include "output/table.h"

TEST(a_terminal_gets_no_control_and_no_broken_utf8)
{
	EXPECT_STREQ("a b é 日本", printable("a b é 日本"));
	EXPECT_STREQ("\\x1b[2J\\x0a\\x7f", printable("\033[2J\n\177"));
	EXPECT_STREQ("\\xc2\\x9b\\xe2\\x80\\xae", printable("\xc2\x9b\xe2\x80\xae"));
	/* Cut short, overlong, a surrogate, and beyond Unicode. */
	EXPECT_STREQ("\\xe6\\x97", printable("\xe6\x97"));
	EXPECT_STREQ("\\xc0\\xaf", printable("\xc0\xaf"));
	EXPECT_STREQ("\\xed\\xa0\\x80", printable("\xed\xa0\x80"));
	EXPECT_STREQ("\\xf4\\x90\\x80\\x80", printable("\xf4\x90\x80\x80"));
}

TEST(names_stay_text_in_each_language)
{
	EXPECT_STREQ("\"a,\"\"b\"\"\"", escape(ESCAPE_CSV, "a,\"b\""));
	EXPECT_STREQ("'=1+1", escape(ESCAPE_CSV, "=1+1"));
	EXPECT_STREQ("\"' @a,b\"", escape(ESCAPE_CSV, " @a,b"));
	EXPECT_STREQ("&lt;/script&gt;&amp;&quot;&#39;", escape(ESCAPE_HTML, "</script>&\"'"));
	EXPECT_STREQ("\\\"\\\\\\\\x0a", escape(ESCAPE_PROMETHEUS, "\"\\\n"));
	EXPECT_STREQ("\\[a]\\*", escape(ESCAPE_GLOB, "[a]*"));
	EXPECT_STREQ("\n\\xff", escape(ESCAPE_UTF8, "\n\xff"));
}

/* Every byte alone, then awkward names, then random ones. */
static void make_name(char name[16], size_t number)
{
	static const char *const awkward[] = {
		"", "a/b", "it's $HOME `x`", "\n'\\\377a", "\t';echo run;'", "-\1", "%s\1", "\0011",
		"a\n\n", "\n\n", "\1)\"$(x)!!", "\\n\1", "=sh",
	};
	static const char alphabet[] = "\n\t\1\177\201\377 '\"\\$`()%-!*;#0n";

	memset(name, 0, 16);
	if (number < 255)
		name[0] = number + 1;
	else if (number - 255 < ARRAY_SIZE(awkward))
		strcpy(name, awkward[number - 255]);
	else
		for (size_t i = 0; i <= number % 15; i++)
			name[i] = alphabet[random() % strlen(alphabet)];
}

TEST(every_shell_gives_back_the_same_bytes)
{
	static const char *const shells[] = { "dash", "bash", "busybox sh" };
	char names[400][16], *script, *word = NULL;
	size_t size;
	FILE *stream = open_memstream(&script, &size);

	srandom(1);
	fputs("printf '%s\\0'", stream);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		make_name(names[i], i);
		fprintf(stream, " %s", escape(ESCAPE_SHELL, names[i]));
		/* As a pattern, it stays on one line, and is safe for a terminal. */
		word = (char *)escape(ESCAPE_SHELL, escape(ESCAPE_GLOB, names[i]));
		EXPECT_STREQ(word, printable(word));
	}
	fclose(stream);
	setenv("SCRIPT", script, 1);
	word = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(shells); i++) {
		setenv("UNDER_TEST", shells[i], 1);
		stream = popen("$UNDER_TEST -c \"$SCRIPT\"", "r");
		for (size_t j = 0; j < ARRAY_SIZE(names); j++) {
			ASSERT_LT(0, getdelim(&word, &size, '\0', stream));
			EXPECT_STREQ(names[j], word);
		}
		EXPECT_EQ(EOF, fgetc(stream));
		EXPECT_EQ(0, pclose(stream));
	}
	free(word);
	free(script);
}

static const char *print_table(enum output_format format, unsigned int flags)
{
	static const struct column columns[] = {
		{ "name", "name", .max_width = 8 },
		{ "utid" },
		{ "wait_ns", "waited", COLUMN_DURATION, 7 },
		{ "yielded", "yields", COLUMN_COUNT, .optional = true },
		{ NULL, "balance", COLUMN_SIGNED },
	};
	static char text[1024];
	struct output out = { fmemopen(text, sizeof(text), "w"), format };
	struct table *table = table_open(&out, NULL, columns, ARRAY_SIZE(columns), flags);

	table_text(table, "日本");
	table_u64(table, 1);
	table_u64(table, 1500000);
	table_u64(table, 0);
	table_s64(table, 1200);

	table_text(table, "=\xff\"long name");
	table_u64(table, 2);
	table_null(table);
	table_null(table);
	table_s64(table, -3);
	table_close(table);
	fclose(out.file);
	return text;
}

TEST(one_column_list_gives_text_csv_and_json)
{
	ASSERT_NE(NULL, setlocale(LC_CTYPE, "C.UTF-8"));
	EXPECT_STREQ("name       waited  balance\n"
		     "日本      1.50 ms   +1,200\n"
		     "=\\xff\"l~        -       -3\n", print_table(OUTPUT_TEXT, 0));
	EXPECT_STREQ("name   waited  yields  balance\n"
		     "日本  1.50 ms       0   +1,200\n"
		     "=\\xff\"l~    -       -       -3\n", print_table(OUTPUT_TEXT, TABLE_STREAM));
	EXPECT_STREQ("name,utid,wait_ns,yielded\n"
		     "日本,1,1500000,0\n"
		     "\"'=\\xff\"\"long name\",2,,\n", print_table(OUTPUT_CSV, 0));
	EXPECT_STREQ("[\n"
		     "  { \"name\": \"日本\", \"utid\": 1, "
		     "\"wait_ns\": 1500000, \"yielded\": 0 },\n"
		     "  { \"name\": \"=\\\\xff\\\"long name\", \"utid\": 2, \"wait_ns\": null, "
		     "\"yielded\": null }\n"
		     "]\n", print_table(OUTPUT_JSON, 0));
}

TEST(streamed_json_reads_back_and_is_safe_in_a_script)
{
	static const char name[] = "</script>\033\177\xc2\x9b£";
	char text[256];
	struct output out = { fmemopen(text, sizeof(text), "w"), OUTPUT_JSON, .in_script = true };
	struct json_object *document;

	json_begin_object(&out, NULL);
	json_begin_array(&out, "none");
	json_end(&out);
	json_write(&out, "name", json_text(name));
	json_write(&out, "most", json_u64(U64_MAX));
	json_end(&out);
	fclose(out.file);

	EXPECT_EQ(NULL, strpbrk(text, "<\033\177\x9b"));
	document = json_tokener_parse(text);
	ASSERT_NE(NULL, document);
	EXPECT_EQ(0, json_object_array_length(json_object_object_get(document, "none")));
	EXPECT_STREQ(name, json_object_get_string(json_object_object_get(document, "name")));
	EXPECT_EQ(U64_MAX, json_object_get_uint64(json_object_object_get(document, "most")));
	json_object_put(document);
}

TEST_HARNESS_MAIN
