/* SPDX-License-Identifier: GPL-2.0-only */
/* The index of an exported file, and the way about the file that it gives. */
#ifndef NATIVE_INDEX_H
#define NATIVE_INDEX_H

#include "base/bytes.h"
#include "trace/source.h"

/* A stretch of events is followed by two checkpoint chunks: its long sleeps, and the model. */
struct index_entry {
	u64 sleeps_offset, state_offset;
	u64 from_ns, to_ns, sleeps_from_ns;	/* as in struct stretch */
};

struct index {
	u64 checkpoint_version;
	u64 nr_entries;
	struct index_entry entries[];
};

/* NULL unless @source is straight from native_open(), of a file that can seek and has one. */
const struct index *native_index(struct source *source);

/* Where the next chunk starts. The rest are only for a source that has an index. */
u64 native_offset(struct source *source);
/*
 * Reads the checkpoint chunk at @offset into @bytes, and goes on from after it if @resume. If it is
 * damaged, this returns 0 and changes nothing; otherwise 1, or -1 after reporting.
 */
int native_read_checkpoint(struct source *source, u64 offset, bool resume, struct bytes *bytes);

#endif
