// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "lib/capture.h"

static char text[16384];
static FILE *real_stderr;

/* The stream and not the descriptor, so that a sanitizer's report still gets out. */
void capture_begin(void)
{
	memset(text, 0, sizeof(text));
	real_stderr = stderr;
	stderr = xcheck(fmemopen(text, sizeof(text) - 1, "w"));
}

const char *capture_end(void)
{
	fclose(stderr);
	stderr = real_stderr;
	return text;
}
