/* SPDX-License-Identifier: GPL-2.0-only */
/* For tests of messages. */
#ifndef LIB_CAPTURE_H
#define LIB_CAPTURE_H

/* Takes what is written to stderr between the two calls. The text lasts until the next capture. */
void capture_begin(void);
const char *capture_end(void);

/* What @statement printed on stderr. */
#define stderr_of(statement) ({ capture_begin(); statement; capture_end(); })

#endif
