// SPDX-License-Identifier: GPL-2.0-only
#include "base/array.h"
#include "base/units.h"
#include "output/escape.h"
#include "output/json.h"
#include "output/table.h"

#define COLUMN_GAP	2

struct layout {
	size_t width;
	bool shown;
};

struct table {
	struct output *out;
	const struct column *columns;
	size_t nr_columns;
	size_t next;			/* the column of the next cell */
	bool stream;
	struct json_object *row;	/* JSON: the row so far */
	bool row_begun;			/* CSV: the next field needs a comma */
	struct layout *layout;		/* text: one for each column */
	ARRAY(char) cells;		/* text: what is not yet printed, each cell with its NUL */
};

static void keep_text(struct table *table, const char *text)
{
	const struct column *column = &table->columns[table->next];
	struct layout *layout = &table->layout[table->next];
	size_t width = text_width(text), length = strlen(text);
	bool cut = column->max_width && width > column->max_width;

	if (cut) {
		width = column->max_width;
		length = text_fit(text, width - 1);
	}
	array_reserve(&table->cells, table->cells.nr + length + 2);
	memcpy(table->cells.items + table->cells.nr, text, length);
	table->cells.nr += length;
	if (cut)
		array_push(&table->cells, '~');
	array_push(&table->cells, '\0');
	if (!table->stream)
		layout->width = max(layout->width, width);
}

/* Returns the cell after the row. Padding is put off until text follows, so no line ends in it. */
static const char *print_row(struct table *table, const char *cell)
{
	size_t position = 0, start = 0;

	for (size_t i = 0; i < table->nr_columns; i++) {
		const struct layout *layout = &table->layout[i];
		size_t width, wanted = start;

		if (!table->columns[i].title)
			continue;
		if (layout->shown && *cell) {
			width = text_width(cell);
			if (table->columns[i].type != COLUMN_TEXT && width < layout->width)
				wanted += layout->width - width;
			wanted = max(wanted, position + !!position);
			fprintf(table->out->file, "%*s%s", (int)(wanted - position), "", cell);
			position = wanted + width;
		}
		if (layout->shown)
			start += layout->width + COLUMN_GAP;
		cell += strlen(cell) + 1;
	}
	fputc('\n', table->out->file);
	return cell;
}

static void print_kept_rows(struct table *table)
{
	for (size_t done = 0; done < table->cells.nr;)
		done = print_row(table, table->cells.items + done) - table->cells.items;
	table->cells.nr = 0;
}

static void end_cell(struct table *table)
{
	if (++table->next < table->nr_columns)
		return;
	table->next = 0;
	if (table->out->format == OUTPUT_JSON) {
		json_write(table->out, NULL, table->row);
		table->row = json_new_object();
	} else if (table->out->format == OUTPUT_CSV) {
		fputc('\n', table->out->file);
		table->row_begun = false;
	} else if (table->stream) {
		print_kept_rows(table);
	}
}

/* Ends the cell at once, and returns true, if its column is not in this format. */
static bool skip_cell(struct table *table)
{
	const struct column *column = &table->columns[table->next];

	if (table->out->format == OUTPUT_TEXT ? column->title : column->key)
		return false;
	end_cell(table);
	return true;
}

static void put_json(struct table *table, struct json_object *value)
{
	json_set(table->row, table->columns[table->next].key, value);
	end_cell(table);
}

/* For text and CSV. A cell that is @notable makes an optional column appear. */
static void put_escaped(struct table *table, const char *text, bool notable)
{
	if (table->out->format == OUTPUT_CSV) {
		if (table->row_begun)
			fputc(',', table->out->file);
		/* Readers skip an empty line, and the row would be lost. */
		fputs(*text || table->nr_columns > 1 ? text : "\"\"", table->out->file);
		table->row_begun = true;
	} else {
		keep_text(table, text);
		table->layout[table->next].shown |= notable;
	}
	end_cell(table);
}

static void put_bytes(struct table *table, const char *bytes, bool notable)
{
	bool csv = table->out->format == OUTPUT_CSV;

	put_escaped(table, escape(csv ? ESCAPE_CSV : ESCAPE_TERMINAL, bytes), notable);
}

static enum column_type cell_type(const struct table *table)
{
	return table->out->format == OUTPUT_TEXT ? table->columns[table->next].type : COLUMN_NUMBER;
}

void table_null(struct table *table)
{
	if (skip_cell(table))
		return;
	if (table->out->format == OUTPUT_JSON)
		put_json(table, NULL);
	else
		put_escaped(table, table->out->format == OUTPUT_CSV ? "" : "-", false);
}

void table_json(struct table *table, struct json_object *value)
{
	if (skip_cell(table))
		json_object_put(value);
	else
		put_json(table, value);
}

void table_text(struct table *table, const char *bytes)
{
	if (!bytes)
		table_null(table);
	else if (skip_cell(table))
		return;
	else if (table->out->format == OUTPUT_JSON)
		put_json(table, json_text(bytes));
	else
		put_bytes(table, bytes, *bytes);
}

static void put_integer(struct table *table, bool negative, u64 magnitude)
{
	char text[1 + UNIT_TEXT_SIZE], *digits = text;

	if (negative)
		*digits++ = '-';
	else if (magnitude && cell_type(table) == COLUMN_SIGNED)
		*digits++ = '+';

	switch (cell_type(table)) {
	case COLUMN_COUNT:
	case COLUMN_SIGNED:
		format_count(digits, magnitude);
		break;
	case COLUMN_DURATION:
		format_duration(digits, magnitude);
		break;
	case COLUMN_SECONDS:
		format_seconds(digits, magnitude, 6);
		break;
	default:
		snprintf(digits, UNIT_TEXT_SIZE, "%llu", magnitude);
	}
	put_escaped(table, text, magnitude);
}

void table_u64(struct table *table, u64 value)
{
	if (skip_cell(table))
		return;
	if (table->out->format == OUTPUT_JSON)
		put_json(table, json_u64(value));
	else
		put_integer(table, false, value);
}

void table_s64(struct table *table, s64 value)
{
	if (skip_cell(table))
		return;
	if (table->out->format == OUTPUT_JSON)
		put_json(table, json_s64(value));
	else
		put_integer(table, value < 0, value < 0 ? -(u64)value : (u64)value);
}

void table_real(struct table *table, double value)
{
	char text[UNIT_TEXT_SIZE];

	if (skip_cell(table))
		return;
	if (table->out->format == OUTPUT_JSON) {
		put_json(table, json_real(value));
		return;
	}
	if (cell_type(table) == COLUMN_SHARE)
		format_share(text, value);
	else if (table->out->format == OUTPUT_CSV)
		snprintf(text, sizeof(text), "%.15g", value);
	else
		snprintf(text, sizeof(text), "%.2f", value);
	put_escaped(table, text, value != 0);
}

struct table *table_open(struct output *out, const char *key, const struct column *columns,
			 size_t nr_columns, unsigned int flags)
{
	struct table *table = xzalloc(sizeof(*table));

	table->out = out;
	table->columns = columns;
	table->nr_columns = nr_columns;
	table->stream = flags & TABLE_STREAM;
	if (out->format == OUTPUT_JSON) {
		json_begin_array(out, key);
		table->row = json_new_object();
		return table;
	}

	table->layout = xcalloc(nr_columns, sizeof(*table->layout));
	for (const struct column *column = columns; column < columns + nr_columns; column++) {
		if (column->title)
			table->layout[table->next].width = max(text_width(column->title),
							       (size_t)column->width);
		if (!skip_cell(table))
			put_bytes(table, out->format == OUTPUT_CSV ? column->key : column->title,
				  table->stream || !column->optional);
	}
	return table;
}

void table_close(struct table *table)
{
	if (table->out->format == OUTPUT_JSON)
		json_end(table->out);
	print_kept_rows(table);
	json_object_put(table->row);
	array_free(&table->cells);
	free(table->layout);
	free(table);
}
