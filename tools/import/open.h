/* SPDX-License-Identifier: GPL-2.0-only */
/* Opens a trace of any format, within any wrappers. Both are told by content. */
#ifndef IMPORT_OPEN_H
#define IMPORT_OPEN_H

#include "io/input.h"
#include "trace/source.h"

#define FORMAT_MAX_WRAPPERS	8

/* Takes over @input, whether or not it succeeds: closing the source closes it. */
struct source *format_open(struct input *input);

/* Reports that @input is in no format that is known. Returns -1. */
int format_refuse(const struct input *input);

#endif
