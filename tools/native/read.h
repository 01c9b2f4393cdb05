/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads schedmon's own trace files. */
#ifndef NATIVE_READ_H
#define NATIVE_READ_H

#include "io/input.h"
#include "native/chunk.h"
#include "trace/source.h"

/* Events that can wait for a watermark: 640 MiB of them, and several seconds of any machine's. */
#define NATIVE_MAX_PENDING	(16 << 20)

struct source *native_open(struct input *input);

#endif
