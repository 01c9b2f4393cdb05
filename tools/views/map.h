/* SPDX-License-Identifier: GPL-2.0-only */
/* What ran where, with a column for each CPU and a symbol for each thread. */
#ifndef VIEWS_MAP_H
#define VIEWS_MAP_H

#include "analysis/occupancy.h"
#include "output/output.h"

/* Uses up the turns. */
int print_map(struct output *out, struct occupancy *occupancy);

#endif
