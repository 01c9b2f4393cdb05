/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads trace-cmd's trace.dat through libtracecmd. */
#ifndef IMPORT_TRACEDAT_TRACEDAT_H
#define IMPORT_TRACEDAT_TRACEDAT_H

#include "io/input.h"
#include "trace/source.h"

#define TRACEDAT_MAGIC	"\x17\x08\x44tracing"

struct source *tracedat_open(struct input *input);

#endif
