/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads the ftrace text that schedmon has exported. Its annotations state all that has to be
 * deduced from another tracer's text, so each line is one event, just as it was.
 */
#ifndef IMPORT_TEXT_ANNOTATED_H
#define IMPORT_TEXT_ANNOTATED_H

#include "io/input.h"
#include "trace/source.h"

bool annotated_probe(const u8 *start, size_t size);
struct source *annotated_open(struct input *input);

#endif
