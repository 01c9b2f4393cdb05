/* SPDX-License-Identifier: GPL-2.0-only */
/* What a long reading owes to its user: a sign of life, and an end once nobody wants the answer. */
#ifndef CLI_COMMON_PROGRESS_H
#define CLI_COMMON_PROGRESS_H

#include "base/types.h"

/*
 * Turns the rest on, for a command that only reads traces. With @result_on_stdout, it dies of
 * SIGPIPE as soon as that has no reader, as it would on its first write.
 */
void progress_enable(bool result_on_stdout);

/* Call it often. @share of the file has been read, or that is negative. Returns 0 or -1. */
int progress_update(const char *name, u64 events, double share);
/* Erases what was shown. */
void progress_end(void);

#endif
