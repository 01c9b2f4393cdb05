/* SPDX-License-Identifier: GPL-2.0-only */
/* The critical path of the recorded command, or of the thread that the filter chooses. */
#ifndef ANALYSIS_PATH_H
#define ANALYSIS_PATH_H

#include "analysis/filter.h"
#include "analysis/walk.h"

/* The steps of one program, by its name, that have one reason. */
struct path_total {
	u64 ns;
	u64 nr_steps;
	struct node longest;
};

struct path {
	struct observer observer;
	const struct filter *filter;
	struct graph graph;

	/* Set by path_find(). */
	const struct task *task;
	bool of_command;
	size_t nr_chosen;		/* the threads that it could have been of */
	struct window window;
	u64 nr_steps;
	ARRAY(struct path_total) totals;	/* the largest first */
	u64 own_cpu_ns;			/* of the task's process, and all that descend from it */
	u64 all_cpu_ns;
};

/* Observes the filter's model, which @path must outlive. */
void path_attach(struct path *path, const struct filter *filter);
void path_free(struct path *path);

/* For a finished model: the task whose path the filter asks for, or NULL. */
const struct task *path_choose(struct path *path);
/* Finds the path of @task, within the chosen time. Returns false if it did not live then. */
bool path_find(struct path *path, const struct task *task);

static inline void path_visit(const struct path *path, step_visitor *visit, void *context)
{
	walk_path(&path->graph, path->task, path->window, visit, context);
}

#endif
