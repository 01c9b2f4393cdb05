// SPDX-License-Identifier: GPL-2.0-only
/* Perfetto's protobuf. */
#include "import/perfetto/perfetto.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	if (!perfetto_probe(data, size))
		return -1;
	fuzz_trace(data, size);
	return 0;
}
