/* SPDX-License-Identifier: GPL-2.0-only */
/* What a replay could not reproduce, each as a phrase for the user. All zeroes is none. */
#ifndef REPLAY_CAVEATS_H
#define REPLAY_CAVEATS_H

#include "base/array.h"

struct caveats {
	ARRAY(char *) list;
	char *doubts;			/* about the trace itself, from trace_doubts() */
};

/* Does nothing if @caveats is NULL, or has the same text already. */
__printf(2, 3) void caveat(struct caveats *caveats, const char *format, ...);
void caveats_free(struct caveats *caveats);

#endif
