// SPDX-License-Identifier: GPL-2.0-only
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/heap.h"

#define HUGE_PART	(64 << 20)
#define GLIBC_TOP_PAD	(128 << 10)
#define GLIBC_MAPPED	(128 << 10)

/* The heap is made to grow once by that much, which costs nothing until it is touched. */
void heap_use_huge_pages(void)
{
#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__)
	char *start = sbrk(0);
	void *blocks[8];

	mallopt(M_TOP_PAD, HUGE_PART);
	mallopt(M_TRIM_THRESHOLD, 2 * HUGE_PART);
	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++)
		blocks[i] = xmalloc(GLIBC_MAPPED / 2);
	mallopt(M_TOP_PAD, GLIBC_TOP_PAD);
	madvise(start, (char *)sbrk(0) - start, MADV_HUGEPAGE);
	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++)
		free(blocks[i]);
#endif
}
