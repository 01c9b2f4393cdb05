/* SPDX-License-Identifier: GPL-2.0-only */
/* The files in a tar or zip archive. They are only ever read: no path in it is created. */
#ifndef IO_ARCHIVE_H
#define IO_ARCHIVE_H

#include "io/input.h"

#define ARCHIVE_MAX_ENTRIES	10000

bool archive_probe(const u8 *start, size_t size);

/*
 * Calls @visit for each regular file in the archive @fd, which holds what @whole does. It may read
 * @file, which lasts for the call, and returns 0 or, to stop, -1 after reporting.
 */
int archive_visit(const struct input *whole, int fd,
		  int (*visit)(void *context, const char *path, struct input *file), void *context);

/* From now on @whole yields the file that was visited after @index others. Takes over @fd. */
int archive_enter(struct input *whole, int fd, size_t index);

#endif
