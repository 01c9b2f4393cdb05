/* SPDX-License-Identifier: GPL-2.0-only */
/* Percentiles within 1%, in at most 15 KiB, and in two bytes for each value while they are few. */
#ifndef BASE_HISTOGRAM_H
#define BASE_HISTOGRAM_H

#include "base/types.h"

/* Each power of two has 64 buckets, so a bucket's middle is within 1/128 of all its values. */
#define HISTOGRAM_BITS	6
#define HISTOGRAM_RECENT	8

/* All zeroes is an empty one. */
struct histogram {
	u64 count, sum, min, max;	/* exact */
	union {
		u16 *samples;		/* while nr_buckets is 0: the bucket of each value */
		u32 *buckets;		/* from @first_bucket */
	};
	u16 first_bucket, nr_buckets;
	u16 nr_samples, max_samples;
	/* The last few samples: with many tasks, each visit to @samples misses the cache. */
	u16 recent[HISTOGRAM_RECENT];
};

static inline u32 histogram_bucket(u64 value)
{
	u32 shift = 63 - __builtin_clzll(value | 1 << HISTOGRAM_BITS) - HISTOGRAM_BITS;

	return (shift << HISTOGRAM_BITS) + (value >> shift);
}

void histogram_add_to_bucket(struct histogram *histogram, u32 bucket, u32 count);

static inline void histogram_add(struct histogram *histogram, u64 value)
{
	u32 bucket = histogram_bucket(value), index = bucket - histogram->first_bucket;

	histogram->min = histogram->count++ ? min(histogram->min, value) : value;
	histogram->max = max(histogram->max, value);
	histogram->sum += value;
	if (index < histogram->nr_buckets)
		histogram->buckets[index] += histogram->buckets[index] != U32_MAX;
	else
		histogram_add_to_bucket(histogram, bucket, 1);
}

void histogram_merge(struct histogram *into, const struct histogram *from);

/* By nearest rank, for 1 to 100 @percent. It is 0 for an empty histogram. */
u64 histogram_percentile(const struct histogram *histogram, unsigned int percent);

/* Leaves it empty. */
void histogram_free(struct histogram *histogram);

#endif
