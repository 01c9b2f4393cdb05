// SPDX-License-Identifier: GPL-2.0-only
/* The text of tracefs, trace-cmd, perf script and systrace. */
#include <string.h>

#include "import/perf/perf.h"
#include "import/tracedat/tracedat.h"

#include "fuzz.h"

static bool has_magic(const u8 *data, size_t size, const char *magic)
{
	return size >= strlen(magic) && !memcmp(data, magic, strlen(magic));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	/* Other people's parsers read these, in a child process. */
	if (!has_magic(data, size, TRACEDAT_MAGIC) && !has_magic(data, size, PERF_MAGIC) &&
	    !has_magic(data, size, PERF_MAGIC_SWAPPED))
		fuzz_trace(data, size);
	return 0;
}
