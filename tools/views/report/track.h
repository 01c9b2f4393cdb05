/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A track is one row of the timeline: spans in order of time, encoded for page/track.js. A span is
 * a run of LEB128 numbers:
 *
 *	time since the last span's end, length, kind * SPAN_FLAGS + flags, and then
 *	for KIND_MIXED:	how many kinds it holds, and each with its time
 *	for any other:	cpu + 1, utid, waker's cpu + 1, culprit, and two labels; each 0 for none
 */
#ifndef VIEWS_REPORT_TRACK_H
#define VIEWS_REPORT_TRACK_H

#include "model/history.h"
#include "views/report/detail.h"

/* The last is for all the threads that have no colour of their own. */
#define NR_COLOURS	7

enum span_kind {
	KIND_RUN,				/* plus the thread's colour */
	KIND_REASON = KIND_RUN + NR_COLOURS,	/* plus any reason but running */
	KIND_GAP = KIND_REASON + NR_REASONS,	/* as opposed to an unknown part of a wait */
	KIND_ELSEWHERE,				/* on a CPU that the filter leaves out */
	NR_KINDS,
	KIND_MIXED = NR_KINDS,			/* only the sum of each kind is known */
};

#define SPAN_WOKEN	BIT(0)		/* a wakeup starts it */
#define SPAN_CONTINUES	BIT(1)		/* it is a later part of the same wait */
#define SPAN_FLAGS	4

struct span {
	u64 start_ns, end_ns;
	u8 kind, flags;
	u16 cpu, waker_cpu;		/* or CPU_UNKNOWN */
	u32 utid;			/* whose it is; in a wait, who made the wakeup */
	u32 culprit;			/* a utid too; of a sleep, who ended it */
	u32 labels[2];
	const u64 *sums_ns;		/* NR_KINDS of them, for KIND_MIXED */
};

/* All zeroes is an empty one. */
struct track {
	ARRAY(u8) bytes;
	u64 nr_spans;
	u64 end_ns;			/* of the last span that was added */
	u64 written_ns;			/* since the start of the report */

	/* The spans that are being summed. */
	u64 nr_pending, cell_end_ns;
	struct span first;		/* with the end of the last */
	u64 sums_ns[NR_KINDS];
};

/*
 * Spans come in order, and within the report's time. Those that lie wholly in one of @detail's
 * cells become one mixed span, so a track has at most two for each cell. Returns whether the span
 * may have been kept as it is.
 */
bool track_add(struct track *track, const struct detail *detail, const struct span *span);

/* Call it after the last span. */
void track_flush(struct track *track, const struct detail *detail);

#endif
