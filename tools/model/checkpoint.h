/* SPDX-License-Identifier: GPL-2.0-only */
/* A checkpoint is the model's state at one time: as events, or exactly, as bytes. */
#ifndef MODEL_CHECKPOINT_H
#define MODEL_CHECKPOINT_H

#include "base/bytes.h"
#include "model/model.h"

typedef void state_visitor(void *context, const struct event *event,
			   const struct event_tasks *tasks);

/*
 * For a trace that is to start at @time_ns: implied events that say who everyone is, and what is
 * running, waiting and throttled. What is open begins anew with them.
 */
void checkpoint_state(const struct model *model, u64 time_ns, state_visitor *visit, void *context);
void checkpoint_state_task(struct task *task, u64 time_ns, state_visitor *visit, void *context);

/* Who a task was for a while, which a filter may still choose it by. */
struct alias {
	struct task *task;
	struct process *process;
	struct cgroup *cgroup;
	u32 local_tid;
	bool named;
	char name[TASK_NAME_SIZE];
};

struct aliases {
	struct alias **items;
	size_t nr, capacity;
};

/* Of @task, from a copy of it @as_it_was. Equal aliases have the same bytes. */
void alias_of(struct alias *alias, struct task *task, const struct task *as_it_was);

/* Bytes mean something only to a build with the same version. */
u64 checkpoint_version(void);

/* Appends to @out. The model must have an observer of segments, and have forgotten no task. */
void checkpoint_save(struct model *model, const struct aliases *aliases, struct bytes *out);

/*
 * Moves a model that has begun the same trace on to the checkpoint. Its tasks stay where they are,
 * with their observers' data, and new ones get the utids that they had. Of all that was skipped,
 * observers learn only each task's identities, the deaths, and the queues as they now are.
 *
 * Returns false if the bytes are wrong. The model is then good only for model_free().
 */
bool checkpoint_restore(struct model *model, const struct bytes *in);

#endif
