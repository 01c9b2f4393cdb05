/* SPDX-License-Identifier: GPL-2.0-only */
/* The walk along a critical path, as schedmon-path(1) defines it. */
#ifndef ANALYSIS_WALK_H
#define ANALYSIS_WALK_H

#include "analysis/graph.h"

/* A step is a node cut to its part on the path, and joined with the like ones that follow it. */
typedef void step_visitor(void *context, const struct node *step);

/*
 * Visits, in order, steps that tile @window, which the graph must have kept. Returns its cost:
 * how many times it went from one task to another, which is at most once for each sleep and fork.
 */
size_t walk_path(const struct graph *graph, const struct task *task, struct window window,
		 step_visitor *visit, void *context);

#endif
