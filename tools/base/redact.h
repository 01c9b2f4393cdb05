/* SPDX-License-Identifier: GPL-2.0-only */
/* A program's arguments, without those that may be secrets. */
#ifndef BASE_REDACT_H
#define BASE_REDACT_H

#include "base/types.h"

#define REDACTED_SIZE	256

/*
 * @words are @size bytes as in /proc/PID/cmdline. @text gets all but the first, with spaces between
 * them. It is printable ASCII, with "..." for each that is left out, and for what does not fit.
 */
void redact_arguments(char text[REDACTED_SIZE], const char *words, size_t size);

#endif
