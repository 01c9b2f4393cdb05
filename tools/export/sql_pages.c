// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <unistd.h>

#include "export/sql_pages.h"
#include "output/escape.h"

#define BATCH_PAGES	64
#define MAX_VARINT	9
/* The page at 1 GiB is for locks, and is never used. */
#define LOCK_PAGE	((1U << 30) / SQL_PAGE_SIZE + 1)
#define FILE_PAGES_AT	28		/* in the file's header */

/* A page's header: its types, where its members are, and its sizes. */
#define INTERIOR	5
#define LEAF		13
#define NR_CELLS_AT	3
#define CONTENT_AT	5
#define LAST_CHILD_AT	8
#define LEAF_HEADER	8
#define INTERIOR_HEADER	12

#define MAX_CHILDREN	((SQL_PAGE_SIZE - INTERIOR_HEADER) / (2 + 4 + MAX_VARINT))
/* How much of a record stays in its leaf, and how much each overflow page takes of the rest. */
#define MAX_LOCAL	(SQL_PAGE_SIZE - 35)
#define MIN_LOCAL	((SQL_PAGE_SIZE - 12) * 32 / 255 - 23)
#define OVERFLOW_SIZE	(SQL_PAGE_SIZE - 4)

static void store16(u8 *at, u16 value)
{
	memcpy(at, &(u16){ htobe16(value) }, sizeof(value));
}

static void store32(u8 *at, u32 value)
{
	memcpy(at, &(u32){ htobe32(value) }, sizeof(value));
}

/* Seven bits to a byte, the highest first, but a ninth byte has eight. Returns its size. */
static inline size_t store_varint(u8 *at, u64 value)
{
	size_t size = DIV_ROUND_UP(64 - __builtin_clzll(value | 1), 7);
	int last_bits = size >= MAX_VARINT ? 8 : 7;

	if (likely(value < 0x80)) {
		*at = value;
		return 1;
	}
	size = min(size, (size_t)MAX_VARINT);
	at[size - 1] = value & ((1 << last_bits) - 1);
	value >>= last_bits;
	for (size_t i = size - 1; i--; value >>= 7)
		at[i] = value | 0x80;
	return size;
}

/* Of the page that is @index'th in use, from 0. */
static u32 page_number(u32 index)
{
	return index + 1 + (index + 1 >= LOCK_PAGE);
}

static void write_pages(struct sql_file *file, u32 index, const u8 *pages, u32 nr)
{
	u64 offset = (page_number(index) - 1ULL) * SQL_PAGE_SIZE;
	u32 nr_now = page_number(index) < LOCK_PAGE ? min(nr, LOCK_PAGE - page_number(index)) : nr;
	size_t size = (size_t)nr_now * SQL_PAGE_SIZE;

	for (size_t done = 0; done < size && !file->error;) {
		ssize_t written = pwrite(file->fd, pages + done, size - done, offset + done);

		if (written < 0)
			file->error = errno;
		done += written;
	}
	if (nr_now < nr)
		write_pages(file, index + nr_now, pages + size, nr - nr_now);
}

/* Writes the pages before the present one, which only now get their numbers. */
static void write_batch(struct inserter *to)
{
	u32 nr = (to->page - to->batch) / SQL_PAGE_SIZE, first = (to->file->nr_pages += nr) - nr;

	for (u32 i = 0; i < nr; i++)
		to->done.items[to->done.nr - nr + i].page = page_number(first + i);
	write_pages(to->file, first, to->batch, nr);
	to->page = to->batch;
}

static void begin_page(struct inserter *to, u8 type)
{
	memset(to->page, 0, SQL_PAGE_SIZE);
	to->page[0] = type;
	to->nr_cells = 0;
	to->content_start = SQL_PAGE_SIZE;
}

static void store_header(struct inserter *to)
{
	store16(to->page + NR_CELLS_AT, to->nr_cells);
	store16(to->page + CONTENT_AT, to->content_start);
}

static void end_page(struct inserter *to)
{
	store_header(to);
	array_push(&to->done, { to->last_key });
	to->page += SQL_PAGE_SIZE;
	if (to->page == to->batch + BATCH_PAGES * SQL_PAGE_SIZE)
		write_batch(to);
}

/* Returns its place, in a page that has room for it. */
static u8 *add_cell(struct inserter *to, size_t header_size, size_t size)
{
	to->content_start -= size;
	store16(to->page + header_size + 2 * to->nr_cells++, to->content_start);
	return to->page + to->content_start;
}

/* Returns the number of the first page. */
static u32 write_overflow(struct sql_file *file, const char *bytes, size_t size)
{
	u32 nr = DIV_ROUND_UP(size, OVERFLOW_SIZE), first = (file->nr_pages += nr) - nr;

	for (u32 i = 0; i < nr; i++, bytes += OVERFLOW_SIZE, size -= OVERFLOW_SIZE) {
		u8 page[SQL_PAGE_SIZE] = {};

		store32(page, i + 1 < nr ? page_number(first + i + 1) : 0);
		memcpy(page + 4, bytes, min(size, (size_t)OVERFLOW_SIZE));
		write_pages(file, first + i, page, 1);
	}
	return page_number(first);
}

static size_t local_size(size_t size)
{
	size_t local;

	if (likely(size <= MAX_LOCAL))
		return size;
	local = MIN_LOCAL + (size - MIN_LOCAL) % OVERFLOW_SIZE;
	return local <= MAX_LOCAL ? local : MIN_LOCAL;
}

void end_row(struct inserter *to)
{
	size_t size = to->types_size + to->values.bytes.nr, local = local_size(size);
	const char *values = strbuf_text(&to->values);
	u8 start[2 * MAX_VARINT], *cell;
	size_t start_size = store_varint(start, size), cell_size;

	start_size += store_varint(start + start_size, to->key);
	cell_size = start_size + local + (local < size ? 4 : 0);
	if (LEAF_HEADER + 2 * (to->nr_cells + 1) + cell_size > to->content_start) {
		end_page(to);
		begin_page(to, LEAF);
	}
	to->types[0] = to->types_size;
	cell = mempcpy(add_cell(to, LEAF_HEADER, cell_size), start, start_size);
	cell = mempcpy(cell, to->types, to->types_size);
	cell = mempcpy(cell, values, local - to->types_size);
	if (unlikely(local < size))
		store32(cell,
			write_overflow(to->file, values + local - to->types_size, size - local));

	to->last_key = to->key;
	to->key = ++to->nr_rows + 1;
	to->types_size = 1;
	strbuf_clear(&to->values);
}

/* For the text that has been added to the values since @start. */
static void put_text_type(struct inserter *to, size_t start)
{
	to->types_size += store_varint(to->types + to->types_size,
				       13 + 2 * (to->values.bytes.nr - start));
}

void put_word(struct inserter *to, const char *word)
{
	size_t start = to->values.bytes.nr;

	if (!word) {
		put_null(to);
		return;
	}
	strbuf_string(&to->values, word);
	put_text_type(to, start);
}

void put_name(struct inserter *to, const char *bytes)
{
	size_t start = to->values.bytes.nr;

	if (!bytes) {
		put_null(to);
		return;
	}
	escape_into(&to->values, ESCAPE_UTF8, bytes);
	put_text_type(to, start);
}

void inserter_begin(struct inserter *to, struct sql_file *file)
{
	*to = (struct inserter){ .file = file, .key = 1, .types_size = 1 };
	to->batch = xmalloc(BATCH_PAGES * SQL_PAGE_SIZE);
	to->page = to->batch;
	begin_page(to, LEAF);
}

static void fill_interior(struct inserter *to, const struct sql_child *children, size_t nr)
{
	begin_page(to, INTERIOR);
	for (size_t i = 0; i < nr - 1; i++) {
		u8 cell[4 + MAX_VARINT];
		size_t size = 4 + store_varint(cell + 4, children[i].key);

		store32(cell, children[i].page);
		memcpy(add_cell(to, INTERIOR_HEADER, size), cell, size);
	}
	store32(to->page + LAST_CHILD_AT, children[nr - 1].page);
	to->last_key = children[nr - 1].key;
}

/* The children are shared out evenly, since a page must have at least two. */
static void add_level(struct inserter *to)
{
	typeof(to->done) children;
	size_t nr_pages;

	end_page(to);
	write_batch(to);
	children = to->done;
	to->done = (typeof(children)){};
	nr_pages = DIV_ROUND_UP(children.nr, MAX_CHILDREN);
	for (size_t i = 0; i < nr_pages; i++) {
		size_t first = children.nr * i / nr_pages, end = children.nr * (i + 1) / nr_pages;

		if (i)
			end_page(to);
		fill_interior(to, children.items + first, end - first);
	}
	array_free(&children);
}

void inserter_end(struct inserter *to, u32 root_page)
{
	while (to->done.nr)
		add_level(to);
	store_header(to);
	memcpy(to->file->head + (root_page - 1) * SQL_PAGE_SIZE, to->page, SQL_PAGE_SIZE);
	strbuf_free(&to->values);
	free(to->batch);
}

u64 sql_file_finish(struct sql_file *file)
{
	u32 last = page_number(file->nr_pages - 1);

	store32(file->head + FILE_PAGES_AT, last);
	write_pages(file, 0, file->head, file->nr_head_pages);
	return (u64)last * SQL_PAGE_SIZE;
}
