/* SPDX-License-Identifier: GPL-2.0-only */
/* A checkpoint is the model's state at one time. */
#ifndef MODEL_CHECKPOINT_H
#define MODEL_CHECKPOINT_H

#include "model/model.h"

typedef void state_visitor(void *context, const struct event *event,
			   const struct event_tasks *tasks);

/*
 * For a trace that is to start at @time_ns: implied events that say who everyone is, and what is
 * running, waiting and throttled. What is open begins anew with them.
 */
void checkpoint_state(const struct model *model, u64 time_ns, state_visitor *visit, void *context);
void checkpoint_state_task(struct task *task, u64 time_ns, state_visitor *visit, void *context);

#endif
