/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The events that a filter lets through, made into a trace that stands alone. Without a filter,
 * they are the trace's own. Otherwise:
 *
 *  - at --from, implied events state what was running, waiting and throttled then;
 *  - on each CPU, one stand-in runs in place of all the tasks that were not chosen;
 *  - a waiter that moves to a CPU that was not chosen is shown there for an instant, so that it
 *    does not seem to wait for ever.
 */
#ifndef EXPORT_EXCERPT_H
#define EXPORT_EXCERPT_H

#include <stdio.h>

#include "analysis/filter.h"

/* A stand-in's tid is this plus its CPU: above any that the kernel gives. */
#define FIRST_STAND_IN_TID	4194304
/* A writer that makes its own bytes gathers so many before it writes them. */
#define EXPORT_WRITE_SIZE	(256 << 10)

struct excerpt_event {
	struct event event;
	struct event_tasks tasks;	/* as the event has left them */
	unsigned int changed;		/* CHANGED_* bits: what it changed of any task */
	char old_name[TASK_NAME_SIZE];	/* with CHANGED_NAME */
	bool wakes;			/* a wakeup, and not the second half of one */
};

struct excerpt {
	/* Set by the writer, of which this is a member. */
	void (*begin)(struct excerpt *excerpt, u64 start_ns);
	void (*write)(struct excerpt *excerpt, const struct excerpt_event *event);
	void (*end)(struct excerpt *excerpt);
	void (*free)(struct excerpt *excerpt);

	struct observer observer;
	const struct filter *filter;
	bool failed;			/* the writer has reported an error */

	/* The rest is private. */
	struct source source, *whole;
	const struct event *held;	/* from @whole, and not yet passed on */
	int nr_held;
	bool begun;
	u64 nr_skipped;			/* events that the model found out of order */
	struct excerpt_event next;
	struct map shown_waiting;	/* utids that are waiting, by what has been written */
	struct map stand_ins;		/* by CPU */
};

/*
 * Observes the filter's model, whose choice of tasks must be final. Returns a source for the model
 * to read in place of @whole, which it closes in turn.
 */
struct source *excerpt_attach(struct excerpt *excerpt, const struct filter *filter,
			      struct source *whole);
/* For a writer's end(). */
struct trace_info excerpt_final_info(const struct excerpt *excerpt);
/* After the model has been freed, and that source closed. It frees the writer too. */
void excerpt_free(struct excerpt *excerpt);

/* The writers. Whoever owns @file checks it for errors. */
struct excerpt *ftrace_writer(FILE *file);
struct excerpt *perfetto_writer(FILE *file);
struct excerpt *native_writer(int fd, const char *name);

#endif
