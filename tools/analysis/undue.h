/* SPDX-License-Identifier: GPL-2.0-only */
/* How much of a wait was only what the waiter's own priority or weight asks for. */
#ifndef ANALYSIS_UNDUE_H
#define ANALYSIS_UNDUE_H

#include "model/model.h"

/* Its cgroup, or one above it, is idle or has the least weight, as a best-effort pod's does. */
bool in_background_cgroup(const struct task *task);

/* That, or it has SCHED_IDLE or a nice value of 10 or more: it has asked to run after others. */
bool is_background_task(const struct task *task);

/*
 * For a background task, all the time that no limit held it. For another whose weight is below the
 * default, the time behind more urgent tasks. Ask as for wait_blame().
 */
u64 wait_asked_ns(const struct model *model, const struct wait *wait);

#endif
