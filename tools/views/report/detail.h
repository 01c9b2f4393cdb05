/* SPDX-License-Identifier: GPL-2.0-only */
/* Which parts of a trace a report keeps in full. The rest is summed, so its size is bounded. */
#ifndef VIEWS_REPORT_DETAIL_H
#define VIEWS_REPORT_DETAIL_H

#include "analysis/filter.h"
#include "analysis/graph.h"

/* An observer that learns, in constant memory, when the chosen slices and interrupts end. */
struct density {
	struct observer observer;
	const struct filter *filter;
	u64 nr_slices;
	u64 stride;			/* a power of two */
	ARRAY(u64) times_ns;		/* of every @stride-th slice */
};

void density_attach(struct density *density, const struct filter *filter);
void density_free(struct density *density);

struct detail {
	u64 start_ns, end_ns;		/* of the report */
	u64 nr_slices, max_slices;
	ARRAY(struct window) exact;	/* in order, and apart */
	u64 cell_ns;			/* what lies elsewhere is summed in cells this long */
};

/*
 * Keeps everything if there are at most @max_slices, and otherwise about half as many around the
 * ends of the @incidents. The caller then sets cell_ns.
 */
void detail_choose(struct detail *detail, const struct density *density, u64 max_slices,
		   const struct window *incidents, size_t nr_incidents);
void detail_free(struct detail *detail);

static inline bool detail_is_full(const struct detail *detail)
{
	return detail->nr_slices <= detail->max_slices;
}

/* For a time that is summed, the end of its cell. For one that is kept, 0. */
u64 detail_cell_end(const struct detail *detail, u64 time_ns);

#endif
