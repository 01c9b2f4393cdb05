/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of top: what it shows, that as lines of text or JSON, and those on a terminal. */
#ifndef VIEWS_TOP_TOP_H
#define VIEWS_TOP_TOP_H

#include <stdio.h>
#include <time.h>

#include "analysis/interval.h"

struct top_frame {
	struct interval interval;
	const char *hostname;
	time_t time;
	u32 nr_cpus;			/* whatever the filter */
	struct event_cost cost;		/* within the interval */
	bool disabled;
};

/* In the order of their columns. */
enum top_sort {
	SORT_TID, SORT_NAME, SORT_RUN, SORT_WAIT, SORT_WAITS, SORT_P99, SORT_MAX, NR_SORTS
};

/* In that order, and then NULL. */
extern const char *const top_sort_names[];

struct top_view {
	int sort;			/* enum top_sort */
	bool reverse;
	char search[64];		/* a part of the name, tid or cgroup of each row */
	size_t width;
	bool all_cpus;			/* and not just those that fit beside the histogram */
	size_t first_row;
	size_t max_rows;		/* 0: all */
};

/* Where the parts of a frame's text are, in lines from its first. */
struct top_layout {
	size_t cost, panels, heading;
	size_t nr_rows;			/* that match, printed or not */
};

/* What a row has in its first two columns. */
u32 top_row_number(const struct interval_task *task, enum grouping by);
const char *top_row_name(const struct interval_task *task, enum grouping by);

/* Returns how many rows match. */
size_t top_print_rows(FILE *file, const struct interval *interval, const struct top_view *view);

/* Fills @ranked with every reason, the one with the most time first. */
void top_rank_reasons(const struct times *time, u8 ranked[NR_REASONS]);

void top_sort_tasks(struct interval *interval, const struct top_view *view);

/* Both sort the frame's tasks. The text is printable, but may be wider than the view. */
struct top_layout top_print_text(FILE *file, struct top_frame *frame, const struct top_view *view);
void top_print_json(FILE *file, struct top_frame *frame, const struct top_view *view);

struct top_screen;

/* Takes over the terminal. Messages are held back until it is given up again. */
struct top_screen *top_screen_open(const struct top_view *view);
void top_screen_close(struct top_screen *screen);

/* Takes over the frame's interval. */
void top_screen_show(struct top_screen *screen, const struct top_frame *frame);

/* Acts on the keys that have been typed, and on a new size. Gives false to quit. */
bool top_screen_react(struct top_screen *screen);

#endif
