/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a task slept, in a few words. */
#ifndef ANALYSIS_SITES_H
#define ANALYSIS_SITES_H

#include "model/segment.h"

/* The innermost function of the user stack that is not a runtime's way into the kernel, or NULL. */
const char *site_function(const struct site *site);

/* "fdatasync on nullb0, from XLogFlush", to be freed; NULL if nothing is known. Not escaped. */
char *site_text(const struct site *site);

#endif
