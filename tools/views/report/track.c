// SPDX-License-Identifier: GPL-2.0-only
#include "views/report/track.h"

#define MAX_NUMBER_BYTES	10
#define MAX_SPAN_BYTES		((4 + 2 * NR_KINDS) * MAX_NUMBER_BYTES)

static void put_number(struct track *track, u64 number)
{
	for (; number >= 0x80; number >>= 7)
		track->bytes.items[track->bytes.nr++] = number | 0x80;
	track->bytes.items[track->bytes.nr++] = number;
}

static void put_sums(struct track *track, const u64 *sums_ns)
{
	u32 nr = 0;

	for (int kind = 0; kind < NR_KINDS; kind++)
		nr += !!sums_ns[kind];
	put_number(track, nr);
	for (int kind = 0; kind < NR_KINDS; kind++) {
		if (!sums_ns[kind])
			continue;
		put_number(track, kind);
		put_number(track, sums_ns[kind]);
	}
}

static void put_span(struct track *track, const struct detail *detail, const struct span *span)
{
	array_reserve(&track->bytes, track->bytes.nr + MAX_SPAN_BYTES);
	put_number(track, span->start_ns - detail->start_ns - track->written_ns);
	put_number(track, span->end_ns - span->start_ns);
	put_number(track, span->kind * SPAN_FLAGS + span->flags);
	track->written_ns = span->end_ns - detail->start_ns;
	track->nr_spans++;
	if (span->kind == KIND_MIXED) {
		put_sums(track, span->sums_ns);
		return;
	}
	put_number(track, (u16)(span->cpu + 1));
	put_number(track, span->utid);
	put_number(track, (u16)(span->waker_cpu + 1));
	put_number(track, span->culprit);
	put_number(track, span->labels[0]);
	put_number(track, span->labels[1]);
}

void track_flush(struct track *track, const struct detail *detail)
{
	if (!track->nr_pending)
		return;
	if (track->nr_pending > 1) {
		track->first.kind = KIND_MIXED;
		track->first.flags = 0;
	}
	track->first.sums_ns = track->sums_ns;
	put_span(track, detail, &track->first);
	memset(track->sums_ns, 0, sizeof(track->sums_ns));
	track->nr_pending = 0;
}

bool track_add(struct track *track, const struct detail *detail, const struct span *span)
{
	track->end_ns = span->end_ns;
	if (!track->nr_pending || span->end_ns > track->cell_end_ns) {
		track_flush(track, detail);
		track->cell_end_ns = detail_cell_end(detail, span->start_ns);
		if (span->end_ns > track->cell_end_ns || !track->cell_end_ns) {
			put_span(track, detail, span);
			return true;
		}
		track->first = *span;
	}
	track->first.end_ns = span->end_ns;
	if (span->kind != KIND_MIXED) {
		track->sums_ns[span->kind] += span->end_ns - span->start_ns;
	} else {
		for (int kind = 0; kind < NR_KINDS; kind++)
			track->sums_ns[kind] += span->sums_ns[kind];
	}
	return !track->nr_pending++;
}
