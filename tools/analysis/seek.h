/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Skips what does not bear on a filter's time, in a file that has an index. Observers still get
 * every event within that time and every interval that overlaps it, and the model ends as it would
 * have. So an observer must make nothing of what lies further outside than the margin.
 */
#ifndef ANALYSIS_SEEK_H
#define ANALYSIS_SEEK_H

#include "analysis/filter.h"

/* Whether the source has an index that this build can use. */
bool can_seek(struct source *source);

/*
 * Takes over @whole, and returns a source for the filter's model, which must be fed each batch
 * before the next is read. The model may keep @whole's info, which is the same.
 */
struct source *seek_attach(struct source *whole, const struct filter *filter, u64 margin_ns);

#endif
