// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "output/escape.h"
#include "output/table.h"

#define COLUMN_GAP	2
#define MIN_SHRUNK	16
#define MAX_KEPT_CELLS	(2 << 20)

/* How a column is written in this format. */
struct layout {
	bool present;
	bool shown;			/* text */
	size_t width;			/* text */
	struct strbuf prefix;		/* JSON and CSV: what comes before its value */
};

/* Of text: in bytes, and in the terminal's cells. */
struct cell_size {
	u32 length, width;
};

struct table {
	struct output *out;
	enum output_format format;
	const struct column *columns;
	struct layout *layout;
	size_t nr_columns;
	size_t next;			/* the column of the next cell */
	bool stream;
	struct strbuf cells;		/* what is not yet printed */
	size_t cell_start;		/* of the last of those */
	bool ascii;			/* whether that one is known to be */
	ARRAY(struct cell_size) sizes;	/* text: of each of them */
	struct strbuf line;		/* text */
};

/* Returns the width of what it adds, which a wide character can make less than @width. */
static size_t add_shrunk(struct strbuf *line, const char *cell, struct cell_size size, size_t width)
{
	char *text = xasprintf("%.*s", (int)size.length, cell);
	size_t head = text_fit(text, width / 3), start = line->bytes.nr;
	const char *tail = text + text_fit(text, size.width - (width - width / 3 - 1));

	strbuf_add(line, text, head);
	strbuf_char(line, '~');
	strbuf_string(line, tail);
	free(text);
	return text_width(strbuf_text(line) + start);
}

/* Moves both past the row. Padding is put off until text follows, so no line ends in it. */
static void print_row(struct table *table, const char **cell, const struct cell_size **sizes)
{
	size_t position = 0, start = 0;

	for (size_t i = 0; i < table->nr_columns; i++) {
		const struct column *column = &table->columns[i];
		const struct layout *layout = &table->layout[i];
		size_t wanted = start;
		struct cell_size size;

		if (!layout->present)
			continue;
		size = *(*sizes)++;
		if (layout->shown && size.length) {
			if (column->type != COLUMN_TEXT && size.width < layout->width)
				wanted += layout->width - size.width;
			wanted = max(wanted, position + !!position);
			strbuf_pad(&table->line, ' ', position, wanted);
			if (column->shrinks && size.width > layout->width)
				size.width = add_shrunk(&table->line, *cell, size, layout->width);
			else
				strbuf_add(&table->line, *cell, size.length);
			position = wanted + size.width;
		}
		if (layout->shown)
			start += layout->width + COLUMN_GAP;
		*cell += size.length;
	}
	strbuf_char(&table->line, '\n');
	strbuf_write(&table->line, table->out->file);
}

static void print_kept_rows(struct table *table)
{
	const struct cell_size *sizes = table->sizes.items;
	const char *cell = table->cells.bytes.items;

	while ((size_t)(sizes - table->sizes.items) < table->sizes.nr)
		print_row(table, &cell, &sizes);
	strbuf_clear(&table->cells);
	table->sizes.nr = 0;
}

static void shrink_columns(struct table *table)
{
	size_t width = 0;

	for (size_t i = 0; i < table->nr_columns; i++)
		width += table->layout[i].shown ? table->layout[i].width + COLUMN_GAP : 0;
	for (size_t i = 0; i < table->nr_columns && width > TEXT_COLUMNS + COLUMN_GAP; i++) {
		struct layout *layout = &table->layout[i];
		size_t excess = width - TEXT_COLUMNS - COLUMN_GAP;

		if (!table->columns[i].shrinks || layout->width <= MIN_SHRUNK)
			continue;
		excess = min(excess, layout->width - MIN_SHRUNK);
		layout->width -= excess;
		width -= excess;
	}
}

static void end_row(struct table *table)
{
	table->next = 0;
	if (table->format == OUTPUT_JSON) {
		strbuf_string(&table->cells, table->out->in_script ? "}" : " }");
		json_write_formatted(table->out, &table->cells);
		return;
	}
	if (table->format == OUTPUT_CSV) {
		/* Readers skip an empty line, and the row would be lost. */
		strbuf_string(&table->cells, table->cells.bytes.nr ? "\n" : "\"\"\n");
		strbuf_write(&table->cells, table->out->file);
		return;
	}
	if (table->sizes.nr > MAX_KEPT_CELLS) {
		/* Any column may have something to show in the rows to come. */
		for (size_t i = 0; i < table->nr_columns; i++)
			table->layout[i].shown = table->layout[i].present;
		table->stream = true;
	}
	if (table->stream)
		print_kept_rows(table);
}

static inline void next_cell(struct table *table)
{
	if (++table->next == table->nr_columns)
		end_row(table);
}

/* Ends the cell at once, and returns false, if its column is not in this format. */
static inline bool begin_cell(struct table *table)
{
	const struct layout *layout = &table->layout[table->next];

	if (!layout->present) {
		next_cell(table);
		return false;
	}
	if (layout->prefix.bytes.nr)
		strbuf_add(&table->cells, layout->prefix.bytes.items, layout->prefix.bytes.nr);
	table->cell_start = table->cells.bytes.nr;
	table->ascii = true;
	return true;
}

static inline void measure_cell(struct table *table, bool notable)
{
	const char *text = strbuf_text(&table->cells) + table->cell_start;
	size_t width = table->ascii ? table->cells.bytes.nr - table->cell_start : text_width(text);
	size_t max_width = table->columns[table->next].max_width;
	struct layout *layout = &table->layout[table->next];

	if (max_width && width > max_width) {
		width = max_width;
		table->cells.bytes.nr = table->cell_start + text_fit(text, width - 1);
		strbuf_char(&table->cells, '~');
	}
	array_push(&table->sizes, { table->cells.bytes.nr - table->cell_start, width });
	if (!table->stream)
		layout->width = max(layout->width, width);
	layout->shown |= notable;
}

/* A cell that is @notable makes an optional column appear. */
static inline void end_cell(struct table *table, bool notable)
{
	if (table->format == OUTPUT_TEXT)
		measure_cell(table, notable);
	next_cell(table);
}

static void add_printable(struct table *table, const char *bytes)
{
	size_t length = 0;

	while (bytes[length] >= ' ' && bytes[length] <= '~')
		length++;
	table->ascii = !bytes[length];
	if (table->ascii)
		strbuf_add(&table->cells, bytes, length);
	else
		escape_into(&table->cells, ESCAPE_TERMINAL, bytes);
}

static inline void put_bytes(struct table *table, const char *bytes, bool notable)
{
	if (!begin_cell(table))
		return;
	if (table->format == OUTPUT_JSON)
		json_format_text(table->out, &table->cells, bytes);
	else if (table->format == OUTPUT_CSV)
		escape_into(&table->cells, ESCAPE_CSV, bytes);
	else
		add_printable(table, bytes);
	end_cell(table, notable);
}

static enum column_type cell_type(const struct table *table)
{
	return table->format == OUTPUT_TEXT ? table->columns[table->next].type : COLUMN_NUMBER;
}

void table_null(struct table *table)
{
	if (!begin_cell(table))
		return;
	if (table->format == OUTPUT_JSON)
		strbuf_string(&table->cells, "null");
	else if (table->format == OUTPUT_TEXT)
		strbuf_char(&table->cells, '-');
	end_cell(table, false);
}

void table_json(struct table *table, struct json_object *value)
{
	if (!begin_cell(table)) {
		json_object_put(value);
		return;
	}
	json_format(table->out, &table->cells, value);
	end_cell(table, true);
}

void table_numbers(struct table *table, const struct named_number *numbers, size_t nr)
{
	bool json = table->format == OUTPUT_JSON;

	if (!begin_cell(table))
		return;
	strbuf_string(&table->cells, json ? "{" : "");
	for (size_t i = 0; i < nr; i++) {
		strbuf_string(&table->cells, json ? (i ? ", \"" : " \"") : (i ? " " : ""));
		strbuf_string(&table->cells, numbers[i].key);
		strbuf_string(&table->cells, json ? "\": " : "=");
		strbuf_u64(&table->cells, numbers[i].value);
	}
	strbuf_string(&table->cells, json ? " }" : "");
	end_cell(table, nr);
}

void table_text(struct table *table, const char *bytes)
{
	if (bytes)
		put_bytes(table, bytes, *bytes);
	else
		table_null(table);
}

static inline void put_integer(struct table *table, bool negative, u64 magnitude)
{
	struct strbuf *to = &table->cells;

	if (!begin_cell(table))
		return;
	if (negative)
		strbuf_char(to, '-');
	else if (magnitude && cell_type(table) == COLUMN_SIGNED)
		strbuf_char(to, '+');

	switch (cell_type(table)) {
	case COLUMN_COUNT:
	case COLUMN_SIGNED:
		strbuf_string(to, count_text(magnitude));
		break;
	case COLUMN_DURATION:
		strbuf_string(to, duration_text(magnitude));
		break;
	case COLUMN_SECONDS:
		strbuf_string(to, seconds_text(magnitude, 6));
		break;
	default:
		strbuf_u64(to, magnitude);
	}
	end_cell(table, magnitude);
}

void table_u64(struct table *table, u64 value)
{
	put_integer(table, false, value);
}

void table_s64(struct table *table, s64 value)
{
	put_integer(table, value < 0, value < 0 ? -(u64)value : (u64)value);
}

void table_real(struct table *table, double value)
{
	char text[UNIT_TEXT_SIZE];

	if (table->format == OUTPUT_JSON) {
		table_json(table, json_real(value));
		return;
	}
	if (!begin_cell(table))
		return;
	if (cell_type(table) == COLUMN_SHARE)
		format_share(text, value);
	else
		snprintf(text, sizeof(text), table->format == OUTPUT_CSV ? "%.15g" : "%.2f", value);
	strbuf_string(&table->cells, text);
	end_cell(table, value != 0);
}

static void lay_out(struct table *table)
{
	const char *space = table->out->in_script ? "" : " ";
	bool first = true;

	for (size_t i = 0; i < table->nr_columns; i++) {
		const struct column *column = &table->columns[i];
		struct layout *layout = &table->layout[i];

		layout->present = table->format == OUTPUT_TEXT ? column->title : column->key;
		if (!layout->present)
			continue;
		if (table->format == OUTPUT_JSON) {
			strbuf_char(&layout->prefix, first ? '{' : ',');
			strbuf_string(&layout->prefix, space);
			json_format_text(table->out, &layout->prefix, column->key);
			strbuf_char(&layout->prefix, ':');
			strbuf_string(&layout->prefix, space);
		} else if (table->format == OUTPUT_CSV) {
			strbuf_string(&layout->prefix, first ? "" : ",");
		} else {
			layout->width = max(text_width(column->title), (size_t)column->width);
		}
		first = false;
	}
}

struct table *table_open(struct output *out, const char *key, const struct column *columns,
			 size_t nr_columns, unsigned int flags)
{
	struct table *table = xmalloc(sizeof(*table));

	*table = (struct table){
		.out = out,
		.format = out->format,
		.columns = columns,
		.layout = xcalloc(nr_columns, sizeof(*table->layout)),
		.nr_columns = nr_columns,
		.stream = flags & TABLE_STREAM,
	};
	lay_out(table);
	if (out->format == OUTPUT_JSON) {
		json_begin_array(out, key);
		return table;
	}
	for (const struct column *column = columns; column < columns + nr_columns; column++)
		put_bytes(table, out->format == OUTPUT_CSV ? column->key : column->title,
			  table->stream || !column->optional);
	return table;
}

void table_close(struct table *table)
{
	if (table->format == OUTPUT_JSON)
		json_end(table->out);
	shrink_columns(table);
	print_kept_rows(table);
	for (size_t i = 0; i < table->nr_columns; i++)
		strbuf_free(&table->layout[i].prefix);
	strbuf_free(&table->cells);
	strbuf_free(&table->line);
	array_free(&table->sizes);
	free(table->layout);
	free(table);
}

void expect_much_output(void)
{
	static char buffer[64 << 10];

	if (!isatty(STDOUT_FILENO))
		setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
}
