/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads perf.data, as a file or as perf's pipe mode writes it, through the installed perf. */
#ifndef IMPORT_PERF_PERF_H
#define IMPORT_PERF_PERF_H

#include "io/input.h"
#include "trace/source.h"

#define PERF_MAGIC		"PERFILE2"
#define PERF_MAGIC_SWAPPED	"2ELIFREP"

struct source *perf_open(struct input *input);

#endif
