// SPDX-License-Identifier: GPL-2.0-only
/* Has SQLite create the tables, fills them in a file, and hands that back to it for a query. */
#include <ctype.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "export/sql_internal.h"
#include "io/outfile.h"

/* A mapped file is read in parts of this size, so that it is never all in our memory. */
#define PART_SIZE	(16 << 20)

/* An unfinished database is thrown away, so it needs no journal. */
#define SETTINGS	"PRAGMA page_size = 4096; PRAGMA auto_vacuum = NONE; "	\
			"PRAGMA journal_mode = OFF; PRAGMA cache_size = -65536"

struct filled {
	const struct sql_table *table;
	u32 root_page;
	u64 nr_rows;
};

/* The tables that are wanted, for the threads that fill them. */
struct filling {
	struct database *database;
	ARRAY(struct filled) tables;
	atomic_size_t next;
};

static int report_failure(const struct database *database, const char *cause)
{
	return pr_err("cannot write %s: %s%s", database->name, cause, database->temporary ?
		      " (set TMPDIR, or choose a part of the trace with --from and --to)" : "");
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

static int execute(struct database *database, const char *sql)
{
	return sqlite3_exec(database->db, sql, NULL, NULL, NULL);
}

static void return_time(sqlite3_context *context, int argc, sqlite3_value **argv)
{
	sqlite3_result_int64(context, *(const u64 *)sqlite3_user_data(context));
}

static int add_function(struct database *database, const char *name, u64 *ns)
{
	return sqlite3_create_function(database->db, name, 0, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
				       ns, return_time, NULL, NULL);
}

/* In a database of SQLite's own, which goes to a temporary file when it outgrows the cache. */
static int create_tables(struct database *database)
{
	int status;

	/* Counting its memory would take a lock for each allocation. */
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, false);
	status = sqlite3_open_v2("", &database->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
				 NULL) ?: execute(database, SETTINGS);
	for (const struct sql_table *table = sql_tables; table->name && !status; table++) {
		char *sql = xasprintf("CREATE %s %s %s", table->fill ? "TABLE" : "VIEW",
				      table->name, table->definition);

		status = execute(database, sql);
		free(sql);
	}
	status = status ?: execute(database, "ANALYZE") ?:
		 add_function(database, "trace_start", &database->start_ns) ?:
		 add_function(database, "trace_end", &database->end_ns) ?:
		 add_function(database, "trace_dur", &database->length_ns);
	return status ? report_failure(database, sqlite3_errstr(status)) : 0;
}

struct database *database_create(const char *path, const char *name, const char *query)
{
	struct database *database = xzalloc(sizeof(*database));
	struct sql_file *file = &database->file;
	sqlite3_int64 size;

	database->name = name;
	database->query = query;
	database->temporary = !path;
	file->fd = path ? open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW) : open_scratch_file();
	if (file->fd < 0 && path)
		report_failure(database, errno_text(errno));
	if (file->fd < 0 || create_tables(database)) {
		database_free(database);
		return NULL;
	}
	file->head = xcheck(sqlite3_serialize(database->db, "main", &size, 0));
	file->nr_head_pages = size / SQL_PAGE_SIZE;
	file->nr_pages = file->nr_head_pages;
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

static u32 root_page_of(struct database *database, const char *table)
{
	sqlite3_stmt *statement;
	u32 page;

	sqlite3_prepare_v2(database->db, "SELECT rootpage FROM sqlite_master WHERE name = ?", -1,
			   &statement, NULL);
	sqlite3_bind_text(statement, 1, table, -1, SQLITE_STATIC);
	if (sqlite3_step(statement) != SQLITE_ROW)
		out_of_memory();
	page = sqlite3_column_int(statement, 0);
	sqlite3_finalize(statement);
	return page;
}

static void *fill_tables(void *context)
{
	struct filling *filling = context;
	struct database *database = filling->database;

	for (size_t i; !database->file.error && (i = filling->next++) < filling->tables.nr;) {
		struct filled *filled = &filling->tables.items[i];
		struct inserter to;

		inserter_begin(&to, &database->file);
		filled->table->fill(&to, &database->rows);
		filled->nr_rows = to.nr_rows;
		inserter_end(&to, filled->root_page);
	}
	return NULL;
}

/* With the tables' sizes, the planner knows which side of a join to index. */
static void fill_sizes(struct database *database, const struct filling *filling)
{
	struct inserter to;

	inserter_begin(&to, &database->file);
	array_for_each(filled, &filling->tables) {
		if (!filled->nr_rows)
			continue;
		put_word(&to, filled->table->name);
		put_null(&to);
		put_word(&to, number_text(filled->nr_rows));
		end_row(&to);
	}
	inserter_end(&to, root_page_of(database, "sqlite_stat1"));
}

static bool spools_failed(struct database *database)
{
	for (int i = 0; i < NR_SPOOLS; i++) {
		if (spool_check(&database->rows.spools[i]))
			return true;
	}
	return false;
}

/* Two threads put the same rows on different pages each time, so a short trace gets only one. */
static int write_file(struct database *database)
{
	struct filling filling = { database };
	pthread_t helper;
	bool helped;

	for (const struct sql_table *table = sql_tables; table->name; table++) {
		if (is_wanted(database, table))
			array_push(&filling.tables, { table, root_page_of(database, table->name) });
	}
	helped = database->rows.observer.model->events > SPOOL_WINDOW &&
		 !pthread_create(&helper, NULL, fill_tables, &filling);
	fill_tables(&filling);
	if (helped)
		pthread_join(helper, NULL);
	fill_sizes(database, &filling);
	array_free(&filling.tables);
	rows_free(&database->rows);
	database->size = sql_file_finish(&database->file);
	if (spools_failed(database))
		return -1;
	return database->file.error ? report_failure(database, errno_text(database->file.error)) :
				      0;
}

static int map_file(struct database *database)
{
	void *bytes = mmap(NULL, database->size, PROT_READ, MAP_SHARED, database->file.fd, 0);

	if (bytes == MAP_FAILED)
		return report_failure(database, errno_text(errno));
	database->bytes = bytes;
	return 0;
}

/* The file has no name by which SQLite could open it, so it is copied. */
static int load_file(struct database *database)
{
	sqlite3_backup *backup;
	sqlite3 *file;
	int status = sqlite3_open(":memory:", &file) ?:
		     sqlite3_deserialize(file, "main", database->bytes, database->size,
					 database->size, SQLITE_DESERIALIZE_READONLY);

	if (!status) {
		backup = xcheck(sqlite3_backup_init(database->db, "main", file, "main"));
		while (!(status = sqlite3_backup_step(backup, PART_SIZE / SQL_PAGE_SIZE)))
			madvise(database->bytes, database->size, MADV_DONTNEED);
		sqlite3_backup_finish(backup);
	}
	sqlite3_close(file);
	return status == SQLITE_DONE ? 0 : report_failure(database, sqlite3_errstr(status));
}

int database_fill(struct database *database)
{
	database->start_ns = filter_start_ns(database->rows.filter);
	database->end_ns = filter_end_ns(database->rows.filter);
	database->length_ns = filter_length_ns(database->rows.filter);
	if (spools_failed(database) || write_file(database))
		return -1;
	if (database->temporary && map_file(database))
		return -1;
	return database->query ? load_file(database) : 0;
}

void database_dump(struct database *database, FILE *file)
{
	for (u64 done = 0; done < database->size && !ferror(file); done += PART_SIZE) {
		fwrite(database->bytes + done, 1, min(database->size - done, (u64)PART_SIZE), file);
		madvise(database->bytes, database->size, MADV_DONTNEED);
	}
}

void database_free(struct database *database)
{
	if (!database)
		return;
	sqlite3_close(database->db);
	rows_free(&database->rows);
	if (database->bytes)
		munmap(database->bytes, database->size);
	if (database->file.fd >= 0)
		close(database->file.fd);
	sqlite3_free(database->file.head);
	free(database);
}
