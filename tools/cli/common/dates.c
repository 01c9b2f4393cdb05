// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"
#include "cli/common/chosen.h"
#include "cli/common/dates.h"

static const char *const option_names[] = { "--from", "--to" };

static s64 wall_ns(const struct trace_info *info, u64 time_ns)
{
	return min(max((__int128)time_ns + info->wall_offset_ns, (__int128)0),
		   (__int128)TRACE_MAX_TIME_NS);
}

/* A log's whole second stands for a trace that starts or ends within it. */
static s64 moment_of(const struct date *date, const struct trace_info *info, u64 start_ns)
{
	return date_resolve(date, wall_ns(info, start_ns) - (s64)date->precision_ns + 1);
}

int dates_resolve(struct filter_spec *spec, const struct trace_info *info, u64 start_ns)
{
	for (int i = 0; i < 2; i++) {
		struct filter_time *time = i ? &spec->to : &spec->from;
		s64 since_start_ns;

		if (!chosen_dates[i].text)
			continue;
		if (!info->wall_offset_ns)
			return pr_err("%s: %s does not record the time of day (give a time since "
				      "its start, such as 1.5s)", option_names[i], info->name);
		since_start_ns = moment_of(&chosen_dates[i], info, start_ns) -
				 wall_ns(info, start_ns);
		time->ns = max(since_start_ns, 0LL);
	}
	return 0;
}

int dates_check(const struct model *model)
{
	const struct trace_info *info = model->info;
	s64 start_ns = wall_ns(info, model->start_ns), end_ns = wall_ns(info, model->now_ns);
	s64 moments[2] = {};

	for (int i = 0; i < 2; i++) {
		const struct date *date = &chosen_dates[i];
		s64 slack_ns = date->precision_ns, again_ns;
		const char *fault = NULL;

		if (!date->text)
			continue;
		moments[i] = moment_of(date, info, model->start_ns);
		again_ns = date_resolve(date, moments[i] + 1);
		if (moments[i] <= start_ns - (i ? 0 : slack_ns) ||
		    moments[i] >= end_ns + (i ? slack_ns : 0))
			fault = "is outside";
		else if (again_ns > moments[i] && again_ns < end_ns)
			fault = "needs a date and a zone, since it comes twice in";
		if (fault)
			return pr_err("%s: %s %s %s, which runs from %s to %s", option_names[i],
				      date->text, fault, info->name, date_text(start_ns),
				      date_text(end_ns));
	}
	if (moments[1] && moments[0] >= moments[1])
		return pr_err("--from must be earlier than --to");
	return 0;
}
