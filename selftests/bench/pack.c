// SPDX-License-Identifier: GPL-2.0-only
/* pack TRACE: compresses a trace's batches again, and prints the nanoseconds that took. */
#include <stdio.h>

#include "base/clock.h"
#include "base/error.h"
#include "io/input.h"
#include "native/chunk.h"

int main(int argc, char **argv)
{
	struct input *input = argc == 2 ? input_open(argv[1]) : NULL;
	struct chunk_coder reader = {}, writer = {};
	struct file_header file_header;
	struct chunk_header header;
	struct batch batch = {};
	u64 total_ns = 0;

	if (!input || input_read(input, &file_header, sizeof(file_header)) < 0)
		return 1;
	while (input_read(input, &header, sizeof(header)) == sizeof(header)) {
		const u8 *payload;

		if (input_peek(input, header.size, &payload) < header.size)
			return -pr_err("%s is cut short", argv[1]);
		if (header.type == CHUNK_RECORDS) {
			if (!chunk_decode_batch(&reader, payload, header.size, false, &batch))
				return -pr_err("%s is damaged", argv[1]);
			total_ns -= clock_ns(CLOCK_THREAD_CPUTIME_ID);
			chunk_encode_batch(&writer, &batch);
			if (chunk_crc(writer.payload.items, writer.payload.nr) !=
			    header.payload_crc)
				return -pr_err("%s was compressed in another way", argv[1]);
			total_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID);
		}
		input_skip(input, header.size);
	}
	printf("%llu\n", total_ns);
	return 0;
}
