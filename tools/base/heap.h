/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BASE_HEAP_H
#define BASE_HEAP_H

/*
 * Asks for huge pages under the next small allocations. With thousands of tasks, over a tenth of a
 * reading otherwise goes on misses in the TLB.
 */
void heap_use_huge_pages(void);

#endif
