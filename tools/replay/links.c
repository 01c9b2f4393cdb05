// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "base/alloc.h"
#include "replay/links.h"
#include "replay/primitives.h"

/* A link is a futex. While its sleeper lends its priority, it holds the waker's tid instead. */
#define LINK_UNUSED	0
#define LINK_TAKEN	(FUTEX_TID_MASK - 2)
#define LINK_AWAITED	(FUTEX_TID_MASK - 1)
#define LINK_WOKEN	FUTEX_TID_MASK

static u32 *links;
static u32 *laps;			/* by link: twice the last lap woken, plus one if awaited */

void links_init(u32 nr, bool with_laps)
{
	links = xcalloc(nr, sizeof(*links));
	laps = xcalloc(with_laps ? nr : 0, sizeof(*laps));
	/* The page faults are taken now, and not by whoever comes first. */
	for (u32 i = 0; i < nr; i++)
		store(&links[i], LINK_UNUSED);
}

static bool wake(u32 *link)
{
	u32 state = replace(link, LINK_UNUSED, LINK_WOKEN);

	if (state == LINK_AWAITED) {
		store(link, LINK_WOKEN);
		futex(link, FUTEX_WAKE_PRIVATE, 1);
		return load(link) == LINK_WOKEN;
	}
	if (state != LINK_UNUSED)
		futex(link, FUTEX_UNLOCK_PI_PRIVATE, 0);
	return false;
}

static bool wake_again(u32 *link, u32 lap)
{
	if (!(__atomic_fetch_add(link, 2 * (lap - load(link) / 2), __ATOMIC_ACQ_REL) & 1))
		return false;
	futex(link, FUTEX_WAKE_PRIVATE, 1);
	return load(link) & 1;
}

bool link_wake(u32 index, u32 lap)
{
	return lap ? wake_again(&laps[index], lap) : wake(&links[index]);
}

/* A priority-inheriting lock that the waker holds until its wakeup. It cannot exit before that. */
static void await_lending(u32 *link, u32 waker_tid)
{
	if (replace(link, LINK_UNUSED, waker_tid) == LINK_UNUSED &&
	    !futex(link, FUTEX_LOCK_PI_PRIVATE, 0))
		futex(link, FUTEX_UNLOCK_PI_PRIVATE, 0);
}

void link_await(u32 index, u32 waker_tid)
{
	u32 *link = &links[index];

	if (waker_tid) {
		await_lending(link, waker_tid);
		return;
	}
	replace(link, LINK_UNUSED, LINK_AWAITED);
	while (load(link) == LINK_AWAITED)
		futex(link, FUTEX_WAIT_PRIVATE, LINK_AWAITED);
	store(link, LINK_TAKEN);
}

void link_await_again(u32 index, u32 lap, u64 stop_ns)
{
	struct timespec stop = to_timespec(stop_ns);
	u32 *link = &laps[index], state;

	while ((state = __atomic_or_fetch(link, 1, __ATOMIC_ACQ_REL)) / 2 < lap) {
		if (syscall(SYS_futex, link, FUTEX_WAIT_BITSET_PRIVATE, state, &stop, NULL,
			    FUTEX_BITSET_MATCH_ANY) && errno == ETIMEDOUT)
			break;
	}
	__atomic_and_fetch(link, ~1U, __ATOMIC_ACQ_REL);
}
