/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Moves a model's values to bytes, or back. The same calls do both, so a member is named once.
 * Bytes may be anything: a value that is out of range sets @failed, and reads as 0 or NULL.
 */
#ifndef MODEL_TRANSFER_H
#define MODEL_TRANSFER_H

#include "model/checkpoint.h"

/* Objects of one kind that many point to. Each is written where it is first met. */
struct shared {
	struct map numbers;		/* by address, when saving */
	ARRAY(const void *) items;
};

struct transfer {
	struct model *model;
	struct bytes *out;		/* NULL when loading */
	const u8 *in, *end;
	bool failed;
	struct shared texts, stacks, affinities;
	ARRAY(const struct site *) sites;	/* by id, less one */
};

struct keys {
	u64 *items;
	size_t nr, capacity;
};

/* A map's own order depends on how it grew. The caller frees the array. */
struct keys sorted_keys(const struct map *map);

void transfer_free(struct transfer *t);

static inline bool is_loading(const struct transfer *t)
{
	return !t->out;
}

/* Returns @condition. */
static inline bool require(struct transfer *t, bool condition)
{
	t->failed |= !condition;
	return condition;
}

/* When saving, each returns what it is given. When loading, it returns what it has read. */
u64 transfer_number(struct transfer *t, u64 value, u64 highest);
/* Of items that follow. */
size_t transfer_count(struct transfer *t, size_t count);
/* No later than the model's now_ns. */
u64 transfer_time(struct transfer *t, u64 time_ns);
u16 transfer_cpu(struct transfer *t, u16 cpu);
struct task *transfer_task(struct transfer *t, struct task *task);
struct process *transfer_process(struct transfer *t, struct process *process);
struct cgroup *transfer_cgroup(struct transfer *t, struct cgroup *cgroup);
const char *transfer_text(struct transfer *t, const char *text);
const struct stack *transfer_stack(struct transfer *t, const struct stack *stack);
const struct site *transfer_site(struct transfer *t, const struct site *site);
const struct event_affinity *transfer_affinity(struct transfer *t,
					       const struct event_affinity *mask);

void transfer_name(struct transfer *t, char name[TASK_NAME_SIZE]);
void transfer_wakeup(struct transfer *t, struct wakeup *wakeup);
/* For transfer_site(), once the model has them all. */
void transfer_list_sites(struct transfer *t);

/* For a member: MOVE(task, t, wakeup->current). */
#define MOVE(kind, t, member)		((member) = transfer_##kind(t, member))
#define MOVE_UP_TO(t, member, highest)	((member) = transfer_number(t, member, highest))
#define MOVE_NUMBER(t, member) \
	((member) = transfer_number(t, (member) & (U64_MAX >> (64 - 8 * sizeof(member))), U64_MAX))

/* Gives an array the number of items that were saved. */
#define MOVE_LENGTH(t, array) do {							\
	size_t move_nr = transfer_count(t, (array)->nr);				\
											\
	for ((array)->nr = is_loading(t) ? 0 : move_nr; (array)->nr < move_nr;)		\
		array_add(array);							\
} while (0)

#endif
