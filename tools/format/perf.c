// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "format/perf.h"
#include "format/text.h"

/* How a file starts. In pipe mode, the header ends after its own size. */
struct perf_header {
	u64 magic, size;
	u64 attr_size, attrs_offset, attrs_size;
	u64 data_offset, data_size;
};

static int run_perf(void)
{
	struct perf_header header = {};
	bool whole = pread(STDIN_FILENO, &header, sizeof(header), 0) == sizeof(header);
	u64 pipe_size = offsetof(struct perf_header, attr_size);
	bool pipe_mode = header.size == pipe_size || __builtin_bswap64(header.size) == pipe_size;
	bool native_order = !memcmp(&header.magic, PERF_MAGIC, sizeof(header.magic));
	struct stat file;

	/* The events' formats come last, and perf would only call the file incompatible. */
	if (!whole || (!pipe_mode && native_order && !fstat(STDIN_FILENO, &file) &&
		       (!header.data_size ||
			header.data_offset + header.data_size > (u64)file.st_size))) {
		dprintf(STDERR_FILENO, "the file was cut short, or perf record did not finish\n");
		return 1;
	}
	/* Without --force, perf refuses a file that another user owns. */
	execlp("perf", "perf", "script", "--force", "--ns", "--show-lost-events",
	       "--fields", "trace:comm,pid,tid,cpu,time,event,trace",
	       "--input", pipe_mode ? "-" : "/proc/self/fd/0", NULL);
	dprintf(STDERR_FILENO, "%s (install perf, or read the text of 'perf script')\n",
		errno == ENOENT ? "it is not in PATH" : errno_text(errno));
	return 1;
}

struct source *perf_open(struct input *input)
{
	struct producer producer;
	int fd = producer_start(&producer, "perf", input, run_perf);
	struct source *source;

	if (fd < 0)
		return NULL;
	source = text_open_output(input_open_fd(input_name(input), fd), &producer, "perf.data");
	input_close(input);
	return source;
}
