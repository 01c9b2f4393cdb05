// SPDX-License-Identifier: GPL-2.0-only
/*
 * Most sleeps are where an earlier one was. A copy that has the same program counter, stack pointer
 * and return addresses as one that was unwound is that stack, and needs no unwinding.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "kernel/user_stacks/unwinder.h"
#include "kernel/user_stacks/user_stacks.h"
#include "native/encode.h"

#define DEVICE_PATH	"/dev/" SCHEDMON_STACKS_DEVICE
/* Above those of the kernel's stacks. */
#define FIRST_ID	(1ULL << 32)
#define MAX_MEMOS	65536
#define MEMOS_IN_PLACE	8
/* The rings are not read meanwhile, so what is left to unwind after this long is skipped. */
#define UNWINDING_NS	(500 * NSEC_PER_MSEC)

struct memo {
	struct memo *next;		/* of the same process, program counter and stack pointer */
	u64 generation, pc, sp;
	u64 id;				/* 0 if it could not be unwound */
	u32 nr_returns;
	struct {
		u64 offset, address;
	} returns[];
};

struct found {
	u64 asleep_ns, copied_ns;
	u64 id;
	u32 tid;
};

struct named_stack {
	struct event_stack *event;
	bool defined;
};

struct user_stacks {
	int fd;
	const struct schedmon_stack_ring *ring;
	u64 nr_read, last_ns;
	struct unwinder unwinder;
	struct maps maps;
	struct map memos;
	size_t nr_memos;
	ARRAY(struct named_stack) named;	/* by id */
	struct map ids;			/* by a hash of the frames */
	ARRAY(struct found) found;	/* not yet added */
	struct user_stack_totals totals;
};

struct user_stacks *user_stacks_new(void)
{
	struct user_stacks *stacks;

#ifndef HAVE_LIBDW
	pr_err("--stacks needs libdw and libiberty, which this schedmon was built without");
	return NULL;
#endif
	stacks = xzalloc(sizeof(*stacks));
	stacks->fd = -1;
	if (!unwinder_start(&stacks->unwinder))
		return stacks;
	user_stacks_free(stacks);
	return NULL;
}

int user_stacks_start(struct user_stacks *stacks)
{
	void *ring;

	if (maps_start(&stacks->maps))
		return -1;
	stacks->fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC);
	if (stacks->fd < 0 && errno == EBUSY)
		return pr_err("another recorder is taking user stacks");
	if (stacks->fd < 0 && errno == EOPNOTSUPP)
		return pr_err("--stacks needs a kernel with CONFIG_PREEMPT_NOTIFIERS, as KVM has");
	if (stacks->fd < 0)
		return pr_errno("cannot open " DEVICE_PATH);
	ring = mmap(NULL, sizeof(*stacks->ring), PROT_READ, MAP_SHARED, stacks->fd, 0);
	if (ring == MAP_FAILED)
		return pr_errno("cannot map " DEVICE_PATH);
	stacks->ring = ring;
	return 0;
}

static void free_memos(struct user_stacks *stacks, struct memo **list)
{
	while (*list) {
		struct memo *memo = *list;

		*list = memo->next;
		free(memo);
		stacks->nr_memos--;
	}
}

static void forget_memos(struct user_stacks *stacks)
{
	map_for_each(entry, &stacks->memos) {
		struct memo *list = entry->value;

		free_memos(stacks, &list);
	}
	map_free(&stacks->memos);
}

void user_stacks_free(struct user_stacks *stacks)
{
	if (!stacks)
		return;
	if (stacks->ring)
		munmap((void *)stacks->ring, sizeof(*stacks->ring));
	if (stacks->fd >= 0)
		close(stacks->fd);
	unwinder_stop(&stacks->unwinder);
	maps_free(&stacks->maps);
	forget_memos(stacks);
	array_for_each(stack, &stacks->named)
		free(stack->event);
	array_free(&stacks->named);
	map_free(&stacks->ids);
	array_free(&stacks->found);
	free(stacks);
}

static u64 id_of(struct user_stacks *stacks, const char *frames)
{
	u64 key = hash_bytes(frames, strlen(frames));
	struct event_stack *event;

	for (; (event = map_get(&stacks->ids, key)); key++) {
		if (!strcmp(event->frames, frames))
			return event->id;
	}
	event = xmalloc(sizeof(*event) + strlen(frames) + 1);
	event->id = FIRST_ID + stacks->named.nr;
	strcpy(event->frames, frames);
	array_push(&stacks->named, { event });
	map_put(&stacks->ids, key, event);
	return event->id;
}

static bool matches(const struct memo *memo, u64 generation, const struct schedmon_stack_copy *copy)
{
	if (memo->generation != generation || memo->pc != copy->pc || memo->sp != copy->sp)
		return false;
	for (u32 i = 0; i < memo->nr_returns; i++) {
		if (memo->returns[i].offset + sizeof(u64) > copy->size ||
		    memcmp(copy->bytes + memo->returns[i].offset, &memo->returns[i].address,
			   sizeof(u64)))
			return false;
	}
	return true;
}

static struct memo *unwind(struct user_stacks *stacks, const struct process_maps *process,
			   const struct schedmon_stack_copy *copy)
{
	struct unwound result;
	bool unwound = unwinder_run(&stacks->unwinder, process, copy, &result);
	struct memo *memo = xzalloc(sizeof(*memo) +
				    (unwound ? result.nr_returns : 0) * sizeof(*memo->returns));

	*memo = (struct memo){ NULL, process->generation, copy->pc, copy->sp,
			       unwound ? id_of(stacks, result.frames) : 0 };
	for (u32 i = 0; unwound && i < result.nr_returns; i++) {
		if (result.returns[i] + sizeof(u64) > copy->size)
			break;
		memo->returns[i].offset = result.returns[i];
		memcpy(&memo->returns[memo->nr_returns++].address, copy->bytes + result.returns[i],
		       sizeof(u64));
	}
	return memo;
}

/* Returns the stack's id, or 0. */
static u64 identify(struct user_stacks *stacks, const struct schedmon_stack_copy *copy,
		    u64 deadline_ns)
{
	const struct process_maps *process = map_get(&stacks->maps.processes, copy->pid);
	struct memo *memo, **last = NULL;
	int depth = 0;
	u64 key;

	if (!process)
		return 0;
	key = (copy->pc * 31 + copy->sp) * 31 + process->generation;
	for (memo = map_get(&stacks->memos, key); memo; memo = memo->next) {
		if (matches(memo, process->generation, copy))
			return memo->id;
		last = ++depth == MEMOS_IN_PLACE - 1 ? &memo->next : last;
	}
	if (clock_ns(CLOCK_MONOTONIC) > deadline_ns)
		return 0;
	if (last)
		free_memos(stacks, last);
	if (stacks->nr_memos == MAX_MEMOS)
		forget_memos(stacks);
	memo = unwind(stacks, process, copy);
	memo->next = map_put(&stacks->memos, key, memo);
	stacks->nr_memos++;
	return memo->id;
}

static void read_copies(struct user_stacks *stacks)
{
	u64 now_ns = clock_ns(CLOCK_MONOTONIC);

	maps_fetch(&stacks->maps, now_ns);
	for (;; stacks->nr_read++) {
		const struct schedmon_stack_copy *copy =
			&stacks->ring->copies[stacks->nr_read % SCHEDMON_STACK_COPIES];

		/* A later one may be of mappings that have not been fetched. */
		if (__atomic_load_n(&copy->serial, __ATOMIC_ACQUIRE) != stacks->nr_read + 1 ||
		    copy->copied_ns > now_ns)
			break;
		maps_advance(&stacks->maps, copy->copied_ns);
		array_push(&stacks->found,
			   { copy->asleep_ns, copy->copied_ns,
			     identify(stacks, copy, now_ns + UNWINDING_NS), copy->tid });
	}
	maps_advance(&stacks->maps, now_ns);
	if (write(stacks->fd, &stacks->nr_read, sizeof(stacks->nr_read)) < 0)
		pr_warn("cannot give back copies of stacks: %s", errno_text(errno));
}

static void add_events(struct user_stacks *stacks, struct batch *batch, const struct found *found)
{
	struct named_stack *stack = &stacks->named.items[found->id - FIRST_ID];
	u64 room[sizeof(struct event_sleep) / sizeof(u64) + 1] = {};
	struct event event = implied_event(EVENT_STACK, stacks->last_ns);

	event.stack = stack->event;
	if (!stack->defined)
		encode_event(batch, &event);
	stack->defined = true;

	((struct event_sleep *)room)->user_stack = found->id;
	event.type = EVENT_SLEEP;
	event.tid = found->tid;
	event.detail = room;
	encode_event(batch, &event);
}

void user_stacks_add(struct user_stacks *stacks, struct batch *batch, u64 from_ns, u64 to_ns)
{
	size_t nr_kept = 0;

	read_copies(stacks);
	array_sort(&stacks->found, compare_u64);
	array_for_each(found, &stacks->found) {
		if (found->asleep_ns > to_ns) {
			stacks->found.items[nr_kept++] = *found;
			continue;
		}
		/* It must come before the task runs again, and the trace may be past that. */
		stacks->last_ns = max(stacks->last_ns, max(found->asleep_ns, from_ns));
		if (!found->id || stacks->last_ns >= found->copied_ns) {
			stacks->totals.skipped++;
			continue;
		}
		add_events(stacks, batch, found);
		stacks->totals.added++;
	}
	stacks->found.nr = nr_kept;
}

void user_stacks_forget(struct user_stacks *stacks)
{
	array_for_each(stack, &stacks->named)
		stack->defined = false;
}

struct user_stack_totals user_stacks_totals(const struct user_stacks *stacks)
{
	return (struct user_stack_totals){ stacks->totals.added,
					   stacks->totals.skipped + stacks->ring->skipped,
					   stacks->unwinder.cpu_ns };
}
