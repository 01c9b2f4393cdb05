// SPDX-License-Identifier: GPL-2.0-only
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/no_match.h"
#include "base/error.h"
#include "base/parse.h"
#include "cli/command.h"
#include "cli/common/reading.h"
#include "format/open.h"

struct filter_spec chosen_filter;
enum output_format chosen_format;

int option_format(const struct cli_option *option, const char *what, const char *text)
{
	enum output_format format = strcmp(option->name, "json") ? OUTPUT_CSV : OUTPUT_JSON;

	if (chosen_format != OUTPUT_TEXT && chosen_format != format)
		return pr_err("--json and --csv cannot be used together");
	chosen_format = format;
	return 0;
}

static int option_ids(const struct cli_option *option, const char *what, const char *text)
{
	typeof(chosen_filter.tids) *ids = option->value;
	char *copy = xstrdup(text), *rest = copy;
	int ret = 0;
	u64 id;

	while (rest && !ret) {
		ret = parse_u64(what, strsep(&rest, ","), 1, INT32_MAX, &id);
		if (!ret)
			array_push(ids, id);
	}
	free(copy);
	return ret;
}

static int option_comm(const struct cli_option *option, const char *what, const char *text)
{
	array_push(&chosen_filter.comms, text);
	return 0;
}

/* Takes a cgroup's directory too, and a path without its first slash. */
static int option_cgroup(const struct cli_option *option, const char *what, const char *text)
{
	static const char mount[] = "/sys/fs/cgroup/";

	if (!*text)
		return pr_err("%s: the path is empty", what);
	if (!strncmp(text, mount, strlen(mount)))
		text += strlen(mount);
	array_push(&chosen_filter.cgroups, xasprintf("%s%s", strchr("/*", *text ?: ' ') ? "" : "/",
						     text));
	return 0;
}

static int option_cpus(const struct cli_option *option, const char *what, const char *text)
{
	chosen_filter.by_cpu = true;
	return parse_cpulist(what, text, &chosen_filter.cpus);
}

static int option_time(const struct cli_option *option, const char *what, const char *text)
{
	const struct filter_time *from = &chosen_filter.from, *to = &chosen_filter.to;
	struct filter_time *time = option->value;

	time->given = true;
	time->absolute = *text == '@';
	if (parse_duration(what, text + (*text == '@' || *text == '+'), &time->ns))
		return -1;
	if (from->given && to->given && from->absolute == to->absolute && from->ns >= to->ns)
		return pr_err("--from must be earlier than --to");
	return 0;
}

const struct cli_option task_filter_options[] = {
	OPT_CALLBACK(0, "tid", "TID,...", "only these threads", option_ids, &chosen_filter.tids),
	OPT_CALLBACK(0, "pid", "PID,...", "only the threads of these processes", option_ids,
		     &chosen_filter.pids),
	OPT_CALLBACK(0, "comm", "GLOB", "only threads that had such a name at some time",
		     option_comm, NULL),
	OPT_CALLBACK(0, "cgroup", "PATH", "only threads in this cgroup or below it", option_cgroup,
		     NULL),
	OPT_END
};

const struct cli_option live_filter_options[] = {
	OPT_GROUP(NULL, task_filter_options),
	OPT_CALLBACK(0, "cpu", "LIST", "only these CPUs, such as 0-3,8", option_cpus, NULL),
	OPT_END
};

const struct cli_option filter_options[] = {
	OPT_GROUP(NULL, live_filter_options),
	OPT_CALLBACK(0, "from", "TIME", "start this long into the trace, or at @TIME on its clock",
		     option_time, &chosen_filter.from),
	OPT_CALLBACK(0, "to", "TIME", "stop there, in the same way", option_time,
		     &chosen_filter.to),
	OPT_END
};

/* Takes over @input. */
static int start(struct reading *reading, struct input *input, bool keep_twin)
{
	if (keep_twin) {
		reading->twin = input_twin(input);
		if (!reading->twin) {
			input_close(input);
			return -1;
		}
	}
	mute_warnings(reading->earlier);
	reading->source = format_open(input);
	mute_warnings(false);
	if (!reading->source)
		return -1;

	reading->info = &reading->source->info;
	reading->model = model_new(reading->info);
	reading->filter = xmalloc(sizeof(*reading->filter));
	filter_attach(reading->filter, &chosen_filter, reading->model,
		      reading->earlier ? reading->earlier->filter : NULL);
	return 0;
}

static struct input *open_input(const char *path)
{
	if (!path && access(DEFAULT_TRACE_PATH, F_OK)) {
		pr_err("there is no %s here (name a trace, or make one with 'schedmon record')",
		       DEFAULT_TRACE_PATH);
		return NULL;
	}
	return input_open(path ?: DEFAULT_TRACE_PATH);
}

int check_not_the_trace(const char *out_path, const char *path)
{
	struct stat trace, out;

	if (!stat(path ?: DEFAULT_TRACE_PATH, &trace) && !stat(out_path, &out) &&
	    S_ISREG(out.st_mode) && trace.st_dev == out.st_dev && trace.st_ino == out.st_ino)
		return pr_err("%s is the trace itself: name another file with -o", out_path);
	return 0;
}

int reading_open(struct reading *reading, const char *path, unsigned int flags)
{
	bool by_task = chosen_filter.tids.nr || chosen_filter.pids.nr || chosen_filter.comms.nr ||
		       chosen_filter.cgroups.nr;
	bool preview = flags & READ_PREVIEW || (flags & READ_CHOOSE_FIRST && by_task);
	struct input *input = open_input(path);

	*reading = (struct reading){ .output = { stdout, chosen_format }, .flags = flags };
	if (!input || start(reading, input, preview || flags & READ_AGAIN))
		return -1;
	return preview && (reading_run(reading) || reading_rewind(reading)) ? -1 : 0;
}

static bool has_scheduling(const struct model *model)
{
	model_for_each_task(task, model) {
		if (task->seen)
			return true;
	}
	return false;
}

int reading_run(struct reading *reading)
{
	int ret;

	mute_warnings(reading->earlier);
	ret = model_read(reading->model, reading->source);
	mute_warnings(false);
	if (ret)
		return -1;
	if (!has_scheduling(reading->model))
		return pr_err("%s has no scheduler events (record them with 'schedmon record', "
			      "'trace-cmd record -e sched' or 'perf sched record')",
			      reading->info->name);
	if (!reading->earlier && check_filter_matches(reading->filter))
		return -1;
	model_finish(reading->model);
	return 0;
}

int reading_rewind(struct reading *reading)
{
	struct reading *earlier = xmemdup(reading, sizeof(*reading));
	struct input *input = earlier->twin;

	earlier->twin = NULL;
	*reading = (struct reading){
		.output = earlier->output,
		.earlier = earlier,
		.flags = earlier->flags,
	};
	return start(reading, input, reading->flags & READ_AGAIN);
}

void reading_close(struct reading *reading)
{
	model_free(reading->model);
	free(reading->filter);
	if (reading->source)
		reading->source->close(reading->source);
	input_close(reading->twin);
	if (reading->earlier)
		reading_close(reading->earlier);
	free(reading->earlier);
	*reading = (struct reading){};
}

const struct task *reading_final_task(const struct reading *reading, const struct task *task)
{
	return (reading->earlier ? model_task(reading->earlier->model, task->utid) : NULL) ?: task;
}
