/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Fills the tables of an SQLite database by writing their pages, as sqlite.org/fileformat.html
 * describes them. That is ten times as fast as INSERT. It is for new tables with no index.
 */
#ifndef EXPORT_SQL_PAGES_H
#define EXPORT_SQL_PAGES_H

#include <endian.h>
#include <stdatomic.h>

#include "base/strbuf.h"

#define SQL_PAGE_SIZE	4096
#define MAX_SQL_COLUMNS	24

struct sql_file {
	int fd;
	u8 *head;			/* the whole database as SQLite made it, with no rows */
	u32 nr_head_pages;
	atomic_uint nr_pages;
	atomic_int error;		/* an errno */
};

/* A page, and the last key in it or below it. */
struct sql_child {
	s64 key;
	u32 page;
};

/* Takes the cells of one table, row after row. Each table can have a thread of its own. */
struct inserter {
	struct sql_file *file;
	u64 nr_rows;
	s64 key;			/* of the present row: from 1, unless put_key() is used */

	/* The present row, as a record's header and its body. */
	u8 types[1 + 5 * MAX_SQL_COLUMNS];
	size_t types_size;
	struct strbuf values;

	u8 *batch, *page;		/* pages that are not yet written, and the last of them */
	u32 nr_cells, content_start;	/* of that page */
	s64 last_key;
	ARRAY(struct sql_child) done;	/* the pages before it, at its level of the tree */
};

void inserter_begin(struct inserter *to, struct sql_file *file);
/* @root_page is the table's, from sqlite_schema. */
void inserter_end(struct inserter *to, u32 root_page);

/* After the last table. Returns the file's size; look at @error too. */
u64 sql_file_finish(struct sql_file *file);

/* A row has a cell for each column that is not generated, in order, and then end_row(). */
static inline void put_null(struct inserter *to)
{
	to->types[to->types_size++] = 0;
}

static inline void put_number(struct inserter *to, s64 value)
{
	/* By the bytes that it needs: the record's type, and the size of each type. */
	static const u8 types[] = { 0, 1, 2, 3, 4, 5, 5, 6, 6 }, sizes[] = { 0, 1, 2, 3, 4, 6, 8 };
	u8 type = types[(71 - __builtin_clrsbll(value)) / 8];
	u64 bytes = htobe64((u64)value << (64 - 8 * sizes[type]));

	to->types[to->types_size++] = type;
	strbuf_add(&to->values, &bytes, sizeof(bytes));
	to->values.bytes.nr -= sizeof(bytes) - sizes[type];
}

static inline void put_number_if(struct inserter *to, bool known, s64 value)
{
	if (known)
		put_number(to, value);
	else
		put_null(to);
}

/* For the INTEGER PRIMARY KEY, which must rise from row to row. */
static inline void put_key(struct inserter *to, s64 key)
{
	to->key = key;
	put_null(to);
}

/* Both take NULL for null. The first needs valid UTF-8, and the second takes anyone's bytes. */
void put_word(struct inserter *to, const char *word);
void put_name(struct inserter *to, const char *bytes);

void end_row(struct inserter *to);

#endif
