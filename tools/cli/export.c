// SPDX-License-Identifier: GPL-2.0-only
/* schedmon export: a trace in another tool's format. */
#include <unistd.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/common/reading.h"
#include "export/excerpt.h"
#include "export/rt_app.h"
#include "export/sql.h"
#include "io/outfile.h"

static int export_excerpt(struct reading *reading, struct excerpt *writer)
{
	int ret;

	reading->source = excerpt_attach(writer, reading->filter, reading->source);
	ret = reading_run(reading) || writer->failed ? -1 : 0;
	reading_close(reading);
	excerpt_free(writer);
	return ret;
}

/*
 * Each format's function gets a reading that is open and has not run. It closes the reading before
 * it frees its observers.
 */
static int export_ftrace(struct reading *reading, struct outfile *out)
{
	return export_excerpt(reading, ftrace_writer(out->file));
}

static int export_native(struct reading *reading, struct outfile *out)
{
	return export_excerpt(reading, native_writer(fileno(out->file), out->name));
}

static int export_perfetto(struct reading *reading, struct outfile *out)
{
#ifdef HAVE_PROTOBUF
	return export_excerpt(reading, perfetto_writer(out->file));
#else
	return pr_missing_library("--format perfetto", "libprotobuf-c");
#endif
}

static int export_sqlite(struct reading *reading, struct outfile *out)
{
#ifdef HAVE_SQLITE
	struct database *database = database_create(out->temp_path, out->name, NULL);
	int ret;

	if (!database)
		return -1;
	database_attach(database, reading->filter);
	ret = reading_run(reading) ?: database_fill(database);
	if (!ret && !out->temp_path)
		database_dump(database, out->file);
	reading_close(reading);
	database_free(database);
	return ret;
#else
	return pr_missing_library("--format sqlite", "libsqlite3");
#endif
}

static int export_rt_app(struct reading *reading, struct outfile *out)
{
	struct activities activities;
	int ret;

	activities_attach(&activities, reading->filter);
	ret = reading_run(reading) ?: rt_app_write(out->file, &activities);
	reading_close(reading);
	activities_free(&activities);
	return ret;
}

enum {
	FORMAT_NONE = -1,
	FORMAT_PERFETTO, FORMAT_FTRACE, FORMAT_SQLITE, FORMAT_RT_APP, FORMAT_NATIVE
};

/* In that order. */
static const char *const format_names[] = {
	"perfetto", "ftrace", "sqlite", "rt-app", "schedmon", NULL
};

static const struct {
	int (*write)(struct reading *reading, struct outfile *out);
	unsigned int reading_flags;
	bool binary;
} formats[] = {
	[FORMAT_PERFETTO] = { export_perfetto, READ_CHOOSE_FIRST, true },
	[FORMAT_FTRACE] = { export_ftrace, READ_CHOOSE_FIRST },
	[FORMAT_SQLITE] = { export_sqlite, READ_CHOOSE_FIRST, true },
	[FORMAT_RT_APP] = { export_rt_app },
	[FORMAT_NATIVE] = { export_native, READ_CHOOSE_FIRST, true },
};

static int format = FORMAT_NONE;
static const char *out_path;

static int check_usage(const char *trace_path)
{
	if (format == FORMAT_NONE || !out_path)
		return pr_err("export needs %s (see 'schedmon export --help')",
			      format == FORMAT_NONE ? "--format FORMAT" : "-o OUT");
	if (formats[format].binary && !strcmp(out_path, "-") && isatty(STDOUT_FILENO))
		return pr_err("%s is not text: name a file with -o", format_names[format]);
	return outfile_check_not_source(out_path, trace_path);
}

static int run_export(int argc, char **argv)
{
	const char *trace_path = argv[0] ?: DEFAULT_TRACE_PATH;
	struct reading reading;
	struct outfile out;
	int ret;

	if (check_usage(trace_path))
		return STATUS_USAGE;
	if (outfile_open_derived(&out, out_path, trace_path))
		return -1;
	ret = reading_open(&reading, argv[0], formats[format].reading_flags) ?:
	      formats[format].write(&reading, &out);
	reading_close(&reading);
	if (!ret)
		return outfile_commit(&out);
	outfile_abort(&out);
	return ret;
}

static const struct cli_option options[] = {
	OPT_CHOICE('f', "format", "what to write", &format, format_names),
	OPT_STRING('o', "output", "OUT", "the file to write, or - for standard output", &out_path),
	OPT_FILTER,
	OPT_END
};

const struct command export_command = {
	.name = "export",
	.summary = "write a trace in another tool's format",
	.operands = "--format FORMAT -o OUT [FILE]",
	.description =
		"Write a trace for another tool. FILE is " DEFAULT_TRACE_PATH " by default.\n"
		"\n"
		"  perfetto  for Perfetto's viewer and trace processor\n"
		"  ftrace    the kernel's text, which schedmon reads back with nothing missing\n"
		"  sqlite    a database with the tables of 'schedmon query'\n"
		"  rt-app    a workload for rt-app, of the tasks that a replay would run\n"
		"  schedmon  our own file: small, and with an index that makes --from fast\n",
	.examples =
		"schedmon export --format perfetto -o trace.pftrace\n"
		"schedmon export --format ftrace -o stall.txt --from 4.5s --to 4.7s\n"
		"schedmon export --format schedmon -o bug.data --from 14:02:11 --to 14:02:13\n"
		"schedmon export --format sqlite -o trace.db\n",
	.options = options,
	.max_operands = 1,
	.run = run_export,
};
