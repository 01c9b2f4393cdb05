// SPDX-License-Identifier: GPL-2.0-only
#include "base/array.h"
#include "base/histogram.h"

#define OCTAVE		(1U << HISTOGRAM_BITS)
#define MAX_SAMPLES	2048

/* Grows the buckets, by whole powers of two, to take in @bucket. */
static void cover(struct histogram *histogram, u32 bucket)
{
	u32 first = bucket / OCTAVE * OCTAVE, end = first + OCTAVE, *buckets;

	if (histogram->nr_buckets) {
		first = min(first, (u32)histogram->first_bucket);
		end = max(end, (u32)histogram->first_bucket + histogram->nr_buckets);
	}
	buckets = xcalloc(end - first, sizeof(*buckets));
	if (histogram->nr_buckets) {
		memcpy(buckets + histogram->first_bucket - first, histogram->buckets,
		       histogram->nr_buckets * sizeof(*buckets));
		free(histogram->buckets);
	}
	histogram->buckets = buckets;
	histogram->first_bucket = first;
	histogram->nr_buckets = end - first;
}

static void count_in_bucket(struct histogram *histogram, u32 bucket, u32 count)
{
	u32 *counter;

	if (bucket - histogram->first_bucket >= histogram->nr_buckets)
		cover(histogram, bucket);
	counter = &histogram->buckets[bucket - histogram->first_bucket];
	*counter += min(count, U32_MAX - *counter);
}

static u16 sample_at(const struct histogram *histogram, u32 index)
{
	return index / HISTOGRAM_RECENT < histogram->nr_samples / HISTOGRAM_RECENT ?
	       histogram->samples[index] : histogram->recent[index % HISTOGRAM_RECENT];
}

static void add_sample(struct histogram *histogram, u32 bucket)
{
	histogram->recent[histogram->nr_samples++ % HISTOGRAM_RECENT] = bucket;
	if (histogram->nr_samples % HISTOGRAM_RECENT)
		return;
	if (histogram->nr_samples > histogram->max_samples) {
		histogram->max_samples += HISTOGRAM_RECENT + histogram->max_samples / 2;
		histogram->samples = xreallocarray(histogram->samples, histogram->max_samples,
						   sizeof(*histogram->samples));
	}
	memcpy(histogram->samples + histogram->nr_samples - HISTOGRAM_RECENT, histogram->recent,
	       sizeof(histogram->recent));
}

void histogram_add_to_bucket(struct histogram *histogram, u32 bucket, u32 count)
{
	if (histogram->nr_buckets) {
		count_in_bucket(histogram, bucket, count);
	} else if (count > 1 || histogram->nr_samples >= MAX_SAMPLES) {
		struct histogram sparse = *histogram;

		histogram->nr_samples = 0;
		count_in_bucket(histogram, bucket, count);
		for (u32 i = 0; i < sparse.nr_samples; i++)
			count_in_bucket(histogram, sample_at(&sparse, i), 1);
		free(sparse.samples);
	} else {
		add_sample(histogram, bucket);
	}
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
	if (!from->count)
		return;
	into->min = into->count ? min(into->min, from->min) : from->min;
	into->max = max(into->max, from->max);
	into->count += from->count;
	into->sum += from->sum;
	for (u32 i = 0; i < from->nr_samples; i++)
		histogram_add_to_bucket(into, sample_at(from, i), 1);
	for (u32 i = 0; i < from->nr_buckets; i++) {
		if (from->buckets[i])
			histogram_add_to_bucket(into, from->first_bucket + i, from->buckets[i]);
	}
}

/* The lowest bucket with @rank samples at or below it, by bisection: they are not sorted. */
static u32 find_in_samples(const struct histogram *histogram, u64 rank)
{
	u32 low = histogram_bucket(histogram->min), high = histogram_bucket(histogram->max);

	while (low < high) {
		u32 middle = (low + high) / 2, count = 0;

		for (u32 i = 0; i < histogram->nr_samples; i++)
			count += sample_at(histogram, i) <= middle;
		if (count >= rank)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static u32 find_in_buckets(const struct histogram *histogram, u64 rank)
{
	u32 i = 0;

	for (; i + 1 < histogram->nr_buckets && rank > histogram->buckets[i]; i++)
		rank -= histogram->buckets[i];
	return histogram->first_bucket + i;
}

u64 histogram_percentile(const struct histogram *histogram, unsigned int percent)
{
	u64 rank = DIV_ROUND_UP(histogram->count * percent, 100), middle;
	u32 bucket, shift;

	if (rank >= histogram->count)
		return histogram->max;
	if (rank <= 1)
		return histogram->min;
	bucket = histogram->nr_buckets ? find_in_buckets(histogram, rank) :
					 find_in_samples(histogram, rank);
	shift = bucket < OCTAVE ? 0 : bucket / OCTAVE - 1;
	middle = ((u64)(bucket - shift * OCTAVE) << shift) + (1ULL << shift) / 2;
	return min(max(middle, histogram->min), histogram->max);
}

void histogram_free(struct histogram *histogram)
{
	free(histogram->samples);
	*histogram = (struct histogram){};
}
