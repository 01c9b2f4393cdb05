// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"
#include "import/dialect.h"
#include "import/text/annotated.h"
#include "import/text/annotation.h"
#include "import/text/fields.h"
#include "import/text/header.h"
#include "import/text/lines.h"

#define BATCH_EVENTS	1024

struct annotated {
	struct source source;
	struct text_lines lines;
	ARRAY(char) with;		/* what has been said of the next line */
	ARRAY(struct event) events;
	struct arena details;
	ARRAY(struct probe_cost) probe_costs;
	u64 nr_bad_lines, first_bad_line;
	bool whole, ended;
};

static bool parse_kernel_line(struct span line, struct event *event)
{
	const struct tracepoint_kind *kind;
	struct text_header header;
	struct tracepoint point;

	if (!text_parse_header(line, &header, &point) || header.in_ticks)
		return false;
	kind = text_find_kind(header.event);
	if (kind && !text_parse_fields(kind, header.fields, &point))
		return false;
	*event = point.event;
	if (event->type == EVENT_SWITCH) {
		event->current = point.other_tid;
		event->state = dialect_state(&(struct dialect){}, &point);
	} else if (!is_wakeup_type(event->type)) {
		event->prio = PRIO_UNKNOWN;
		event->state = 0;
	}
	return true;
}

static bool take_event(struct annotated *reader, struct span line)
{
	struct span with = { "", NULL };
	struct event event = EVENT_INIT;
	bool good;

	if (reader->with.nr)
		with.start = reader->with.items;
	with.end = with.start + reader->with.nr;
	reader->with.nr = 0;
	if (span_take(&line, ANNOTATION_MARK))
		good = annotation_parse_event(line, &event, &reader->details) &&
		       span_find(line, " time_ns=");
	else
		good = parse_kernel_line(line, &event) &&
		       annotation_parse_with(with, &event, &reader->details);
	if (good)
		array_push(&reader->events, event);
	return good;
}

static bool take_probe(struct annotated *reader, struct span line)
{
	struct probe_cost cost = {};

	if (!annotation_parse_probe(line, &cost)) {
		free((char *)cost.probe);
		return false;
	}
	array_push(&reader->probe_costs, cost);
	return true;
}

static bool take_line(struct annotated *reader, struct span line)
{
	struct span trimmed = line;

	span_trim_start(&trimmed);
	if (span_take(&line, ANNOTATION_WITH " ")) {
		array_reserve(&reader->with, span_size(line) + 1);
		reader->with.nr = span_size(line);
		memcpy(reader->with.items, line.start, span_size(line));
		return true;
	}
	if (span_take(&line, ANNOTATION_PROBE " "))
		return take_probe(reader, line);
	if (span_take(&line, ANNOTATION_LAST)) {
		reader->whole = true;
		return annotation_parse_info(line, &reader->source.info);
	}
	/* An annotation has told of the loss that a line beginning with "CPU:" repeats. */
	if (!span_size(trimmed) || span_starts(line, "CPU:") ||
	    (span_starts(line, "#") && !span_starts(line, ANNOTATION_MARK)))
		return true;
	return take_event(reader, line);
}

static void finish(struct annotated *reader)
{
	struct trace_info *info = &reader->source.info;

	reader->ended = true;
	info->probe_costs = reader->probe_costs.items;
	info->nr_probe_costs = reader->probe_costs.nr;
	info->skipped_lines += reader->nr_bad_lines;
	info->incomplete |= !reader->whole;
	text_warn_of_skipped(&reader->lines, reader->nr_bad_lines, reader->first_bad_line);
	if (!reader->whole && !input_cut_short(reader->lines.input))
		pr_warn("%s is cut short: it ends at line %llu", info->name, reader->lines.number);
}

static int annotated_read(struct source *source, const struct event **events)
{
	struct annotated *reader = container_of(source, struct annotated, source);
	struct span line;

	reader->events.nr = 0;
	arena_free(&reader->details);
	while (!reader->ended && reader->events.nr < BATCH_EVENTS) {
		int ret = text_next_line(&reader->lines, &line);

		if (ret < 0)
			return -1;
		if (ret && span_starts(line, ANNOTATION_FIRST))
			return pr_err("%s holds several traces: another starts at line %llu "
				      "(export the pieces of a recording together)",
				      source->info.name, reader->lines.number);
		if (!ret)
			finish(reader);
		else if (!take_line(reader, line) && !reader->nr_bad_lines++)
			reader->first_bad_line = reader->lines.number;
	}
	source->info.share_read = input_progress(reader->lines.input);
	*events = reader->events.items;
	return reader->events.nr;
}

static void free_reader(struct annotated *reader)
{
	struct trace_info *info = &reader->source.info;

	arena_free(&reader->details);
	array_for_each(cost, &reader->probe_costs)
		free((char *)cost->probe);
	free((char *)info->kernel);
	free((char *)info->machine);
	free((char *)info->hostname);
	free((char *)info->command);
	array_free(&reader->probe_costs);
	array_free(&reader->events);
	array_free(&reader->with);
	text_lines_free(&reader->lines);
	free(reader);
}

static void annotated_close(struct source *source)
{
	struct annotated *reader = container_of(source, struct annotated, source);

	input_close(reader->lines.input);
	free_reader(reader);
}

bool annotated_probe(const u8 *start, size_t size)
{
	struct span text = { (const char *)start, (const char *)start + size };

	return span_find(text, "\n" ANNOTATION_FIRST) || span_find(text, "\r" ANNOTATION_FIRST);
}

struct source *annotated_open(struct input *input)
{
	struct annotated *reader = xzalloc(sizeof(*reader));
	struct span line;
	int ret;

	reader->source = (struct source){ annotated_read, annotated_close,
					  { .name = input_name(input), .format = "ftrace" } };
	reader->lines.input = input;
	do
		ret = text_next_line(&reader->lines, &line);
	while (ret > 0 && !span_take(&line, ANNOTATION_FIRST));
	reader->lines.in_trace = true;
	if (ret > 0 && annotation_parse_info(line, &reader->source.info)) {
		/* The first release had no bits for these, which the module's traces all have. */
		if (reader->source.info.has & TRACE_HAS_POLICY)
			reader->source.info.has |= TRACE_HAS_KTHREADS | TRACE_HAS_EVERY_EVENT;
		return &reader->source;
	}
	if (ret >= 0)
		pr_err("%s: line %llu, which describes the trace, is damaged", input_name(input),
		       reader->lines.number);
	free_reader(reader);
	return NULL;
}
