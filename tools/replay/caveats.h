/* SPDX-License-Identifier: GPL-2.0-only */
/* What a replay could not reproduce, each as a phrase for the user. All zeroes is none. */
#ifndef REPLAY_CAVEATS_H
#define REPLAY_CAVEATS_H

#include "base/array.h"

struct caveats {
	ARRAY(char *) list;
	char *doubts;			/* about the trace itself, from trace_doubts() */
	const char *grave;		/* the first of @list that spoils a what-if; or NULL */
};

/* Does nothing if @caveats is NULL, or has the same text already. */
__printf(3, 4) void add_caveat(struct caveats *caveats, bool grave, const char *format, ...);
#define caveat(caveats, ...)		add_caveat(caveats, false, __VA_ARGS__)
#define grave_caveat(caveats, ...)	add_caveat(caveats, true, __VA_ARGS__)

void caveats_free(struct caveats *caveats);

#endif
