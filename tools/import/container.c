// SPDX-License-Identifier: GPL-2.0-only
/* Finds the trace among the files of an archive or a folder. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/error.h"
#include "import/formats.h"
#include "import/perf/perf.h"
#include "io/archive.h"
#include "io/layer.h"
#include "output/escape.h"

/* How far into a file a sign of a trace is looked for. */
#define LOOK_SIZE	(64 << 10)
#define MAX_NAMED	8

/* Some of an archive's files. */
struct file_list {
	size_t nr, first_index;
	char *names;
};

struct contents {
	size_t nr_visited;
	struct file_list files, traces;
	const char *refusal;
	bool has_perf_threads;
};

static void add_file(struct file_list *list, size_t index, const char *path)
{
	char *names = list->names;

	if (!list->nr++)
		list->first_index = index;
	if (list->nr > MAX_NAMED + 1)
		return;
	list->names = xasprintf("%s%s%s", names ?: "", names ? ", " : "",
				list->nr > MAX_NAMED ? "..." : escape(ESCAPE_TERMINAL, path));
	free(names);
}

/* Tells ftrace's text, and the pages and JSON that hold it, from the notes that come with them. */
static bool has_sign_of_trace(const u8 *start, size_t size)
{
	static const char *const signs[] = {
		"# tracer: ", "sched_switch: ", "<title>Android System Trace",
		"class=\"trace-data\"", "var linuxPerfData", "\"traceEvents\"",
		"\"systemTraceEvents\"",
	};

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
		if (memmem(start, size, signs[i], strlen(signs[i])))
			return true;
	}
	return false;
}

static ssize_t look_at(struct input *file, const u8 **start, const struct format **format)
{
	ssize_t size = input_peek(file, LOOK_SIZE, start);

	*format = size > 0 ? format_find(*start, size) : NULL;
	return size;
}

static int judge_file(void *context, const char *path, struct input *file)
{
	struct contents *contents = context;
	size_t index = contents->nr_visited++;
	const struct format *format;
	const u8 *start;
	ssize_t size;

	/* macOS adds one of these for each file. */
	if (!strncmp(basename(path), "._", 2))
		return 0;
	if (input_decompress(file) < 0)
		return -1;
	size = look_at(file, &start, &format);
	if (format && format->unwrap == input_from_utf16)
		size = format->unwrap(file) ?: look_at(file, &start, &format);
	if (size < 0)
		return -1;
	add_file(&contents->files, index, path);
	contents->has_perf_threads |= !strcmp(basename(path), "data.0");
	if (format && format->refusal)
		contents->refusal = format->refusal;
	else if (format && (!format->vague || has_sign_of_trace(start, size)))
		add_file(&contents->traces, index, path);
	return 0;
}

/* Returns the index of the file to read, or -1 after reporting. */
static ssize_t choose_file(const char *name, const struct contents *contents)
{
	const struct file_list *traces = &contents->traces, *files = &contents->files;

	if (contents->has_perf_threads && traces->nr)
		return pr_err("%s holds the folder of 'perf record --threads' (unpack it, and name "
			      "the folder)", name);
	if (traces->nr > 1)
		return pr_err("%s holds %zu traces: %s (unpack it, and name one)", name, traces->nr,
			      traces->names);
	if (traces->nr)
		return traces->first_index;
	if (contents->refusal)
		return pr_err("%s %s", name, contents->refusal);
	if (files->nr == 1)
		return files->first_index;
	return pr_err("%s is an archive with no trace in it%s%s", name, files->nr ? ", only " : "",
		      files->names ?: "");
}

int container_unwrap(struct input *input)
{
	struct contents contents = {};
	int fd = input_as_file(input);
	ssize_t index;

	if (fd < 0)
		return -1;
	index = archive_visit(input, fd, judge_file, &contents) ?:
		choose_file(input_name(input), &contents);
	free(contents.files.names);
	free(contents.traces.names);
	if (index >= 0)
		return archive_enter(input, fd, index);
	close(fd);
	return -1;
}

static const struct format *format_at(int folder, const char *path)
{
	int fd = openat(folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	u8 start[FORMAT_PROBE_SIZE];
	ssize_t size;

	if (fd < 0)
		return NULL;
	size = pread(fd, start, sizeof(start), 0);
	close(fd);
	return size > 0 ? format_find(start, size) : NULL;
}

struct source *container_open_folder(struct input *input)
{
	/* What tells the folders of perf, LTTng and SchedViz. */
	static const char *const paths[] = {
		"data", "metadata", "kernel/metadata", "metadata.textproto",
	};
	const struct format *format = NULL;
	int folder = input_as_file(input);

	if (folder < 0)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(paths) && !format; i++) {
		format = format_at(folder, paths[i]);
		if (format && format->open != perf_open && !format->refusal)
			format = NULL;
	}
	close(folder);
	if (format && format->open)
		return format->open(input);
	pr_err("%s %s", input_name(input),
	       format ? format->refusal : "is a directory (name a trace in it)");
	return NULL;
}
