// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "analysis/no_match.h"
#include "analysis/seek.h"
#include "base/error.h"
#include "cli/command.h"
#include "cli/common/dates.h"
#include "cli/common/progress.h"
#include "cli/common/reading.h"
#include "import/open.h"
#include "import/pieces.h"
#include "io/spool.h"
#include "trace/ahead.h"

/* Takes over @input, which is NULL for several pieces. */
static int start(struct reading *reading, struct input *input, bool keep_twin)
{
	bool seeks;

	if (input && keep_twin) {
		reading->twin = input_twin(input);
		if (!reading->twin) {
			input_close(input);
			return -1;
		}
	}
	mute_warnings(reading->earlier);
	reading->source = input ? format_open(input) : pieces_open(chosen_pieces);
	mute_warnings(false);
	if (!reading->source)
		return -1;

	seeks = (reading->spec->from.given || reading->spec->to.given) && can_seek(reading->source);
	if (!seeks)
		reading->source = read_ahead(reading->source);
	reading->info = &reading->source->info;
	reading->model = model_new(reading->info);
	reading->filter = xmalloc(sizeof(*reading->filter));
	filter_attach(reading->filter, reading->spec, reading->model,
		      reading->earlier ? reading->earlier->filter : NULL);
	if (seeks)
		reading->source = seek_attach(reading->source, reading->filter,
					      reading->flags & READ_AGAIN ? FILTER_CONTEXT_NS : 0);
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

int reading_open_filtered(struct reading *reading, const char *path, unsigned int flags,
			  const struct filter_spec *spec)
{
	bool by_task = filter_parts(spec);
	/* A command that prints as it reads must first know that a date is within the trace. */
	bool by_date = chosen_dates[0].text || chosen_dates[1].text;
	bool preview = flags & READ_PREVIEW || (flags & READ_CHOOSE_FIRST && (by_task || by_date));
	struct input *input = chosen_pieces ? NULL : open_input(path);

	*reading = (struct reading){
		.output = { stdout, chosen_format },
		.spec = xmemdup(spec, sizeof(*spec)),
		.flags = flags,
	};
	if ((!input && !chosen_pieces) ||
	    start(reading, input, preview || flags & READ_AGAIN))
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

static int feed_model(struct reading *reading)
{
	struct model *model = reading->model;
	const struct event *events;
	int nr;

	while ((nr = reading->source->read(reading->source, &events)) > 0) {
		if (!model->started && dates_resolve(reading->spec, reading->info, events->time_ns))
			return -1;
		model_feed(model, events, nr);
		if (some_spool_failed())
			return -1;
		if (progress_update(reading->info->name, model->events, reading->info->share_read))
			return -1;
	}
	return nr;
}

int reading_run(struct reading *reading)
{
	int ret;

	mute_warnings(reading->earlier);
	ret = feed_model(reading);
	progress_end();
	mute_warnings(false);
	if (ret)
		return -1;
	if (!has_scheduling(reading->model))
		return pr_err("%s has no scheduler events (record them with 'schedmon record', "
			      "'trace-cmd record -e sched' or 'perf sched record')",
			      reading->info->name);
	if (!reading->earlier &&
	    (dates_check(reading->model) || check_filter_matches(reading->filter)))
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
		.spec = earlier->spec,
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
	else
		free(reading->spec);
	free(reading->earlier);
	*reading = (struct reading){};
}
