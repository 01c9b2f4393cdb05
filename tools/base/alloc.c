// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/error.h"

void out_of_memory(void)
{
	pr_err("out of memory");
	exit(EXIT_FAILURE);
}

void *xcheck(void *allocated)
{
	if (!allocated)
		out_of_memory();
	return allocated;
}

void *xmalloc(size_t size)
{
	return xcheck(malloc(size ?: 1));
}

void *xzalloc(size_t size)
{
	return xcalloc(1, size);
}

void *xcalloc(size_t nr, size_t size)
{
	return xcheck(calloc(nr ?: 1, size ?: 1));
}

void *xreallocarray(void *old, size_t nr, size_t size)
{
	return xcheck(reallocarray(old, nr ?: 1, size ?: 1));
}

void *xmemdup(const void *data, size_t size)
{
	return memcpy(xmalloc(size), data, size);
}

char *xstrdup(const char *text)
{
	return xcheck(strdup(text));
}

char *xvasprintf(const char *format, va_list args)
{
	char *text;

	if (vasprintf(&text, format, args) < 0)
		out_of_memory();
	return text;
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	return text;
}
