/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the text of tracefs, trace-cmd report and perf script, bare or in a systrace page. */
#ifndef IMPORT_TEXT_TEXT_H
#define IMPORT_TEXT_TEXT_H

#include "import/producer.h"

bool text_probe(const u8 *start, size_t size);
struct source *text_open(struct input *input);
/* Reads what @producer prints of a file in @format, and takes both over. */
struct source *text_open_output(struct input *output, const struct producer *producer,
				const char *format);

#endif
