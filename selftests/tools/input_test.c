// SPDX-License-Identifier: GPL-2.0-only
/* The input stream, on what the real compressors write. */
#include "base/alloc.h"
#include "io/layer.h"
#include "kselftest_harness.h"
#include "lib/capture.h"

#define NUMBERS		"seq 200000"
#define NR_NUMBERS	200000

/* What a shell command prints, through a pipe. */
static struct input *input_from(const char *command)
{
	char path[32];

	snprintf(path, sizeof(path), "/dev/fd/%d", fileno(xcheck(popen(command, "r"))));
	return input_open(path);
}

static struct input *decompressed(struct input *input)
{
	if (input_decompress(input) < 0)
		abort();
	return input;
}

/* How many of the lines "1", "2"... come in order; -1 after an error. Closes the input. */
static int count_numbers(struct input *input)
{
	const u8 *data;
	char line[16];
	ssize_t size;
	int nr = 0;

	decompressed(input);
	for (;; nr++) {
		int length = snprintf(line, sizeof(line), "%d\n", nr + 1);

		size = input_peek(input, length, &data);
		if (size < length || memcmp(data, line, length))
			break;
		input_skip(input, length);
	}
	input_close(input);
	return size < 0 ? -1 : nr;
}

TEST(compression_changes_nothing_and_a_pipe_can_be_read_twice)
{
	static const char *const commands[] = {
		NUMBERS, NUMBERS " | gzip", NUMBERS " | zstd", NUMBERS " | xz -0",
		NUMBERS " | bzip2", NUMBERS " | lz4", NUMBERS " | pzstd",
		"seq 5 | gzip; seq 6 200000 | gzip; head -c 512 /dev/zero",
		"seq 5 | zstd; seq 6 200000 | zstd",
	};

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		struct input *input = input_from(commands[i]), *twin = input_twin(input);

		EXPECT_EQ(NR_NUMBERS, count_numbers(input)) TH_LOG("%s", commands[i]);
		EXPECT_EQ(NR_NUMBERS, count_numbers(twin)) TH_LOG("%s", commands[i]);
	}
}

TEST(a_stream_can_become_a_plain_file)
{
	struct input *input = decompressed(input_from(NUMBERS " | zstd"));
	char path[32];

	snprintf(path, sizeof(path), "/dev/fd/%d", input_as_file(input));
	input_close(input);
	EXPECT_EQ(NR_NUMBERS, count_numbers(input_open(path)));
}

TEST(compressed_data_that_is_cut_short_is_read_with_a_warning)
{
	static const char *const commands[] = {
		NUMBERS " | gzip | head -c -1000", NUMBERS " | zstd | head -c -1000",
		NUMBERS " | xz -0 | head -c -1000", NUMBERS " | bzip2 -1 | head -c -1000",
		NUMBERS " | lz4 -B4 | head -c -1000",
	};
	int nr;

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		EXPECT_NE(NULL, strstr(stderr_of(nr = count_numbers(input_from(commands[i]))),
				       "cut short"));
		EXPECT_GT(nr, NR_NUMBERS / 2);
		EXPECT_LT(nr, NR_NUMBERS);
	}
}

TEST(a_wrong_checksum_is_an_error)
{
	struct input *input = input_from(NUMBERS " | gzip | head -c -8; printf 12345678");
	int nr;

	EXPECT_NE(NULL, strstr(stderr_of(nr = count_numbers(input)), "gzip data is damaged"));
	EXPECT_EQ(-1, nr);
}

TEST(a_bomb_is_refused_at_the_stated_limit)
{
	struct input *input = decompressed(input_from("head -c 200M /dev/zero | zstd"));
	const u8 *data;
	ssize_t size;

	capture_begin();
	while ((size = input_peek(input, 1, &data)) > 0)
		input_skip(input, size);
	EXPECT_NE(NULL, strstr(capture_end(), "limit of 250 times"));
	EXPECT_EQ(-1, size);
	EXPECT_LE(input_offset(input), INPUT_FREE_BYTES);
	input_close(input);
}

TEST(a_plain_file_can_seek_and_a_compressed_one_cannot)
{
	struct input *input = decompressed(input_open_memory("memory", "abcdef", 6));
	char buffer[8] = "";

	EXPECT_EQ(6, input_size(input));
	EXPECT_EQ(0, input_seek(input, 4));
	EXPECT_EQ(2, input_read(input, buffer, sizeof(buffer)));
	EXPECT_STREQ("ef", buffer);
	EXPECT_EQ(6, input_offset(input));
	input_close(input);
	input = decompressed(input_from(NUMBERS " | gzip"));
	EXPECT_EQ(-1, input_size(input));
	input_close(input);
}

TEST(a_read_stops_at_the_end)
{
	struct input *input = input_open_memory("memory", "abc", 3);
	char buffer[8] = "";

	EXPECT_EQ(3, input_read(input, buffer, sizeof(buffer)));
	EXPECT_STREQ("abc", buffer);
	EXPECT_EQ(0, input_read(input, buffer, sizeof(buffer)));
	input_close(input);
}

TEST_HARNESS_MAIN
