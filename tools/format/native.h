/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads schedmon's own trace files. */
#ifndef FORMAT_NATIVE_H
#define FORMAT_NATIVE_H

#include "format/chunk.h"
#include "format/input.h"
#include "trace/source.h"

/* Events that can wait for a watermark: 640 MiB of them, and several seconds of any machine's. */
#define NATIVE_MAX_PENDING	(16 << 20)

struct source *native_open(struct input *input);

#endif
