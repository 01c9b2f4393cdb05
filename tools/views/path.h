/* SPDX-License-Identifier: GPL-2.0-only */
/* What schedmon path prints. */
#ifndef VIEWS_PATH_H
#define VIEWS_PATH_H

#include "analysis/path.h"
#include "output/output.h"

/* Text has the @top largest totals and the @top longest steps, or all for 0. The rest have all. */
void path_print(struct output *out, const struct path *path, size_t top);

/* "behind hog (12)", "in fdatasync on nullb0", to be freed; or NULL. Not escaped. */
char *step_detail(const struct node *step);

#endif
