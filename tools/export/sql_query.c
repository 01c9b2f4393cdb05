// SPDX-License-Identifier: GPL-2.0-only
/* Runs a user's SQL, and prints its rows. */
#include <math.h>

#include "base/error.h"
#include "export/sql_internal.h"
#include "output/escape.h"
#include "output/table.h"

static int report_fault(struct database *database)
{
	const char *message = sqlite3_errmsg(database->db);
	bool about_schema = !strncmp(message, "no such ", strlen("no such "));

	return pr_err("SQL: %s%s", message, about_schema ? " (see 'schedmon query --help')" : "");
}

/* Moves @sql past the next statement. At the end, @statement is NULL. */
static int prepare_next(struct database *database, const char **sql, sqlite3_stmt **statement)
{
	*statement = NULL;
	while (**sql && !*statement) {
		if (sqlite3_prepare_v2(database->db, *sql, -1, statement, sql))
			return report_fault(database);
	}
	return 0;
}

int database_check_query(struct database *database, const char *query)
{
	sqlite3_stmt *statement;

	/* A later statement may need what the first creates. */
	if (prepare_next(database, &query, &statement))
		return -1;
	if (!statement)
		return pr_err("the query is empty");
	sqlite3_finalize(statement);
	return 0;
}

static bool has_key(const struct column *columns, int nr, const char *key)
{
	while (nr--) {
		if (!strcmp(columns[nr].key, key))
			return true;
	}
	return false;
}

/* A repeated name becomes "name:1", as it does in an SQLite subquery, so that JSON loses none. */
static struct column *describe_columns(sqlite3_stmt *statement, int nr)
{
	struct column *columns = xcalloc(nr, sizeof(*columns));

	for (int i = 0; i < nr; i++) {
		const char *name = escape(ESCAPE_UTF8, sqlite3_column_name(statement, i) ?: "");
		int type = sqlite3_column_type(statement, i);
		char *key = xstrdup(name);

		for (int repeat = 1; has_key(columns, i, key); repeat++) {
			free(key);
			key = xasprintf("%s:%d", name, repeat);
		}
		columns[i] = (struct column){ key, key, type == SQLITE_TEXT || type == SQLITE_BLOB ?
							COLUMN_TEXT : COLUMN_NUMBER };
	}
	return columns;
}

static void put_hex(struct table *table, const u8 *bytes, size_t size)
{
	char *text = xzalloc(2 * size + 1);

	for (size_t i = 0; i < size; i++)
		sprintf(text + 2 * i, "%02X", bytes[i]);
	table_text(table, text);
	free(text);
}

static void put_value(struct table *table, sqlite3_value *value, enum output_format format)
{
	int type = sqlite3_value_type(value);

	if (type == SQLITE_INTEGER)
		table_s64(table, sqlite3_value_int64(value));
	else if (type == SQLITE_BLOB)
		put_hex(table, sqlite3_value_blob(value), sqlite3_value_bytes(value));
	else if (type != SQLITE_FLOAT || format == OUTPUT_TEXT)
		table_text(table, (const char *)sqlite3_value_text(value));
	else if (isfinite(sqlite3_value_double(value)))
		table_real(table, sqlite3_value_double(value));
	else
		table_null(table);
}

/* @status is that of the statement's first step. */
static int print_rows(sqlite3_stmt *statement, int status, struct output *out)
{
	int nr = sqlite3_column_count(statement);
	struct column *columns = describe_columns(statement, nr);
	struct table *table = table_open(out, NULL, columns, nr, 0);

	for (; status == SQLITE_ROW && !ferror(out->file); status = sqlite3_step(statement)) {
		for (int i = 0; i < nr; i++)
			put_value(table, sqlite3_column_value(statement, i), out->format);
	}
	table_close(table);
	for (int i = 0; i < nr; i++)
		free((char *)columns[i].key);
	free(columns);
	return status;
}

static bool is_last(struct database *database, const char *rest)
{
	sqlite3_stmt *next = NULL;
	int status = SQLITE_OK;

	while (*rest && !next && !status)
		status = sqlite3_prepare_v2(database->db, rest, -1, &next, &rest);
	sqlite3_finalize(next);
	return !status && !next;
}

static int run_statement(struct database *database, sqlite3_stmt *statement, const char *rest,
			 struct output *out)
{
	bool last = is_last(database, rest);
	int status;

	if (!last && sqlite3_column_count(statement))
		return pr_err("SQL: only the last statement may return rows");
	status = sqlite3_step(statement);
	if (last && (status == SQLITE_ROW || status == SQLITE_DONE))
		status = print_rows(statement, status, out);
	return status == SQLITE_ROW || status == SQLITE_DONE ? 0 : report_fault(database);
}

int database_query(struct database *database, const char *query, struct output *out)
{
	sqlite3_stmt *statement;
	int ret;

	do {
		ret = prepare_next(database, &query, &statement);
		if (statement)
			ret = run_statement(database, statement, query, out);
		sqlite3_finalize(statement);
	} while (statement && !ret);
	return ret;
}
