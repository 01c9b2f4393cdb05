// SPDX-License-Identifier: GPL-2.0-only
/* Creates the database, and inserts its rows. */
#include <ctype.h>

#include "base/error.h"
#include "export/sql_internal.h"
#include "output/escape.h"

/* A statement that inserts many rows is about twice as fast as one for each. */
#define ROWS_AT_ONCE	64

struct cell {
	enum { CELL_NULL, CELL_NUMBER, CELL_WORD, CELL_NAME } type;
	union {
		s64 number;
		const char *text;	/* a name's is the cell's own */
	};
};

struct inserter {
	sqlite3 *db;
	const char *table;
	size_t nr_columns, next;	/* of the table, and the one that is put next */
	u64 kept;			/* a bit for each column that is inserted */
	size_t nr_kept;
	char *kept_names;
	sqlite3_stmt *statement;
	ARRAY(struct cell) cells;
	int status;			/* of the first failure, after which nothing is inserted */
};

static int report_failure(const struct database *database, int status)
{
	return pr_err("cannot write %s: %s", database->name, sqlite3_errstr(status));
}

static int prepare_insert(struct inserter *to)
{
	sqlite3_str *text = sqlite3_str_new(to->db);
	char *sql;
	int status;

	sqlite3_str_appendf(text, "INSERT INTO %s (%s) VALUES (?", to->table, to->kept_names);
	for (size_t i = 1; i < to->cells.nr; i++)
		sqlite3_str_appendall(text, i % to->nr_kept ? ",?" : "),(?");
	sqlite3_str_appendall(text, ")");
	sql = xcheck(sqlite3_str_finish(text));
	sqlite3_finalize(to->statement);
	status = sqlite3_prepare_v2(to->db, sql, -1, &to->statement, NULL);
	sqlite3_free(sql);
	return status;
}

static int insert_cells(struct inserter *to)
{
	int status = SQLITE_OK, index = 0;

	if ((size_t)sqlite3_bind_parameter_count(to->statement) != to->cells.nr)
		status = prepare_insert(to);
	if (status)
		return status;
	array_for_each(cell, &to->cells) {
		if (cell->type == CELL_NULL)
			sqlite3_bind_null(to->statement, ++index);
		else if (cell->type == CELL_NUMBER)
			sqlite3_bind_int64(to->statement, ++index, cell->number);
		else
			sqlite3_bind_text(to->statement, ++index, cell->text, -1, SQLITE_STATIC);
	}
	sqlite3_step(to->statement);
	return sqlite3_reset(to->statement);
}

static void flush_cells(struct inserter *to)
{
	if (!to->status && to->cells.nr)
		to->status = insert_cells(to);
	array_for_each(cell, &to->cells) {
		if (cell->type == CELL_NAME)
			free((char *)cell->text);
	}
	to->cells.nr = 0;
}

static void put_cell(struct inserter *to, struct cell cell)
{
	if (to->kept >> to->next & 1)
		array_push(&to->cells, cell);
	else if (cell.type == CELL_NAME)
		free((char *)cell.text);
	if (++to->next < to->nr_columns)
		return;
	to->next = 0;
	if (to->cells.nr == ROWS_AT_ONCE * to->nr_kept)
		flush_cells(to);
}

void put_null(struct inserter *to)
{
	put_cell(to, (struct cell){ CELL_NULL });
}

void put_number(struct inserter *to, s64 value)
{
	put_cell(to, (struct cell){ CELL_NUMBER, .number = value });
}

void put_word(struct inserter *to, const char *word)
{
	put_cell(to, (struct cell){ word ? CELL_WORD : CELL_NULL, .text = word });
}

void put_name(struct inserter *to, const char *bytes)
{
	char *text = bytes ? xstrdup(escape(ESCAPE_UTF8, bytes)) : NULL;

	put_cell(to, (struct cell){ text ? CELL_NAME : CELL_NULL, .text = text });
}

static bool is_in_word(char c)
{
	return isalnum((u8)c) || c == '_';
}

static bool has_word(const char *text, const char *word)
{
	for (const char *at = text; (at = strcasestr(at, word)); at++) {
		if ((at == text || !is_in_word(at[-1])) && !is_in_word(at[strlen(word)]))
			return true;
	}
	return false;
}

static bool uses_view_of(const struct sql_table *view, const char *table, const char *query)
{
	return view->view_of && !strcmp(view->view_of, table) && has_word(query, view->name);
}

/* SQL cannot reach a table without spelling its name, or that of a view of it. */
static bool is_wanted(const struct database *database, const struct sql_table *table)
{
	if (!table->fill)
		return false;
	if (!database->query || has_word(database->query, table->name))
		return true;
	for (const struct sql_table *view = sql_tables; view->name; view++) {
		if (uses_view_of(view, table->name, database->query))
			return true;
	}
	return false;
}

/* Nor can it read a column without spelling its name, but for these two ways. */
static bool may_read_any_column(const char *query)
{
	for (const char *star = query; (star = strchr(star, '*')); star++) {
		if (star == query || star[-1] != '(')
			return true;
	}
	return has_word(query, "natural");
}

static bool may_read(const char *query, const char *table, const char *column)
{
	if (!query || may_read_any_column(query) || has_word(query, column))
		return true;
	for (const struct sql_table *view = sql_tables; view->name; view++) {
		if (uses_view_of(view, table, query) && has_word(view->definition, column))
			return true;
	}
	return false;
}

/* The pragma leaves out generated columns, and a table's "id" numbers itself. */
static void choose_columns(struct inserter *to, const char *query)
{
	sqlite3_str *names = sqlite3_str_new(to->db);
	sqlite3_stmt *statement;

	sqlite3_prepare_v2(to->db, "SELECT name FROM pragma_table_info(?) WHERE name != 'id'", -1,
			   &statement, NULL);
	sqlite3_bind_text(statement, 1, to->table, -1, SQLITE_STATIC);
	for (; sqlite3_step(statement) == SQLITE_ROW; to->nr_columns++) {
		const char *name = (const char *)sqlite3_column_text(statement, 0);

		/* The first may be the key, and a row needs one cell. */
		if (to->nr_columns && !may_read(query, to->table, name))
			continue;
		to->kept |= 1ULL << to->nr_columns;
		sqlite3_str_appendf(names, "%s%s", to->nr_kept++ ? ", " : "", name);
	}
	sqlite3_finalize(statement);
	to->kept_names = sqlite3_str_finish(names);
}

static int fill_table(struct database *database, const struct sql_table *table)
{
	struct inserter to = { database->db, table->name };

	choose_columns(&to, database->query);
	if (!to.kept_names)
		return SQLITE_IOERR;
	table->fill(&to, &database->rows);
	flush_cells(&to);
	sqlite3_finalize(to.statement);
	sqlite3_free(to.kept_names);
	array_free(&to.cells);
	return to.status;
}

static int execute(struct database *database, const char *sql)
{
	return sqlite3_exec(database->db, sql, NULL, NULL, NULL);
}

struct database *database_create(const char *path, const char *name, const char *query)
{
	struct database *database = xzalloc(sizeof(*database));
	/* No relative path can then be taken for a URI. */
	char *file = path ? xasprintf("%s%s", *path == '/' ? "" : "./", path) : NULL;
	int status;

	database->name = name;
	database->query = query;
	/* Counting its memory would take a lock for each allocation. */
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, false);
	status = sqlite3_open_v2(file ?: ":memory:", &database->db,
				 SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
	free(file);
	/* A file that is not finished is thrown away, so it needs no journal. */
	status = status ?: execute(database, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
	for (const struct sql_table *table = sql_tables; table->name && !status; table++) {
		char *sql = xasprintf("CREATE %s %s %s", table->fill ? "TABLE" : "VIEW",
				      table->name, table->definition);

		status = execute(database, sql);
		free(sql);
	}
	if (status) {
		report_failure(database, status);
		database_free(database);
		return NULL;
	}
	return database;
}

void database_attach(struct database *database, const struct filter *filter)
{
	unsigned int needs = 0;

	for (const struct sql_table *table = sql_tables; table->name; table++) {
		if (is_wanted(database, table))
			needs |= table->needs;
	}
	rows_attach(&database->rows, filter, needs);
}

int database_fill(struct database *database)
{
	int status = execute(database, "BEGIN");

	for (const struct sql_table *table = sql_tables; table->name && !status; table++) {
		if (is_wanted(database, table))
			status = fill_table(database, table);
	}
	rows_free(&database->rows);
	/* With the tables' sizes, the planner knows which side of a join to index. */
	status = status ?: execute(database, "ANALYZE; COMMIT");
	return status ? report_failure(database, status) : 0;
}

void database_dump(struct database *database, FILE *file)
{
	sqlite3_int64 size;
	u8 *bytes = xcheck(sqlite3_serialize(database->db, "main", &size, 0));

	fwrite(bytes, 1, size, file);
	sqlite3_free(bytes);
}

void database_free(struct database *database)
{
	if (!database)
		return;
	sqlite3_close(database->db);
	rows_free(&database->rows);
	free(database);
}
