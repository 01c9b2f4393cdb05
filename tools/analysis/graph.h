/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The wakeup graph: each task's segments, with an edge from each sleep to the task that ended it.
 * It keeps only the segments that touch the windows that it is given, in about five bytes each.
 */
#ifndef ANALYSIS_GRAPH_H
#define ANALYSIS_GRAPH_H

#include "model/model.h"

struct window {
	u64 start_ns, end_ns;
};

/* What ended a sleep. */
enum ending {
	ENDED_UNSEEN,			/* also for what is not a sleep */
	ENDED_BY_TASK,
	ENDED_BY_INTERRUPT,
	/* Likewise, of a kernel thread that had nothing to do. */
	ENDED_IDLING,
	NR_ENDINGS
};

/* A segment, as the graph keeps it. The pointers are NULL where they do not apply. */
struct node {
	const struct task *task;
	u64 start_ns, end_ns;
	const struct task *other;	/* a sleep's waker, or else the culprit */
	const struct site *site;
	const struct cgroup *cgroup;
	u8 reason;
	u8 ending;
};

/* Work that a task gave to another, from the fork or wakeup to the wakeup that reported it done. */
struct job {
	const struct task *worker;
	u64 start_ns, end_ns;
};

struct graph_mark {
	u64 time_ns;			/* the end of the node before */
	size_t offset;
};

/* What the graph has of one task. */
struct graph_task {
	u64 skip_until_ns;		/* no window that is still to come starts before this */
	u64 end_ns;			/* of its last node */
	size_t nr_nodes;
	ARRAY(u8) bytes;
	ARRAY(struct graph_mark) marks;
	ARRAY(struct job) jobs;		/* that it waited for, in order of their ends */

	struct window last_sleep;
	const struct task *last_waker;
	u64 told_ns;			/* when its parent's side last woke it */
	u64 reported_ns;		/* when it woke its parent, if it has not slept since */
	u64 entered_until_ns;		/* for the walk in progress; 0 if that is not in it */
};

struct graph {
	struct observer observer;
	ARRAY(struct window) windows;	/* in order, and apart */
	bool with_jobs;			/* which needs a window */

	ARRAY(const void *) places;	/* sites and cgroups */
	struct map place_numbers;
};

/* @graph starts as zeroes but for @with_jobs. It is whole once the model is finished. */
void graph_attach(struct graph *graph, struct model *model);
/* Adds a window. Do so before the first segment. */
void graph_keep(struct graph *graph, u64 start_ns, u64 end_ns);
/* Before or after the model, which frees what the graph has of each task. */
void graph_free(struct graph *graph);

static inline struct graph_task *graph_task(const struct graph *graph, const struct task *task)
{
	return task_data(&graph->observer, task);
}

/* In a segment callback: whether it is the sleep of a kernel thread with nothing to do. */
bool is_idling(const struct model *model, const struct segment *segment);
/* Likewise: who took most of its part in @window, by an estimate; or NULL. */
const struct task *main_culprit(const struct model *model, const struct segment *segment,
				struct window window);

/* Reads one task's nodes in order. */
struct graph_cursor {
	const struct task *task;
	struct graph_mark at;
};

/* The cursor's first node is the first that ends after @time_ns. */
struct graph_cursor graph_seek(const struct graph *graph, const struct task *task, u64 time_ns);
bool graph_next(const struct graph *graph, struct graph_cursor *cursor, struct node *node);

#endif
