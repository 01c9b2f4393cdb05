// SPDX-License-Identifier: GPL-2.0-only
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/error.h"
#include "io/outfile.h"
#include "io/spool.h"

#define BLOCK_ROWS	256		/* of each run, that are in memory while merging */
#define FEW_TIES	16
#define DIGIT_BITS	11
#define NR_DIGITS	(1 << DIGIT_BITS)

struct spool_run {
	struct spool_key key;		/* of @row */
	const char *row, *end;
	char *block;
	u64 offset, end_offset;		/* of what is still in the file */
};

struct sort_entry {
	u64 first;
	const struct spool_key *row;
};

struct spool_sort {
	char *window;
	size_t nr, row_size;
	int fd;				/* valid if the spool has a file_size */
	int error;
	pthread_t thread;
	bool has_thread;
	struct sort_entry entries[2][SPOOL_WINDOW];
	char rows[];
};

/* Only the first failure is reported. */
static atomic_bool any_failed;

static inline int compare_keys(const struct spool_key *a, const struct spool_key *b)
{
	return compare_numbers(a->first, b->first) ?: compare_numbers(a->second, b->second);
}

static int compare_entries(const void *left, const void *right)
{
	const struct sort_entry *a = left, *b = right;

	return compare_keys(a->row, b->row) ?: compare_numbers(a->row, b->row);
}

static void sort_by_digit(const struct sort_entry *from, struct sort_entry *to, size_t nr,
			  int shift)
{
	u32 starts[NR_DIGITS + 1] = {};

	for (size_t i = 0; i < nr; i++)
		starts[(from[i].first >> shift) % NR_DIGITS + 1]++;
	for (size_t digit = 1; digit < NR_DIGITS; digit++)
		starts[digit] += starts[digit - 1];
	for (size_t i = 0; i < nr; i++)
		to[starts[(from[i].first >> shift) % NR_DIGITS]++] = from[i];
}

/* A radix sort, of only the bits that vary, is several times as fast as qsort() here. */
static struct sort_entry *sort_by_first(struct spool_sort *sort)
{
	typeof(sort->entries[0]) *entries = sort->entries;
	u64 varying = 0;
	int side = 0;

	for (size_t i = 0; i < sort->nr; i++) {
		const struct spool_key *row = (void *)(sort->window + i * sort->row_size);

		entries[0][i] = (struct sort_entry){ row->first, row };
		varying |= row->first ^ entries[0][0].first;
	}
	for (; varying; side = !side) {
		int shift = __builtin_ctzll(varying);

		sort_by_digit(entries[side], entries[!side], sort->nr, shift);
		varying &= ~((NR_DIGITS - 1ULL) << shift);
	}
	return entries[side];
}

static void sort_ties(struct sort_entry *entries, size_t nr)
{
	if (nr > FEW_TIES) {
		qsort(entries, nr, sizeof(*entries), compare_entries);
		return;
	}
	for (size_t i = 1, place; i < nr; i++) {
		const struct spool_key *row = entries[i].row;

		for (place = i; place && entries[place - 1].row->second > row->second; place--)
			entries[place].row = entries[place - 1].row;
		entries[place].row = row;
	}
}

/* Into @rows. Returns their size. */
static size_t sort_window(struct spool_sort *sort)
{
	struct sort_entry *entries = sort_by_first(sort);
	size_t nr = sort->nr, size = sort->row_size;

	for (size_t i = 0, end; i < nr; i = end) {
		bool sorted = true;

		for (end = i + 1; end < nr && entries[end].first == entries[i].first; end++)
			sorted &= entries[end - 1].row->second <= entries[end].row->second;
		if (!sorted)
			sort_ties(entries + i, end - i);
	}
	for (size_t i = 0; i < nr; i++) {
		for (size_t at = 0; at < size; at += sizeof(u64))
			memcpy(sort->rows + i * size + at, (const char *)entries[i].row + at,
			       sizeof(u64));
	}
	return nr * size;
}

static void *write_window(void *context)
{
	struct spool_sort *sort = context;

	if (write_all(sort->fd, sort->rows, sort_window(sort)))
		sort->error = errno;
	return NULL;
}

static void wait_for_writer(struct spool *spool)
{
	struct spool_sort *sort = spool->sort;

	if (sort->has_thread)
		pthread_join(sort->thread, NULL);
	sort->has_thread = false;
	spool->failed |= !!sort->error;
	if (sort->error && !atomic_exchange(&any_failed, true))
		pr_err("cannot sort in a temporary file: %s (set TMPDIR, or choose a part of the "
		       "trace with --from and --to)", errno_text(sort->error));
}

bool some_spool_failed(void)
{
	return any_failed;
}

int spool_check(struct spool *spool)
{
	if (spool->sort)
		wait_for_writer(spool);
	return spool->failed ? -1 : 0;
}

/* Gives the window's rows to the sort, and leaves an empty one. */
static void hand_over(struct spool *spool)
{
	char *spare;

	wait_for_writer(spool);
	spare = spool->sort->window;
	spool->sort->window = spool->window;
	spool->sort->nr = spool->nr;
	spool->window = spare;
	spool->nr = 0;
}

void spool_make_room(struct spool *spool)
{
	size_t size = SPOOL_WINDOW * spool->row_size;
	struct spool_sort *sort = spool->sort;

	if (!sort) {
		spool->window = xmalloc(size);
		spool->sort = xmalloc(sizeof(*sort) + size);
		memset(spool->sort, 0, offsetof(struct spool_sort, entries));
		spool->sort->window = xmalloc(size);
		spool->sort->row_size = spool->row_size;
		return;
	}
	hand_over(spool);
	if (!spool->file_size && !spool->failed) {
		sort->fd = any_failed ? -1 : open_scratch_file();
		spool->failed = sort->fd < 0;
	}
	if (spool->failed) {
		any_failed = true;
		return;
	}
	array_push(&spool->runs, { .offset = spool->file_size, spool->file_size + size });
	spool->file_size += size;
	sort->has_thread = !pthread_create(&sort->thread, NULL, write_window, sort);
	if (!sort->has_thread)
		write_window(sort);
}

/* Makes sure that it has a row in memory. Returns false if it has no more. */
static bool load_row(struct spool *spool, struct spool_run *run)
{
	if (unlikely(run->row == run->end)) {
		ssize_t size = min(run->end_offset - run->offset,
				   (u64)BLOCK_ROWS * spool->row_size);

		if (!size)
			return false;
		run->block = run->block ?: xmalloc(size);
		if (pread(spool->sort->fd, run->block, size, run->offset) != size) {
			spool->failed = pr_errno("cannot read a temporary file");
			return false;
		}
		run->offset += size;
		run->row = run->block;
		run->end = run->block + size;
	}
	run->key = *(const struct spool_key *)run->row;
	return true;
}

static inline bool comes_before(const struct spool_run *a, const struct spool_run *b)
{
	if (likely(a->key.first != b->key.first))
		return a->key.first < b->key.first;
	return (compare_keys(&a->key, &b->key) ?: compare_numbers(a->end_offset, b->end_offset)) <
	       0;
}

static void sift_down(struct spool *spool, size_t i)
{
	struct spool_run **heap = spool->heap.items, *run = heap[i];

	for (size_t child; (child = 2 * i + 1) < spool->heap.nr; i = child) {
		child += child + 1 < spool->heap.nr && comes_before(heap[child + 1], heap[child]);
		if (comes_before(run, heap[child]))
			break;
		heap[i] = heap[child];
	}
	heap[i] = run;
}

/* The last window is never written, but counts as the end of the file. */
static void begin_merge(struct spool *spool)
{
	const char *rows = spool->sort->rows;

	hand_over(spool);
	if (spool->failed)
		return;
	array_push(&spool->runs, { .row = rows, .end = rows + sort_window(spool->sort),
				   .offset = U64_MAX, .end_offset = U64_MAX });
	array_for_each(run, &spool->runs) {
		if (load_row(spool, run))
			array_push(&spool->heap, run);
	}
	for (size_t i = spool->heap.nr; i--;)
		sift_down(spool, i);
}

const void *spool_next(struct spool *spool)
{
	if (unlikely(spool->nr && !spool->failed)) {
		begin_merge(spool);
	} else if (spool->heap.nr) {
		struct spool_run **first = spool->heap.items;

		(*first)->row += spool->row_size;
		if (!load_row(spool, *first))
			*first = spool->heap.items[--spool->heap.nr];
		sift_down(spool, 0);
	}
	if (likely(spool->heap.nr && !spool->failed))
		return spool->heap.items[0]->row;
	spool_free(spool);
	return NULL;
}

void spool_free(struct spool *spool)
{
	if (!spool->sort)
		return;
	wait_for_writer(spool);
	if (spool->file_size)
		close(spool->sort->fd);
	array_for_each(run, &spool->runs)
		free(run->block);
	array_free(&spool->runs);
	array_free(&spool->heap);
	free(spool->window);
	free(spool->sort->window);
	free(spool->sort);
	*spool = (struct spool){ spool->row_size, spool->failed };
}
