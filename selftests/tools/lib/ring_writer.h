/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's own ring writer, with the little of the kernel that it needs to run in userspace. */
#ifndef LIB_RING_WRITER_H
#define LIB_RING_WRITER_H

#include <sys/cdefs.h>

#include "base/types.h"

#define WRITE_ONCE(x, value)		__atomic_store_n(&(x), value, __ATOMIC_RELAXED)
/* Pairs with the acquiring loads in tools/kernel/ring.c. */
#define smp_store_release(p, value)	__atomic_store_n(p, value, __ATOMIC_RELEASE)
/* And this with the fence there. */
#define smp_wmb()			__atomic_thread_fence(__ATOMIC_RELEASE)

#include "module/ring.h"

#endif
