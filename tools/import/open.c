// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <tar.h>

#include "base/error.h"
#include "import/open.h"
#include "import/perf/perf.h"
#include "import/text/annotated.h"
#include "import/text/text.h"
#include "import/tracedat/tracedat.h"
#include "native/read.h"

#define PROBE_SIZE		4096
#define TAR_MAGIC_OFFSET	257

struct format {
	/* How its files start; or NULL, and @probe judges up to PROBE_SIZE of their first bytes. */
	const char *magic;
	bool (*probe)(const u8 *start, size_t size);
	/* The source owns the input. After a failure, which is reported, the caller still does. */
	struct source *(*open)(struct input *input);
};

static struct source *refuse_packed(struct input *input)
{
	pr_err("%s is an archive, or compressed with other than gzip or zstd (unpack it first)",
	       input_name(input));
	return NULL;
}

static bool is_tar(const u8 *start, size_t size)
{
	return size >= TAR_MAGIC_OFFSET + strlen(TMAGIC) &&
	       !memcmp(start + TAR_MAGIC_OFFSET, TMAGIC, strlen(TMAGIC)) &&
	       memchr(start, 0, TAR_MAGIC_OFFSET);
}

/* The first that matches is taken. */
static const struct format formats[] = {
	{ .magic = FILE_MAGIC, .open = native_open },
	{ .magic = TRACEDAT_MAGIC, .open = tracedat_open },
	{ .magic = PERF_MAGIC, .open = perf_open },
	{ .magic = PERF_MAGIC_SWAPPED, .open = perf_open },
	{ .magic = "\3757zXZ", .open = refuse_packed },
	{ .magic = "BZh", .open = refuse_packed },
	{ .magic = "\x04\x22\x4d\x18", .open = refuse_packed },	/* lz4 */
	{ .magic = "PK\3\4", .open = refuse_packed },		/* zip */
	{ .probe = is_tar, .open = refuse_packed },
	{ .probe = annotated_probe, .open = annotated_open },
	{ .probe = text_probe, .open = text_open },
	{}
};

static bool matches(const struct format *format, const u8 *start, size_t size)
{
	if (!format->magic)
		return format->probe(start, size);
	return size >= strlen(format->magic) &&
	       !memcmp(start, format->magic, strlen(format->magic));
}

int format_refuse(const struct input *input)
{
	return pr_err("%s is not a trace from schedmon, ftrace, trace-cmd or perf",
		      input_name(input));
}

static struct source *open_by_content(struct input *input)
{
	const u8 *start;
	ssize_t size = input_peek(input, PROBE_SIZE, &start);

	if (size < 0)
		return NULL;
	if (!size) {
		pr_err("%s is empty", input_name(input));
		return NULL;
	}
	for (const struct format *format = formats; format->open; format++) {
		if (matches(format, start, min(size, PROBE_SIZE)))
			return format->open(input);
	}
	format_refuse(input);
	return NULL;
}

struct source *format_open(struct input *input)
{
	struct source *source = open_by_content(input);

	if (!source)
		input_close(input);
	return source;
}
