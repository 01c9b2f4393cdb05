/* SPDX-License-Identifier: GPL-2.0-only */
/* What a replayed thread is made of. The overhead is measured on these same functions. */
#ifndef REPLAY_PRIMITIVES_H
#define REPLAY_PRIMITIVES_H

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

#define THREAD_STACK_SIZE	(128 * 1024)

#define load(pointer)		__atomic_load_n(pointer, __ATOMIC_ACQUIRE)
#define store(pointer, value)	__atomic_store_n(pointer, value, __ATOMIC_RELEASE)
#define replace(pointer, old, new) __sync_val_compare_and_swap(pointer, old, new)

static inline long futex(u32 *word, int operation, u32 value)
{
	return syscall(SYS_futex, word, operation, value, NULL, NULL, 0);
}

static inline void sleep_until(u64 time_ns)
{
	struct timespec time = to_timespec(time_ns);

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

/* Burns a little time, and returns the time. Emulators are quick at nops, and slow at clocks. */
static inline u64 spin(void)
{
	asm volatile(".rept 400\n\tnop\n\t.endr");
	return clock_ns(CLOCK_MONOTONIC);
}

static inline void thread_attributes(pthread_attr_t *attributes)
{
	pthread_attr_init(attributes);
	pthread_attr_setstacksize(attributes, THREAD_STACK_SIZE);
	pthread_attr_setguardsize(attributes, 0);
}

#endif
