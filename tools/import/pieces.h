/* SPDX-License-Identifier: GPL-2.0-only */
/* Several files, which are the pieces of one recording. */
#ifndef IMPORT_PIECES_H
#define IMPORT_PIECES_H

#include "trace/source.h"

/* @paths are in any order, end with NULL, and must outlive the source. */
struct source *pieces_open(const char *const *paths);

#endif
