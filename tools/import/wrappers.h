/* SPDX-License-Identifier: GPL-2.0-only */
/* What Android's and Chrome's tools put around ftrace's text. */
#ifndef IMPORT_WRAPPERS_H
#define IMPORT_WRAPPERS_H

#include "io/input.h"

/* A probe judges a file's first bytes. The other then leaves the input yielding the text. */

bool atrace_probe(const u8 *start, size_t size);
int atrace_unwrap(struct input *input);

bool json_trace_probe(const u8 *start, size_t size);
int json_trace_unwrap(struct input *input);

#endif
