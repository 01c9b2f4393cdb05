// SPDX-License-Identifier: GPL-2.0-only
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/cpulist.h"
#include "base/error.h"
#include "base/histogram.h"
#include "base/map.h"
#include "base/parse.h"
#include "base/units.h"
#include "io/outfile.h"
#include "io/spool.h"
#include "kselftest_harness.h"
#include "lib/capture.h"
#include "lib/random.h"

#define REFUSED	U64_MAX

/* A refusal must come with one line that names the option. */
static u64 parsed(int (*parse)(const char *, const char *, u64 *), const char *text)
{
	u64 value = 0;
	int ret;
	const char *message = stderr_of(ret = parse("--x", text, &value));

	if (!ret)
		return *message ? REFUSED - 1 : value;
	return strstr(message, "schedmon: --x: ") && !strchr(message, '\n')[1] ? REFUSED : 0;
}

static int parse_repeat(const char *what, const char *text, u64 *value)
{
	return parse_u64(what, text, 1, 1000, value);
}

TEST(junk_is_never_a_number)
{
	static const char *const junk[] = {
		"", "0", "1001", "-1", "+1", " 1", "1 ", "1x", "0x10", "1.5", "1\n2",
		"18446744073709551617",
	};
	s64 nice;

	for (size_t i = 0; i < ARRAY_SIZE(junk); i++) {
		EXPECT_EQ(REFUSED, parsed(parse_repeat, junk[i])) {
			TH_LOG("'%s'", junk[i]);
		}
	}
	EXPECT_EQ(10, parsed(parse_repeat, "010"));
	EXPECT_EQ(0, parse_s64("nice", "-20", -20, 19, &nice));
	EXPECT_EQ(-20, nice);
}

TEST(durations_need_a_unit_and_are_exact)
{
	static const char *const junk[] = {
		"5", "ms", "-1s", "1.s", "1e3s", "5 ", "5mss", "3000000h",
	};

	for (size_t i = 0; i < ARRAY_SIZE(junk); i++) {
		EXPECT_EQ(REFUSED, parsed(parse_duration, junk[i])) {
			TH_LOG("'%s'", junk[i]);
		}
	}
	EXPECT_EQ(0, parsed(parse_duration, "0"));
	EXPECT_EQ(250000, parsed(parse_duration, "250us"));
	EXPECT_EQ(500000, parsed(parse_duration, ".5 ms"));
	EXPECT_EQ(90 * NSEC_PER_SEC, parsed(parse_duration, "1.5m"));
	EXPECT_EQ(123456789123456789, parsed(parse_duration, "123456789.123456789s"));
}

TEST(sizes_are_powers_of_1024)
{
	EXPECT_EQ(4096, parsed(parse_size, "4096"));
	EXPECT_EQ(65536, parsed(parse_size, "64k"));
	EXPECT_EQ(3 << 29, parsed(parse_size, "1.5GiB"));
	EXPECT_EQ(REFUSED, parsed(parse_size, "1Q"));
	EXPECT_EQ(REFUSED, parsed(parse_size, "99999999T"));
}

TEST(cpu_lists_read_back)
{
	static const char *const junk[] = { "", "1,", "3-1", "1-", "-1", "8192", "1 2", "a" };
	struct cpulist list = {};
	char *text;

	ASSERT_EQ(0, parse_cpulist("--cpu", "8191,0-2,3,63-64,7", &list));
	text = format_cpulist(list.words, ARRAY_SIZE(list.words));
	EXPECT_STREQ("0-3,7,63-64,8191", text);
	free(text);
	for (size_t i = 0; i < ARRAY_SIZE(junk); i++)
		EXPECT_NE(NULL, strstr(stderr_of(parse_cpulist("--cpu", junk[i], &list)), "--cpu"));
}

TEST(figures_round_into_the_next_unit)
{
	EXPECT_STREQ("999 ns", duration_text(999));
	EXPECT_STREQ("10.0 us", duration_text(9999));
	EXPECT_STREQ("1.00 ms", duration_text(999999));
	EXPECT_STREQ("13.38 s", duration_text(13380000000));
	EXPECT_STREQ("1.00 MiB", size_text(1048575));
	EXPECT_STREQ("18,446,744,073,709,551,615", count_text(U64_MAX));
	EXPECT_STREQ("99.9%", share_text(0.99999));
	EXPECT_STREQ("<0.001%", share_text(1e-9));
	EXPECT_STREQ("4.581", seconds_text(4581999999, 3));
}

TEST(a_message_is_one_harmless_line)
{
	errno = EACCES;
	EXPECT_STREQ("schedmon: cannot open a??[2J: permission denied\n",
		     stderr_of(pr_errno("cannot open %s", "a\n\033[2J")));
}

TEST(a_map_agrees_with_an_array)
{
	static char items[300];
	void *expected[ARRAY_SIZE(items)] = {};
	struct map map = {};
	u64 random = 1;
	size_t nr = 0;

	for (int i = 0; i < 100000; i++) {
		u64 index = random_below(&random, ARRAY_SIZE(items)), key = index * index << 20;
		void *value = random_below(&random, 2) ? &items[index] : NULL;

		ASSERT_EQ(expected[index], map_get(&map, key));
		ASSERT_EQ(expected[index],
			  value ? map_put(&map, key, value) : map_remove(&map, key));
		expected[index] = value;
	}
	map_for_each(entry, &map)
		nr++;
	EXPECT_EQ(map.nr, nr);
	map_free(&map);
}

TEST(percentiles_are_nearest_rank_within_one_percent)
{
	for (u64 seed = 0; seed < 60; seed++) {
		struct histogram halves[2] = {}, all = {};
		ARRAY(u64) values = {};
		u64 random = seed;

		for (u64 i = 0; i <= seed * seed * seed / 20; i++) {
			u64 shift = random_below(&random, 64), value = random_u64(&random) >> shift;

			array_push(&values, value);
			histogram_add(&halves[i % 3 == 1], value);
		}
		histogram_merge(&all, &halves[seed % 2]);
		histogram_merge(&all, &halves[!(seed % 2)]);
		array_sort(&values, compare_u64);
		for (unsigned int percent = 1; percent <= 100; percent++) {
			u64 exact = values.items[(values.nr * percent + 99) / 100 - 1];
			u64 found = histogram_percentile(&all, percent);

			ASSERT_LE(found > exact ? found - exact : exact - found, exact / 100);
		}
		histogram_free(&halves[0]);
		histogram_free(&halves[1]);
		histogram_free(&all);
		array_free(&values);
	}
}

TEST(an_output_file_replaces_its_target_only_when_whole)
{
	char directory[] = "/tmp/schedmon-test.XXXXXX";
	struct rlimit limit, small;
	struct outfile out;
	struct stat status;
	const char *message;

	ASSERT_EQ(0, chdir(mkdtemp(directory)));
	ASSERT_EQ(0, outfile_open(&out, "file"));
	fputs("old", out.file);
	ASSERT_EQ(0, outfile_commit(&out));

	ASSERT_EQ(0, outfile_open(&out, "file"));
	fputs("abandoned", out.file);
	outfile_abort(&out);

	getrlimit(RLIMIT_FSIZE, &limit);
	small = (struct rlimit){ 100, limit.rlim_max };
	signal(SIGXFSZ, SIG_IGN);
	ASSERT_EQ(0, outfile_open(&out, "file"));
	setrlimit(RLIMIT_FSIZE, &small);
	fprintf(out.file, "%100000s", "");
	message = stderr_of(outfile_commit(&out));
	setrlimit(RLIMIT_FSIZE, &limit);
	EXPECT_STREQ("schedmon: cannot write file: file too large\n", message);

	ASSERT_EQ(0, stat("file", &status));
	EXPECT_EQ(strlen("old"), status.st_size);
	unlink("file");
	EXPECT_EQ(0, rmdir(directory));
}

TEST(figures_are_rounded_as_printf_does)
{
	char expected[UNIT_TEXT_SIZE];

	for (u64 ns = 1000; ns < 999500; ns += 5) {
		snprintf(expected, sizeof(expected), "%.*f us", ns < 9995 ? 2 : ns < 99950,
			 ns / 1e3);
		ASSERT_STREQ(expected, duration_text(ns));
	}
	for (u64 power = 1, i = 0; i < 20; i++, power *= 10) {
		for (u64 number = power - 1; number <= power; number++) {
			snprintf(expected, sizeof(expected), "%llu", number);
			ASSERT_STREQ(expected, number_text(number));
		}
	}
	EXPECT_STREQ("18446744073709551615", number_text(U64_MAX));
}

struct numbered_row {
	struct spool_key key;
	u64 number;
};

TEST(a_spool_sorts_any_number_of_rows_and_keeps_equal_ones_in_order)
{
	static const u64 sizes[] = { 0, 1, SPOOL_WINDOW, SPOOL_WINDOW + 1, 3 * SPOOL_WINDOW + 300 };
	u64 seed = 1;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct spool spool = { sizeof(struct numbered_row) };
		struct numbered_row last = {};
		u64 nr = 0, sum = 0;

		for (u64 number = 1; number <= sizes[i]; number++) {
			u64 first = random_below(&seed, 1000) << random_below(&seed, 64);

			*(struct numbered_row *)spool_add(&spool) =
				(struct numbered_row){ { first, random_below(&seed, 3) }, number };
		}
		spool_for_each(struct numbered_row, row, &spool) {
			int order = compare_numbers(last.key.first, row->key.first) ?:
				    compare_numbers(last.key.second, row->key.second) ?:
				    compare_numbers(last.number, row->number);

			ASSERT_EQ(-1, order);
			last = *row;
			sum += row->number;
			nr++;
		}
		EXPECT_EQ(sizes[i], nr);
		EXPECT_EQ(nr * (nr + 1) / 2, sum);
		spool_free(&spool);
	}
}

TEST(a_spool_with_nowhere_to_write_fails)
{
	struct spool spool = { sizeof(struct spool_key) };

	setenv("TMPDIR", "/dev/null", 1);
	for (int i = 0; i < SPOOL_WINDOW; i++)
		*(struct spool_key *)spool_add(&spool) = (struct spool_key){ i };
	EXPECT_NE(NULL, strstr(stderr_of(spool_add(&spool)), "TMPDIR"));
	EXPECT_EQ(NULL, spool_next(&spool));
	EXPECT_TRUE(spool.failed);
	spool_free(&spool);
}

TEST_HARNESS_MAIN
