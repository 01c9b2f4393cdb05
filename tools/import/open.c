// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "base/error.h"
#include "import/formats.h"
#include "import/perf/perf.h"
#include "import/perfetto/perfetto.h"
#include "import/text/annotated.h"
#include "import/text/text.h"
#include "import/tracedat/tracedat.h"
#include "import/wrappers.h"
#include "io/archive.h"
#include "io/layer.h"
#include "native/read.h"

#define IS_CTF		"is LTTng's CTF, which schedmon does not read (record with 'schedmon " \
			"record', 'trace-cmd record -e sched' or 'perf sched record')"
#define IS_SCHEDVIZ	"is from SchedViz, whose raw buffers schedmon does not read (record " \
			"the same events with 'trace-cmd record -e sched')"
#define IS_PERF_TABLE	"is a table from 'perf sched', which has too little of each event " \
			"(give schedmon the perf.data instead)"

static bool holds(const u8 *start, size_t size, const char *text)
{
	return memmem(start, size, text, strlen(text));
}

/* The headings of timehist and of latency, unless a shell's log goes on to the events. */
static bool is_perf_table(const u8 *start, size_t size)
{
	return (holds(start, size, " wait time  sch delay ") ||
		holds(start, size, "|   Runtime ms  | Switches |") ||
		holds(start, size, "|   Runtime ms  |  Count   |")) &&
	       !holds(start, size, "sched_switch:");
}

/* The first that matches is taken. */
static const struct format formats[] = {
	{ .magic = FILE_MAGIC, .open = native_open },
	{ .magic = TRACEDAT_MAGIC, .open = tracedat_open },
	{ .magic = PERF_MAGIC, .open = perf_open },
	{ .magic = PERF_MAGIC_SWAPPED, .open = perf_open },
	{ .probe = archive_probe, .unwrap = container_unwrap, .vague = true },
	{ .probe = perfetto_probe, .open = perfetto_open },
	{ .magic = "\xff\xfe", .unwrap = input_from_utf16, .vague = true },
	{ .magic = "\xfe\xff", .unwrap = input_from_utf16, .vague = true },
	{ .probe = atrace_probe, .unwrap = atrace_unwrap },
	{ .probe = json_trace_probe, .unwrap = json_trace_unwrap, .vague = true },
	/* A stream, and its metadata in packets or as text. */
	{ .magic = "\xc1\x1f\xfc\xc1", .refusal = IS_CTF },
	{ .magic = "\x57\x1d\xd1\x75", .refusal = IS_CTF },
	{ .magic = "/* CTF ", .refusal = IS_CTF },
	{ .magic = "trace_type: ", .refusal = IS_SCHEDVIZ },
	{ .probe = is_perf_table, .refusal = IS_PERF_TABLE },
	{ .probe = annotated_probe, .open = annotated_open },
	{ .probe = text_probe, .open = text_open, .vague = true },
};

static bool matches(const struct format *format, const u8 *start, size_t size)
{
	if (!format->magic)
		return format->probe(start, size);
	return size >= strlen(format->magic) &&
	       !memcmp(start, format->magic, strlen(format->magic));
}

const struct format *format_find(const u8 *start, size_t size)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (matches(&formats[i], start, min(size, (size_t)FORMAT_PROBE_SIZE)))
			return &formats[i];
	}
	return NULL;
}

int format_refuse(const struct input *input)
{
	return pr_err("%s is not a trace from schedmon, ftrace, trace-cmd, perf or Perfetto",
		      input_name(input));
}

/* Returns 1 if it took a wrapper off, 0 if it found a @format that opens, or -1 after reporting. */
static int unwrap(struct input *input, const struct format **format)
{
	int ret = input_decompress(input);
	const u8 *start;
	ssize_t size;

	if (ret)
		return ret;
	size = input_peek(input, FORMAT_PROBE_SIZE, &start);
	if (size <= 0)
		return size ?: pr_err("%s is empty", input_name(input));
	*format = format_find(start, size);
	if (!*format)
		return format_refuse(input);
	if ((*format)->refusal)
		return pr_err("%s %s", input_name(input), (*format)->refusal);
	return (*format)->unwrap ? (*format)->unwrap(input) ?: 1 : 0;
}

static struct source *open_by_content(struct input *input)
{
	const struct format *format = NULL;

	if (input_is_folder(input))
		return container_open_folder(input);
	for (int depth = 0; depth <= FORMAT_MAX_WRAPPERS; depth++) {
		int ret = unwrap(input, &format);

		if (ret <= 0)
			return ret ? NULL : format->open(input);
	}
	pr_err("%s has more wrappers than the limit of %d (unpack it first)", input_name(input),
	       FORMAT_MAX_WRAPPERS);
	return NULL;
}

struct source *format_open(struct input *input)
{
	struct source *source = open_by_content(input);

	if (!source)
		input_close(input);
	return source;
}
