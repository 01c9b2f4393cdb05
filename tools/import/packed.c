// SPDX-License-Identifier: GPL-2.0-only
#include "import/packed.h"

#define FIRST_NR_SLOTS	1024

_Static_assert(EVENT_OTHER < 1 << 5, "a tracepoint's type must fit");

/* In whole words, which are quick to build, hash and compare. */
struct description {
	u64 ids;	/* two tids */
	u64 rest;	/* from the low end: priority, buffer, extra and tgid */
	u64 name[2];
	u64 known;
};

static inline struct description describe(u32 tid, u32 current, u64 rest,
					  const struct traced_name *name)
{
	struct description task = { tid | (u64)current << 32, rest, .known = name->known };

	memcpy(task.name, name->text, sizeof(task.name));
	return task;
}

static inline void copy_name(struct traced_name *name, const struct description *task)
{
	name->known = task->known;
	memcpy(name->text, task->name, sizeof(task->name));
}

static inline size_t home_of(const struct packer *packer, const struct description *task)
{
	u64 hash = task->ids * 0x9e3779b97f4a7c15ULL + task->rest * 0xc2b2ae3d27d4eb4fULL +
		   task->name[0] * 0x165667b19e3779f9ULL + task->name[1] * 0xff51afd7ed558ccdULL;

	return (hash ^ hash >> 29) * 0xc4ceb9fe1a85ec53ULL >> 32 & (packer->nr_slots - 1);
}

static inline bool is_same(const struct description *a, const struct description *b)
{
	return a->ids == b->ids && a->rest == b->rest && a->name[0] == b->name[0] &&
	       a->name[1] == b->name[1] && a->known == b->known;
}

static inline u32 *slot_of(const struct packer *packer, const struct description *task)
{
	size_t i = home_of(packer, task);

	while (packer->slots[i] &&
	       !is_same(&packer->descriptions.items[packer->slots[i] - 1], task))
		i = (i + 1) & (packer->nr_slots - 1);
	return &packer->slots[i];
}

static void grow(struct packer *packer)
{
	free(packer->slots);
	packer->nr_slots = packer->nr_slots ? 2 * packer->nr_slots : FIRST_NR_SLOTS;
	packer->slots = xzalloc(packer->nr_slots * sizeof(*packer->slots));
	for (size_t i = 0; i < packer->descriptions.nr; i++)
		*slot_of(packer, &packer->descriptions.items[i]) = i + 1;
}

static inline u32 index_of(struct packer *packer, const struct description *task)
{
	u32 *slot = slot_of(packer, task);

	if (unlikely(!*slot)) {
		array_push(&packer->descriptions, *task);
		*slot = packer->descriptions.nr;
	}
	return *slot - 1;
}

void pack_point(struct packer *packer, const struct tracepoint *point, struct packed_point *packed)
{
	const struct event *event = &point->event;
	struct description subject = describe(event->tid, 0, (u16)event->prio, &point->name);
	struct description other = describe(point->other_tid, event->current,
					    (u16)point->other_prio | point->buffer << 16 |
					    point->extra << 24 | (u64)point->tgid << 32,
					    &point->other_name);

	if (unlikely(packer->descriptions.nr + 2 > packer->nr_slots / 2))
		grow(packer);
	*packed = (struct packed_point){
		.time_ns = event->time_ns,
		.value = event->type == EVENT_MIGRATE ? event->from_cpu : point->value,
		.subject = index_of(packer, &subject),
		.other = index_of(packer, &other),
		.cpu = event->cpu,
		.target_cpu = event->target_cpu,
		.type = event->type,
		.context = event->context,
		.flags = point->flags,
	};
}

void unpack_point(const struct packer *packer, const struct packed_point *packed,
		  struct tracepoint *point)
{
	const struct description *subject = &packer->descriptions.items[packed->subject];
	const struct description *other = &packer->descriptions.items[packed->other];

	point->event = (struct event){
		.time_ns = packed->time_ns,
		.current = other->ids >> 32,
		.tid = subject->ids,
		.cpu = packed->cpu,
		.target_cpu = packed->target_cpu,
		.prio = subject->rest,
		.type = packed->type,
		.context = packed->context,
		.policy = POLICY_UNKNOWN,
		.from_cpu = packed->type == EVENT_MIGRATE ? packed->value : CPU_UNKNOWN,
	};
	copy_name(&point->name, subject);
	copy_name(&point->other_name, other);
	point->other_prio = other->rest;
	point->other_tid = other->ids;
	point->value = packed->value;
	point->tgid = other->rest >> 32;
	point->flags = packed->flags;
	point->buffer = other->rest >> 16;
	point->extra = other->rest >> 24;
}

void packer_free(struct packer *packer)
{
	array_free(&packer->descriptions);
	free(packer->slots);
}
