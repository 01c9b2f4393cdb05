// SPDX-License-Identifier: GPL-2.0-only
/* stack_trace_save_tsk() is not exported by every kernel, and does not say where the frames lie. */
#include <linux/hash.h>
#include <linux/sched/task_stack.h>

#include "unwind.h"

#ifdef CONFIG_X86
#include <asm/unwind.h>
#endif

static __always_inline u64 add_to_hash(u64 hash, unsigned long address)
{
	return (hash ^ address) * GOLDEN_RATIO_64;
}

u64 sm_frames_hash(const struct sm_frames *frames)
{
	u64 hash = 0;
	u32 i;

	for (i = 0; i < frames->count; i++)
		hash = add_to_hash(hash, frames->addresses[i]);
	return hash;
}

/* Returns whether there is room for another. */
static inline bool add_frame(struct sm_frames *frames, unsigned long address)
{
	frames->addresses[frames->count++] = address;
	return frames->count < ARRAY_SIZE(frames->addresses);
}

#ifdef CONFIG_UNWINDER_ORC

/*
 * ORC takes some 400 instructions to get from one return address to the next. But the distance
 * between them nearly always follows from the first, so it is remembered here, in one word with the
 * address. Any CPU may overwrite any entry: a wrong distance only makes a wrong guess.
 */
#define VALUE_BITS	16
#define NR_HOMES	8192
#define WINDOW		4

/* The frame that enters a system call has a random size. A walk ends there, near the top. */
#define LAST		0
#define NEAR_TOP_WORDS	32

static unsigned long distances[NR_HOMES + WINDOW - 1];

static __always_inline unsigned long *home_of(unsigned long address)
{
	return &distances[address % NR_HOMES];
}

/* In words; negative if it is not known. */
static __always_inline long distance_after(unsigned long address)
{
	const unsigned long *home = home_of(address);
	unsigned long distance = READ_ONCE(*home) - (address << VALUE_BITS);
	int i;

	for (i = 1; unlikely(distance >= BIT(VALUE_BITS)); i++) {
		if (i == WINDOW)
			return -1;
		distance = READ_ONCE(home[i]) - (address << VALUE_BITS);
	}
	return distance;
}

static void remember(unsigned long address, unsigned long distance)
{
	unsigned long *home = home_of(address), old;
	int i;

	for (i = 0; i < WINDOW; i++) {
		old = READ_ONCE(home[i]);
		if (!old || (old ^ address << VALUE_BITS) < BIT(VALUE_BITS))
			break;
	}
	/* With no room, a victim that varies keeps two addresses from evicting each other. */
	if (i == WINDOW)
		i = jiffies % WINDOW;
	WRITE_ONCE(home[i], (address << VALUE_BITS) + distance);
}

/* Where the address of the kernel's entry code lies, which is left out. */
static __always_inline const unsigned long *top_of(struct task_struct *task)
{
	return (unsigned long *)task_pt_regs(task) - 1;
}

u64 sm_unwind_guess(struct task_struct *task)
{
	const struct inactive_task_frame *frame = (void *)task->thread.sp;
	const unsigned long *place = &frame->ret_addr, *top = top_of(task);
	u64 hash = 0;
	long distance;

	do {
		unsigned long address = READ_ONCE_NOCHECK(*place);

		hash = add_to_hash(hash, address);
		distance = distance_after(address);
		if (unlikely(distance < 0))
			return 0;
		place += distance;
	} while (distance != LAST && place < top);
	return hash;
}

/* Where the return address of the unwinder's frame lies. NULL after an exception, or a tracer. */
static const unsigned long *place_of(const struct unwind_state *state)
{
	const unsigned long *place = (unsigned long *)state->sp - 1;

	if (state->regs || (void *)place < task_stack_page(state->task) ||
	    place > top_of(state->task))
		return NULL;
	return READ_ONCE_NOCHECK(*place) == state->ip ? place : NULL;
}

/* Notes that @next follows the return address at @place. Returns whether the walk goes on. */
static bool learn_step(const unsigned long *place, const unsigned long *next,
		       const unsigned long *top)
{
	unsigned long address = READ_ONCE_NOCHECK(*place);
	long known = distance_after(address), distance = next - place;

	if (known >= 0 && known != distance && top - next < NEAR_TOP_WORDS)
		distance = LAST;
	if (known != distance)
		remember(address, distance);
	return distance != LAST;
}

void sm_unwind(struct task_struct *task, struct sm_frames *frames)
{
	const unsigned long *place = NULL, *top = top_of(task);
	struct unwind_state state;

	frames->count = 0;
	for (unwind_start(&state, task, NULL, NULL); !unwind_done(&state);
	     unwind_next_frame(&state)) {
		unsigned long address = unwind_get_return_address(&state);
		const unsigned long *next = place_of(&state);

		if (place && next > place && !learn_step(place, next, top))
			return;
		if (!address || next == top || !add_frame(frames, address))
			return;
		place = next;
	}
}

#else

/* Frame pointers are quick enough to need no guessing. */
u64 sm_unwind_guess(struct task_struct *task)
{
	struct sm_frames frames;

	sm_unwind(task, &frames);
	return sm_frames_hash(&frames);
}

#if defined(CONFIG_X86)

void sm_unwind(struct task_struct *task, struct sm_frames *frames)
{
	struct unwind_state state;

	frames->count = 0;
	for (unwind_start(&state, task, NULL, NULL); !unwind_done(&state);
	     unwind_next_frame(&state)) {
		unsigned long address = unwind_get_return_address(&state);

		if (!address || !add_frame(frames, address))
			return;
	}
}

#elif defined(CONFIG_ARM64)

/* A frame record is the address of the next one, and a return address that may be signed. */
void sm_unwind(struct task_struct *task, struct sm_frames *frames)
{
	const unsigned long *record = (void *)thread_saved_fp(task);
	const unsigned long *low = task_stack_page(task), *top = (void *)task_pt_regs(task);

	frames->count = 0;
	while (record >= low && record < top && IS_ALIGNED((unsigned long)record, sizeof(long))) {
		if (!add_frame(frames, READ_ONCE_NOCHECK(record[1]) | GENMASK(63, VA_BITS_MIN)))
			return;
		low = record + 2;
		record = (void *)READ_ONCE_NOCHECK(record[0]);
	}
}

#else

void sm_unwind(struct task_struct *task, struct sm_frames *frames)
{
	frames->count = 0;
}

#endif
#endif
