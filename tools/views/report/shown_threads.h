/* SPDX-License-Identifier: GPL-2.0-only */
/* Which threads have a row in a report, and which colour each is drawn in. */
#ifndef VIEWS_REPORT_SHOWN_THREADS_H
#define VIEWS_REPORT_SHOWN_THREADS_H

#include "analysis/groups.h"
#include "views/report/track.h"

#define MAX_THREAD_ROWS	2000

struct shown_threads {
	struct groups threads;		/* all that the filter chose, the @nr_rows with one first */
	size_t nr_rows;
	u8 *colours;			/* by utid */
	size_t nr_utids;
	/* Threads whose names differ only by a number share a colour. Empty for one not in use. */
	char legend[NR_COLOURS - 1][TASK_NAME_SIZE];
};

/*
 * From a finished reading. The @leads, which are utids, have a row for certain, and the first of
 * them has a colour. The rest of both go to the threads that were runnable for longest.
 */
void shown_choose(struct shown_threads *shown, const struct totals *totals, const u32 *leads,
		  size_t nr_leads);
void shown_free(struct shown_threads *shown);

/* A trace that is still being written can have more tasks at its second reading. */
static inline u8 shown_colour(const struct shown_threads *shown, const struct task *task)
{
	return task->utid < shown->nr_utids ? shown->colours[task->utid] : NR_COLOURS - 1;
}

#endif
