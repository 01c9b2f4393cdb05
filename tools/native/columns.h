/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turns the first slots of records into 16 columns of bytes, and back. Most columns then hardly
 * change, and each of the others has one kind of byte, which compresses both better and faster.
 *
 * In the columns, @running is XORed with what the record before leads one to expect: the task that
 * a switch brought in, or else the same task again. So it is nearly always 0.
 */
#ifndef NATIVE_COLUMNS_H
#define NATIVE_COLUMNS_H

#include "base/types.h"
#include "uapi/records.h"

#define NR_COLUMNS	SCHEDMON_SLOT_SIZE

/* Byte c of record r is at columns[c * count + r]. */
void columns_split(const struct schedmon_record *records, size_t count, u8 *columns);
void columns_join(struct schedmon_record *records, size_t count, const u8 *columns);

/* The same, a byte at a time: the reference for tests. */
void columns_split_portable(const struct schedmon_record *records, size_t count, u8 *columns);
void columns_join_portable(struct schedmon_record *records, size_t count, const u8 *columns);

#endif
