// SPDX-License-Identifier: GPL-2.0-only
/* The text of tracefs, trace-cmd, perf script and systrace. */
#include <string.h>

#include "base/alloc.h"
#include "import/perf/perf.h"
#include "import/text/parse.h"
#include "import/tracedat/tracedat.h"

#include "fuzz.h"

static bool has_magic(const u8 *data, size_t size, const char *magic)
{
	return size >= strlen(magic) && !memcmp(data, magic, strlen(magic));
}

static bool same_point(const struct tracepoint *a, const struct tracepoint *b)
{
#define SAME(member) (a->member == b->member)
	return SAME(event.time_ns) && SAME(event.current) && SAME(event.tid) && SAME(event.cpu) &&
	       SAME(event.target_cpu) && SAME(event.prio) && SAME(event.type) &&
	       SAME(event.context) && SAME(other_prio) && SAME(other_tid) && SAME(value) &&
	       SAME(tgid) && SAME(flags) && SAME(extra) &&
	       !memcmp(a->text, b->text, sizeof(a->text));
}

static void check_quick_way(const char *start, const char *end)
{
	struct parsed_line quick = { { start, end } }, general = quick;

	text_parse_quickly(&quick);
	text_parse_line(&general);
	require(quick.has_header == general.has_header);
	if (!quick.has_header)
		return;
	require(quick.kind == general.kind && quick.has_fields == general.has_fields);
	require(!memcmp(&quick.header, &general.header, offsetof(struct text_header, in_ticks)));
	require(quick.header.in_ticks == general.header.in_ticks);
	require(same_point(&quick.point, &general.point));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = memcpy(xzalloc(size + QUICK_SLACK + 1), data, size);

	for (const char *line = text, *end; (end = strchr(line, '\n')); line = end + 1)
		check_quick_way(line, end);
	free(text);
	/* Other people's parsers read these, in a child process. */
	if (!has_magic(data, size, TRACEDAT_MAGIC) && !has_magic(data, size, PERF_MAGIC) &&
	    !has_magic(data, size, PERF_MAGIC_SWAPPED))
		fuzz_trace(data, size);
	return 0;
}
