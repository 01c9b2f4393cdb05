/* SPDX-License-Identifier: GPL-2.0-only */
/* What schedmon path prints. */
#ifndef VIEWS_PATH_H
#define VIEWS_PATH_H

#include "analysis/path.h"
#include "output/output.h"

/* Text has the @top largest totals and the @top longest steps, or all for 0. The rest have all. */
void path_print(struct output *out, const struct path *path, size_t top);

/* Its JSON without the steps, as a member of an open object. */
void path_print_summary(struct output *out, const char *key, const struct path *path);

#endif
