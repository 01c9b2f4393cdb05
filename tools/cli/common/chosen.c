// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"
#include "base/parse.h"
#include "cli/common/chosen.h"

struct filter_spec chosen_filter;
enum output_format chosen_format;
struct date chosen_dates[2];
const char *const *chosen_pieces;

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
	array_push((struct globs *)option->value, text);
	return 0;
}

/* Takes a cgroup's directory too. */
static int option_cgroup(const struct cli_option *option, const char *what, const char *text)
{
	static const char mount[] = "/sys/fs/cgroup";
	size_t length = strlen(mount);

	if (!*text)
		return pr_err("%s: the path is empty", what);
	if (!strncmp(text, mount, length) && (!text[length] || text[length] == '/'))
		text += length;
	array_push((struct globs *)option->value, xstrdup(*text ? text : "/"));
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
	struct date *date = &chosen_dates[time == to];

	*time = (struct filter_time){ .given = true };
	date->text = NULL;
	if (looks_like_date(text))
		return parse_date(what, text, date);
	time->absolute = *text == '@';
	if (parse_duration(what, text + (*text == '@' || *text == '+'), &time->ns))
		return -1;
	if (from->given && to->given && from->absolute == to->absolute && from->ns >= to->ns &&
	    !chosen_dates[time != to].text)
		return pr_err("--from must be earlier than --to");
	return 0;
}

const struct cli_option task_filter_options[] = {
	OPT_CALLBACK(0, "tid", "TID,...", "only these threads", option_ids, &chosen_filter.tids),
	OPT_CALLBACK(0, "pid", "PID,...", "only the threads of these processes", option_ids,
		     &chosen_filter.pids),
	OPT_CALLBACK(0, "comm", "GLOB", "only threads that had such a name at some time",
		     option_comm, &chosen_filter.comms),
	OPT_CALLBACK(0, "process", "GLOB", "only the threads of processes with such a name",
		     option_comm, &chosen_filter.processes),
	OPT_CALLBACK(0, "cgroup", "PATH", "only threads in this cgroup or below it", option_cgroup,
		     &chosen_filter.cgroups),
	OPT_CALLBACK(0, "not-comm", "GLOB", "leave out threads with such a name", option_comm,
		     &chosen_filter.not_comms),
	OPT_CALLBACK(0, "not-cgroup", "PATH", "leave out threads in this cgroup or below it",
		     option_cgroup, &chosen_filter.not_cgroups),
	OPT_END
};

const struct cli_option live_filter_options[] = {
	OPT_GROUP(NULL, task_filter_options),
	OPT_CALLBACK(0, "cpu", "LIST", "only these CPUs, such as 0-3,8", option_cpus, NULL),
	OPT_END
};

const struct cli_option filter_options[] = {
	OPT_GROUP(NULL, live_filter_options),
	OPT_CALLBACK(0, "from", "TIME",
		     "start this long into the trace, at @TIME on its clock,\n"
		     "or at a date or time of day, such as 14:02:11.25",
		     option_time, &chosen_filter.from),
	OPT_CALLBACK(0, "to", "TIME", "stop there, in the same way", option_time,
		     &chosen_filter.to),
	OPT_END
};
