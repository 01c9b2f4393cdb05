/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads trace-cmd's trace.dat through libtracecmd. */
#ifndef FORMAT_TRACEDAT_H
#define FORMAT_TRACEDAT_H

#include "format/input.h"
#include "trace/source.h"

#define TRACEDAT_MAGIC	"\x17\x08\x44tracing"

struct source *tracedat_open(struct input *input);

#endif
