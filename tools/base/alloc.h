/* SPDX-License-Identifier: GPL-2.0-only */
/* Allocation that cannot fail: without memory, the program says so and exits with status 1. */
#ifndef BASE_ALLOC_H
#define BASE_ALLOC_H

#include <stdarg.h>
#include <stdlib.h>

#include "base/types.h"

#define __never_null	__attribute__((__returns_nonnull__))

__noreturn void out_of_memory(void);

/* Passes on what a library has allocated, unless that is NULL. */
__never_null void *xcheck(void *allocated);

__never_null void *xmalloc(size_t size);
__never_null void *xzalloc(size_t size);
__never_null void *xcalloc(size_t nr, size_t size);
__never_null void *xreallocarray(void *old, size_t nr, size_t size);
__never_null void *xmemdup(const void *data, size_t size);
__never_null char *xstrdup(const char *text);
__never_null __printf(1, 2) char *xasprintf(const char *format, ...);
__never_null __printf(1, 0) char *xvasprintf(const char *format, va_list args);

#endif
