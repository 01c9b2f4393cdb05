/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a file's source on a thread of its own, a little ahead of whoever takes its events. */
#ifndef TRACE_AHEAD_H
#define TRACE_AHEAD_H

#include "trace/source.h"

/*
 * Returns a source that yields the same events. It takes over @inner, which it returns as it is
 * where there is only one CPU to run on.
 */
struct source *read_ahead(struct source *inner);

#endif
