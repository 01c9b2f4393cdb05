// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/error.h"
#include "import/perf/perf.h"
#include "import/text/text.h"

#define FIELDS	"trace:comm,pid,tid,cpu,time,event,trace"

/* The two records of perf's own that are followed by data, of the size that they start with. */
#define RECORD_TRACING_DATA	66
#define RECORD_AUXTRACE		71

/* How a file starts. In pipe mode, the header ends after its own size. */
struct perf_header {
	u64 magic, size;
	u64 attr_size, attrs_offset, attrs_size;
	u64 data_offset, data_size;
};

#define PIPE_HEADER_SIZE	offsetof(struct perf_header, attr_size)

/* What is not there, and a folder, read as zeroes. */
static struct perf_header read_header(int fd)
{
	struct perf_header header = {};

	return pread(fd, &header, sizeof(header), 0) < 0 ? (struct perf_header){} : header;
}

static bool is_pipe_mode(const struct perf_header *header)
{
	return header->size == PIPE_HEADER_SIZE ||
	       __builtin_bswap64(header->size) == PIPE_HEADER_SIZE;
}

/* Whether the last record of a file in pipe mode lacks its end. perf would not say, and succeed. */
static bool ends_within_record(int fd, u64 file_size)
{
	FILE *file = xcheck(fdopen(dup(fd), "r"));
	u64 offset = PIPE_HEADER_SIZE;

	while (offset < file_size && !fseeko(file, offset, SEEK_SET)) {
		struct {
			struct perf_event_header header;
			u64 data_size;
		} record = {};

		if (fread(&record, 1, sizeof(record), file) < sizeof(record.header))
			record.header.size = sizeof(record.header);
		/* That is damage, which perf does report. */
		if (record.header.size < sizeof(record.header))
			break;
		offset += record.header.size;
		if (record.header.type == RECORD_TRACING_DATA)
			offset += (u32)record.data_size;
		else if (record.header.type == RECORD_AUXTRACE)
			offset += min(record.data_size, file_size);
	}
	fclose(file);
	lseek(fd, 0, SEEK_SET);
	return offset > file_size;
}

/* Of a file in this machine's byte order; one in the other is left to perf. */
static bool is_cut_short(int fd, const struct perf_header *header)
{
	struct stat status;

	if (memcmp(&header->magic, PERF_MAGIC, sizeof(header->magic)) || fstat(fd, &status))
		return false;
	if (is_pipe_mode(header))
		return ends_within_record(fd, status.st_size);
	return !header->data_size || header->data_offset + header->data_size > (u64)status.st_size;
}

/* By the file's first event. Looking symbols up takes time, so perf is not asked to for nothing. */
static bool has_stacks(int fd)
{
	int data = openat(fd, "data", O_RDONLY | O_CLOEXEC), file = data < 0 ? fd : data;
	struct perf_header header = read_header(file);
	u64 attr = is_pipe_mode(&header) ? PIPE_HEADER_SIZE + sizeof(struct perf_event_header) :
					   header.attrs_offset;
	u64 sample_type;

	return pread(file, &sample_type, sizeof(sample_type),
		     attr + offsetof(struct perf_event_attr, sample_type)) == sizeof(sample_type) &&
	       sample_type & PERF_SAMPLE_CALLCHAIN;
}

static int run_perf(void)
{
	struct perf_header header = read_header(STDIN_FILENO);

	/* Without --force, perf refuses a file that another user owns. */
	execlp("perf", "perf", "script", "--force", "--ns", "--show-lost-events",
	       "--no-inline", "--fields", has_stacks(STDIN_FILENO) ? FIELDS ",ip,sym" : FIELDS,
	       "--input", is_pipe_mode(&header) ? "-" : "/proc/self/fd/0", NULL);
	dprintf(STDERR_FILENO, "%s (install perf, or read the text of 'perf script')\n",
		errno == ENOENT ? "it is not in PATH" : errno_text(errno));
	return 1;
}

struct source *perf_open(struct input *input)
{
	const char *name = input_name(input);
	int fd = input_as_file(input);
	struct perf_header header;
	struct producer producer;
	struct source *source;
	bool cut_short;

	if (fd < 0)
		return NULL;
	header = read_header(fd);
	cut_short = is_cut_short(fd, &header);
	/* The events' formats come last, and perf would only call the file incompatible. */
	if (cut_short && !is_pipe_mode(&header)) {
		pr_err("cannot read %s: it was cut short, or perf record did not finish", name);
		close(fd);
		return NULL;
	}
	fd = producer_start(&producer, "perf", fd, run_perf);
	if (fd < 0)
		return NULL;
	source = text_open_output(input_open_fd(name, fd), &producer, "perf.data");
	if (cut_short && !input_cut_short(input))
		pr_warn("%s is cut short: reading up to its last whole event", name);
	source->info.incomplete = cut_short || input_cut_short(input);
	input_close(input);
	return source;
}
