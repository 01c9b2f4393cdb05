// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "native/columns.h"

#define RUNNING_COLUMN	offsetof(struct schedmon_record, running)
#define TID_COLUMN	offsetof(struct schedmon_record, tid)

/* Shuffles that interleave the bytes of two vectors. */
#define LOW_HALVES	0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define HIGH_HALVES	8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31

/* The compiler makes SSE2 or NEON of these, and plain code where there is neither. */
typedef u8 vector __attribute__((__vector_size__(NR_COLUMNS), __aligned__(1), __may_alias__));

#ifdef __clang__
#define shuffle(a, b, order)	__builtin_shufflevector(a, b, order)
#else
#define shuffle(a, b, order)	__builtin_shuffle(a, b, (vector) { order })
#endif

static inline u32 expected_after(const struct schedmon_record *record)
{
	return record->type == SCHEDMON_REC_SWITCH ? record->tid : record->running;
}

/* Four rounds of interleaving row n with row n + 8 turn 16 rows into 16 columns. */
static inline void transpose(vector rows[NR_COLUMNS])
{
#pragma GCC unroll 4
	for (int round = 0; round < 4; round++) {
		vector mixed[NR_COLUMNS];

#pragma GCC unroll 8
		for (int i = 0; i < NR_COLUMNS / 2; i++) {
			mixed[2 * i] = shuffle(rows[i], rows[i + 8], LOW_HALVES);
			mixed[2 * i + 1] = shuffle(rows[i], rows[i + 8], HIGH_HALVES);
		}
#pragma GCC unroll 16
		for (int i = 0; i < NR_COLUMNS; i++)
			rows[i] = mixed[i];
	}
}

/* Transposes 16 by 16 bytes. A stride is the distance between rows. */
static inline void transpose_square(u8 *to, size_t to_stride, const u8 *from, size_t from_stride)
{
	vector rows[NR_COLUMNS];

#pragma GCC unroll 16
	for (int i = 0; i < NR_COLUMNS; i++)
		rows[i] = *(const vector *)(from + i * from_stride);
	transpose(rows);
#pragma GCC unroll 16
	for (int i = 0; i < NR_COLUMNS; i++)
		*(vector *)(to + i * to_stride) = rows[i];
}

/* Splits the records from @first to before @end, of @count in all. */
static void split_bytes(const struct schedmon_record *records, size_t first, size_t end,
			size_t count, u8 *columns)
{
	for (size_t r = first; r < end; r++) {
		struct schedmon_record record = records[r];

		record.running ^= r ? expected_after(&records[r - 1]) : 0;
		for (int c = 0; c < NR_COLUMNS; c++)
			columns[c * count + r] = ((const u8 *)&record)[c];
	}
}

/* XORs what is expected into 16 records' @running. The record before them must still be plain. */
static inline void hide_expected(u8 *columns, size_t count)
{
	vector switched = (vector)(*(vector *)(columns - 1) == SCHEDMON_REC_SWITCH);

#pragma GCC unroll 4
	for (size_t byte = 0; byte < sizeof(u32); byte++) {
		u8 *running = columns + (RUNNING_COLUMN + byte) * count;
		u8 *tid = columns + (TID_COLUMN + byte) * count;

		*(vector *)running ^= (*(vector *)(tid - 1) & switched) |
				      (*(vector *)(running - 1) & ~switched);
	}
}

void columns_split(const struct schedmon_record *records, size_t count, u8 *columns)
{
	size_t whole = count - count % NR_COLUMNS;

	for (size_t r = 0; r < whole; r += NR_COLUMNS)
		transpose_square(columns + r, count, (const u8 *)(records + r), NR_COLUMNS);
	for (size_t r = whole; r > NR_COLUMNS; r -= NR_COLUMNS)
		hide_expected(columns + r - NR_COLUMNS, count);
	split_bytes(records, 0, min(whole, (size_t)NR_COLUMNS), count, columns);
	split_bytes(records, whole, count, count, columns);
}

void columns_split_portable(const struct schedmon_record *records, size_t count, u8 *columns)
{
	split_bytes(records, 0, count, count, columns);
}

static void join_from(struct schedmon_record *records, size_t first, size_t count,
		      const u8 *columns)
{
	u32 expected = 0;

	for (size_t r = first; r < count; r++)
		for (int c = 0; c < NR_COLUMNS; c++)
			((u8 *)&records[r])[c] = columns[c * count + r];
	for (size_t r = 0; r < count; r++) {
		u32 running = records[r].running ^ expected;
		u32 switched = -(u32)(records[r].type == SCHEDMON_REC_SWITCH);

		records[r].running = running;
		/* As expected_after(), but with no branch to mispredict. */
		expected = (records[r].tid & switched) | (running & ~switched);
	}
}

void columns_join(struct schedmon_record *records, size_t count, const u8 *columns)
{
	size_t whole = count - count % NR_COLUMNS;

	for (size_t r = 0; r < whole; r += NR_COLUMNS)
		transpose_square((u8 *)(records + r), NR_COLUMNS, columns + r, count);
	join_from(records, whole, count, columns);
}

void columns_join_portable(struct schedmon_record *records, size_t count, const u8 *columns)
{
	join_from(records, 0, count, columns);
}
