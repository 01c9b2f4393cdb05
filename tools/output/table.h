/* SPDX-License-Identifier: GPL-2.0-only */
/* One list of columns, printed as aligned text, as CSV, or as a JSON array of objects. */
#ifndef OUTPUT_TABLE_H
#define OUTPUT_TABLE_H

#include "output/json.h"

/* How a column looks in text. JSON and CSV always have the plain value. */
enum column_type {
	COLUMN_TEXT,		/* aligned left, while all the others are aligned right */
	COLUMN_NUMBER,		/* 4190001 */
	COLUMN_COUNT,		/* 4,190,001 */
	COLUMN_SIGNED,		/* +3 */
	COLUMN_DURATION,	/* of nanoseconds: 4.19 ms */
	COLUMN_SECONDS,		/* of nanoseconds: 0.004190 */
	COLUMN_SHARE,		/* of a real number: 41.9% */
};

struct column {
	const char *key;	/* in JSON and CSV; NULL leaves the column out of them */
	const char *title;	/* in text; NULL leaves it out of that */
	enum column_type type;
	u16 width;		/* the least, in text: all that aligns a streamed table */
	u16 max_width;		/* longer text is cut, and ends in '~'; 0 for no limit */
	bool optional;		/* left out of unstreamed text if no row has a value but 0 */
	bool shrinks;		/* its middle becomes '~' as needed to fit in TEXT_COLUMNS */
};

/*
 * Print each row of text at once, for rows without bound. JSON and CSV always do, and so does text
 * once it has grown very large.
 */
#define TABLE_STREAM	BIT(0)

struct table;

/* @key names the array inside an open JSON object; NULL makes the table the whole document. */
struct table *table_open(struct output *out, const char *key, const struct column *columns,
			 size_t nr_columns, unsigned int flags);

/* Each fills the next cell, in the order of the columns. The last cell ends the row. */
void table_text(struct table *table, const char *bytes);	/* unescaped; NULL is null */
void table_u64(struct table *table, u64 value);
void table_s64(struct table *table, s64 value);
void table_real(struct table *table, double value);
void table_json(struct table *table, struct json_object *value);	/* for JSON alone */
void table_null(struct table *table);				/* "-" in text, empty in CSV */

struct named_number {
	const char *key;		/* a plain word */
	u64 value;
};

/* An object in JSON, and otherwise "key=value key=value". */
void table_numbers(struct table *table, const struct named_number *numbers, size_t nr);

static inline void table_u64_if(struct table *table, bool known, u64 value)
{
	if (known)
		table_u64(table, value);
	else
		table_null(table);
}

/* Gives standard output a larger buffer, unless it is a terminal. Call it before any output. */
void expect_much_output(void);

void table_close(struct table *table);

#endif
