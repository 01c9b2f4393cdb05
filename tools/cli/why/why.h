/* SPDX-License-Identifier: GPL-2.0-only */
/* What other commands can use of schedmon why. */
#ifndef CLI_WHY_H
#define CLI_WHY_H

#include "cli/common/reading.h"
#include "views/why/why.h"

/*
 * Opens @path, which is NULL for the default, surveys it, and attaches @why to a second reading.
 * The caller may add observers of its own, and then calls reading_run(). Even if this fails, it
 * ends with reading_close() and then why_free().
 */
int why_open(struct why *why, struct reading *reading, const char *path,
	     const struct filter_spec *spec);

#endif
