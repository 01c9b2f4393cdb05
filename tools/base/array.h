/* SPDX-License-Identifier: GPL-2.0-only */
/* A growable array of any type. All zeroes is an empty one. Growing moves the items. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include <string.h>

#include "base/alloc.h"

#define ARRAY(type) struct { typeof(type) *items; size_t nr, capacity; }

/* Makes room for @wanted items in all. */
#define array_reserve(array, wanted) do {						\
	typeof(array) reserve_a = (array);						\
	size_t reserve_n = (wanted);							\
											\
	if (unlikely(reserve_n > reserve_a->capacity)) {				\
		reserve_a->capacity = max(reserve_n, 2 * reserve_a->capacity);		\
		reserve_a->items = xreallocarray(reserve_a->items, reserve_a->capacity,	\
						 sizeof(*reserve_a->items));		\
	}										\
} while (0)

/* Appends a zeroed item, and returns its address. */
#define array_add(array) ({								\
	typeof(array) add_a = (array);							\
											\
	array_reserve(add_a, add_a->nr + 1);						\
	memset(&add_a->items[add_a->nr], 0, sizeof(*add_a->items));			\
	&add_a->items[add_a->nr++];							\
})

#define array_push(array, ...) do {							\
	typeof(array) push_a = (array);							\
	typeof(*push_a->items) push_item = __VA_ARGS__;					\
											\
	array_reserve(push_a, push_a->nr + 1);						\
	push_a->items[push_a->nr++] = push_item;					\
} while (0)

#define array_last(array)	(&(array)->items[(array)->nr - 1])

/* Declares @item, a pointer to each item in turn. */
#define array_for_each(item, array)							\
	for (__auto_type item = (array)->items;					\
	     item && item < (array)->items + (array)->nr; item++)

#define array_sort(array, compare) do {							\
	typeof(array) sort_a = (array);							\
											\
	if (sort_a->nr)									\
		qsort(sort_a->items, sort_a->nr, sizeof(*sort_a->items), compare);	\
} while (0)

#define array_free(array) do {								\
	typeof(array) free_a = (array);							\
											\
	free(free_a->items);								\
	memset(free_a, 0, sizeof(*free_a));						\
} while (0)

/* For comparison functions: -1, 0 or 1, with no overflow. Chain them with ?:. */
#define compare_numbers(a, b)	(((a) > (b)) - ((a) < (b)))

static inline int compare_u64(const void *a, const void *b)
{
	return compare_numbers(*(const u64 *)a, *(const u64 *)b);
}

/* A binary search: for how many @index below @nr @condition holds, if those all come first. */
#define count_while(index, nr, condition) ({						\
	size_t while_low = 0, while_high = (nr);					\
											\
	while (while_low < while_high) {						\
		size_t index = (while_low + while_high) / 2;				\
											\
		if (condition)								\
			while_low = index + 1;						\
		else									\
			while_high = index;						\
	}										\
	while_low;									\
})

/* How many are no more than @limit, which is the index of the first that is more. */
static inline size_t count_up_to(const u64 *sorted, size_t nr, u64 limit)
{
	return count_while(i, nr, sorted[i] <= limit);
}

#endif
