// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "throttles.h"

/* Probes cannot allocate, so a worker keeps this many throttles spare, or one for each in use. */
#define MIN_SPARE	1024U

static struct chunk {
	struct chunk *next;
	struct sm_throttle throttles[2 * MIN_SPARE];
} *chunks;

/*
 * Guards the spare and dying throttles, and changes to each CPU's list. Nothing nests inside it.
 * A list has one remover, which can read it without this: its own CPU with interrupts off or, on
 * older kernels, whoever holds its run queue's lock.
 */
static DEFINE_RAW_SPINLOCK(throttles_lock);
static struct sm_throttle *spare, *dying;
static unsigned int nr_spare, nr_allocated;

static void push(struct sm_throttle **list, struct sm_throttle *throttle)
{
	throttle->next = *list;
	/* A CPU's list is read without the lock, and its reader must see the members. */
	smp_store_release(list, throttle);
}

/* Adds a copy of @found to @target's list, unless it is there. Returns false if it was. */
bool sm_throttle_track(struct sm_cpu *cpu, struct sm_cpu *target, struct sm_throttle *found)
{
	struct sm_throttle *throttle;
	bool is_new;

	raw_spin_lock(&throttles_lock);
	for (throttle = target->quota.throttles; throttle; throttle = throttle->next) {
		if (throttle->entity == found->entity)
			break;
		if (throttle->limit == found->limit)
			found->start = throttle->start;
	}
	is_new = !throttle;
	if (throttle) {
		throttle->stale_at = found->stale_at;
	} else if (found->entity && spare && css_tryget(found->owner)) {
		throttle = spare;
		spare = throttle->next;
		nr_spare--;
		*throttle = *found;
		push(&target->quota.throttles, throttle);
	} else {
		cpu->throttle_misses++;
	}
	raw_spin_unlock(&throttles_lock);
	return is_new;
}

/* Takes @throttle off @target's list. Returns whether another there is of the same quota. */
bool sm_throttle_untrack(struct sm_cpu *target, struct sm_throttle *throttle)
{
	struct sm_throttle **link = &target->quota.throttles;
	bool shared = false;

	raw_spin_lock(&throttles_lock);
	while (*link) {
		if (*link == throttle) {
			WRITE_ONCE(*link, throttle->next);
			continue;
		}
		shared |= (*link)->limit == throttle->limit;
		link = &(*link)->next;
	}
	raw_spin_unlock(&throttles_lock);
	return shared;
}

/*
 * Dropping a cgroup's last reference wakes a worker, which must not happen under a run queue lock.
 * It cannot be the last until a grace period after the cgroup has begun to die. Returns false if
 * the reference is left for sm_throttles_upkeep() to drop.
 */
bool sm_throttle_release(struct sm_throttle *throttle)
{
	bool alive = !percpu_ref_is_dying(&throttle->owner->refcnt);

	if (alive)
		css_put(throttle->owner);
	raw_spin_lock(&throttles_lock);
	push(alive ? &spare : &dying, throttle);
	nr_spare += alive;
	raw_spin_unlock(&throttles_lock);
	return alive;
}

static void make_spare(struct sm_throttle *throttle)
{
	raw_spin_lock_irq(&throttles_lock);
	push(&spare, throttle);
	nr_spare++;
	raw_spin_unlock_irq(&throttles_lock);
}

static int add_spares(void)
{
	while (READ_ONCE(nr_spare) < max(nr_allocated / 2, MIN_SPARE)) {
		struct chunk *chunk = kvmalloc(sizeof(*chunk), GFP_KERNEL | __GFP_NOWARN);
		unsigned int i;

		if (!chunk)
			return -ENOMEM;
		chunk->next = chunks;
		chunks = chunk;
		nr_allocated += ARRAY_SIZE(chunk->throttles);
		for (i = 0; i < ARRAY_SIZE(chunk->throttles); i++)
			make_spare(&chunk->throttles[i]);
	}
	return 0;
}

static void free_spares(void)
{
	while (chunks) {
		struct chunk *chunk = chunks;

		chunks = chunk->next;
		kvfree(chunk);
	}
	spare = NULL;
	nr_spare = 0;
	nr_allocated = 0;
}

/* Empties @list, from where it is safe to drop a cgroup's last reference. */
static void release_all(struct sm_throttle **list)
{
	struct sm_throttle *throttle, *next;

	raw_spin_lock_irq(&throttles_lock);
	next = *list;
	*list = NULL;
	raw_spin_unlock_irq(&throttles_lock);
	while ((throttle = next)) {
		next = throttle->next;
		css_put(throttle->owner);
		make_spare(throttle);
	}
}

bool sm_throttles_any_open(void)
{
	return nr_allocated > READ_ONCE(nr_spare);
}

/* Drops the references that probes could not, and allocates ahead for them. May sleep. */
int sm_throttles_upkeep(void)
{
	release_all(&dying);
	return add_spares();
}

/* No probe may be running. */
void sm_throttles_free(void)
{
	unsigned int id;

	for_each_possible_cpu(id)
		release_all(&per_cpu_ptr(sm_cpus, id)->quota.throttles);
	release_all(&dying);
	free_spares();
}
