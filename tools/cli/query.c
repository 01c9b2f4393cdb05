// SPDX-License-Identifier: GPL-2.0-only
/* schedmon query: SQL over a trace. */
#include "base/error.h"
#include "cli/command.h"
#include "cli/common/reading.h"
#include "export/sql.h"

#ifdef HAVE_SQLITE
static int run_query(int argc, char **argv)
{
	const char *query = argv[0];
	struct database *database = database_create(NULL, "the database", query);
	struct reading reading = {};
	int ret = -1;

	if (!database || database_check_query(database, query) ||
	    reading_open(&reading, argv[1], READ_CHOOSE_FIRST))
		goto close;
	database_attach(database, reading.filter);
	ret = reading_run(&reading) ?: database_fill(database) ?:
	      database_query(database, query, &reading.output);
close:
	reading_close(&reading);
	database_free(database);
	return ret;
}
#else
static int run_query(int argc, char **argv)
{
	return pr_missing_library("query", "libsqlite3");
}
#endif

static const struct cli_option options[] = {
	OPT_JSON,
	OPT_CSV,
	OPT_FILTER,
	OPT_END
};

const struct command query_command = {
	.name = "query",
	.summary = "ask in SQL, with Perfetto's tables and more",
	.operands = "SQL [FILE]",
	.description =
		"Run SQLite's SQL over a trace. Times are nanoseconds. Perfetto's tables are\n"
		"sched, thread_state, thread, process, cpu, stats and trace_bounds. The others\n"
		"are segments, reasons, waits, causes, blame, migrations, cgroups, throttles,\n"
		"gaps, cost and probes.\n"
		"The query 'PRAGMA table_info(waits)' lists a table's columns.\n"
		"FILE is " DEFAULT_TRACE_PATH " by default.\n",
	.examples =
		"schedmon query 'SELECT cpu, count(*) AS slices FROM sched GROUP BY cpu'\n"
		"schedmon query --pid 1234 'SELECT reason, sum(dur) FROM segments GROUP BY 1'\n"
		"schedmon query --csv 'SELECT * FROM waits WHERE dur > 5e6' trace.dat\n",
	.options = options,
	.min_operands = 1,
	.max_operands = 2,
	.run = run_query,
};
