/* SPDX-License-Identifier: GPL-2.0-only */
/* The attached readers: their cursors, their watermarks, their stalls, and when to wake them. */
#ifndef SM_READERS_H
#define SM_READERS_H

#include <linux/poll.h>

#include "uapi/ring.h"

struct sm_reader;

int sm_readers_init(void);
void sm_readers_exit(void);

struct sm_reader *sm_reader_attach(void);
void sm_reader_detach(struct sm_reader *reader);
void sm_reader_sync(struct sm_reader *reader, struct schedmon_sync *sync);
int sm_reader_report(struct sm_reader *reader, const struct schedmon_cursor *cursors, u32 count);
void sm_reader_set_threshold(struct sm_reader *reader, u64 threshold_ns, u32 kinds);
void sm_reader_set_sleep_min(struct sm_reader *reader, u32 min_us);
bool sm_reader_take_stall(struct sm_reader *reader, struct schedmon_stall *stall);
__poll_t sm_reader_poll(struct sm_reader *reader, struct file *file, poll_table *table);
u32 sm_readers_sleep_min(u32 usual_us);

/* For the trigger. */
u64 sm_readers_lowest_threshold(enum schedmon_stall_kind kind);
bool sm_readers_offer(const struct schedmon_stall *stall);
void sm_readers_scanned(u64 start_ns);

#endif
