// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"
#include "import/import.h"
#include "import/open.h"
#include "import/text/block.h"
#include "import/text/fields.h"
#include "import/text/frames.h"
#include "import/text/graph.h"
#include "import/text/lines.h"
#include "import/text/text.h"

/* Each byte of an event's two names may be a newline. */
#define MAX_EVENT_LINES		(2 * TASK_NAME_SIZE)
#define MAX_SPLIT_SIZE		8192
#define NAME_KEY		"comm="

/* Lines that make no sense yet, and may once more have come. */
struct odd_lines {
	u64 first_line, nr_lines;
};

struct text {
	struct import import;
	struct text_lines lines;
	struct block_parser *block;
	struct text_stack stack;
	struct producer producer;
	bool recognised;		/* some line could only be a tracer's */
	bool has_timeless_graph;
	u64 written, nr_dumps;		/* of the last header, and how many headers have differed */
	bool wrapped;			/* events were lost before the next one... */
	u64 overwritten;		/* ...of which this many are yet to be counted */
	u64 first_bad_line;
	ARRAY(char *) instances;	/* the names of buffers 1 and up */

	/* A newline in a name splits the fields... */
	struct odd_lines split;
	const struct tracepoint_kind *split_kind;
	struct tracepoint split_point;
	ARRAY(char) split_fields;
	/* ...also of an event that is not read, of which this is the end... */
	char tail[sizeof(NAME_KEY) + TASK_NAME_SIZE];
	size_t tail_size;
	/* ...or the header. */
	struct odd_lines name_start;
	size_t name_start_size;
};

static void skip_lines(struct text *text, struct odd_lines *odd)
{
	if (likely(!odd->nr_lines))
		return;
	text->import.source.info.skipped_lines += odd->nr_lines;
	text->first_bad_line = min(text->first_bad_line ?: U64_MAX, odd->first_line);
	odd->nr_lines = 0;
}

static void add_odd_line(struct text *text, struct odd_lines *odd)
{
	if (!odd->nr_lines++)
		odd->first_line = text->lines.number;
}

static void skip_odd_lines(struct text *text)
{
	skip_lines(text, &text->split);
	skip_lines(text, &text->name_start);
	text->name_start_size = 0;
	text->tail_size = 0;
}

static void add_split_line(struct text *text, struct span line)
{
	array_reserve(&text->split_fields, text->split_fields.nr + span_size(line) + 1);
	memcpy(text->split_fields.items + text->split_fields.nr, line.start, span_size(line));
	text->split_fields.nr += span_size(line);
	text->split_fields.items[text->split_fields.nr++] = '\n';
}

/* Returns whether @line, after the earlier ones, makes the event whole. */
static bool complete_split(struct text *text, struct span line)
{
	struct span fields;

	add_split_line(text, line);
	fields.start = text->split_fields.items;
	fields.end = fields.start + text->split_fields.nr - 1;
	if (!span_size(line) || span_size(fields) > MAX_SPLIT_SIZE ||
	    !text_parse_fields(text->split_kind, fields, &text->split_point))
		return false;
	import_add(&text->import, &text->split_point);
	text->split.nr_lines = 0;
	return true;
}

static void continue_split(struct text *text, struct span line)
{
	if (complete_split(text, line))
		return;
	text->split.nr_lines += !!span_size(line);
	if (text->split_fields.nr > MAX_SPLIT_SIZE || text->split.nr_lines > MAX_EVENT_LINES)
		skip_lines(text, &text->split);
}

static void take_perf_record(struct text *text, const struct text_header *header, u16 cpu)
{
	struct span fields = header->fields;
	u64 events;

	if (span_ends(header->event, "_LOST") && span_take(&fields, "lost ") &&
	    span_take_number(&fields, &events))
		import_add_loss(&text->import, 0, cpu, events);
}

/* trace-cmd starts the lines of an instance with its name and a colon. Returns its number, or 0. */
static u8 take_buffer(struct text *text, struct span *line)
{
	struct span rest = *line, name = span_take_word(&rest);

	if (!span_take_last(&name, ":") || !span_size(rest))
		return 0;
	*line = rest;
	array_for_each(known, &text->instances) {
		if (span_equals(name, *known))
			return known - text->instances.items + 1;
	}
	if (text->instances.nr + 1 < IMPORT_MAX_BUFFERS)
		array_push(&text->instances, xcheck(strndup(name.start, span_size(name))));
	return text->instances.nr;
}

/* A stack is an event of its own in ftrace, and follows the switch's line in perf's text. */
static bool may_have_stack(const struct parsed_line *parsed)
{
	if (parsed->kind)
		return parsed->point.flags & TRACEPOINT_LOCAL_IDS &&
		       parsed->kind->type == EVENT_SWITCH;
	return span_equals(parsed->header.event, "<stack") ||
	       span_equals(parsed->header.event, "kernel_stack");
}

static void take_event(struct text *text, struct parsed_line *parsed)
{
	const struct tracepoint_kind *kind = parsed->kind;
	struct text_header *header = &parsed->header;
	struct tracepoint *point = &parsed->point;
	bool is_wide = span_size(header->comm) > NAME_COLUMNS;

	if (text->name_start_size + span_size(header->comm) <= NAME_COLUMNS)
		text->name_start.nr_lines = 0;
	else if (is_wide && !(point->flags & TRACEPOINT_LOCAL_IDS))
		point->buffer = take_buffer(text, &header->comm);
	skip_odd_lines(text);
	if (unlikely(text->wrapped)) {
		import_add_loss(&text->import, point->buffer, point->event.cpu, text->overwritten);
		text->overwritten = 0;
		text->wrapped = false;
	}
	if (!kind && span_starts(header->event, "PERF_RECORD_"))
		return take_perf_record(text, header, point->event.cpu);

	if (!kind) {
		text->tail_size = min(span_size(header->fields), sizeof(text->tail));
		memcpy(text->tail, header->fields.end - text->tail_size, text->tail_size);
	} else if (is_wide && is_wakeup_type(kind->type)) {
		text_name_waker(point, header->comm);
	}
	if (may_have_stack(parsed))
		text_stack_start(&text->stack, point);
	if (!kind || parsed->has_fields)
		return import_add(&text->import, point);
	text->split_kind = kind;
	text->split_point = *point;
	text->split_fields.nr = 0;
	add_split_line(text, header->fields);
	add_odd_line(text, &text->split);
}

static bool take_cpu(struct span *line, u64 *cpu)
{
	return span_take_number(line, cpu) && *cpu < MAX_CPUS;
}

/* "CPU:1 [LOST 5 EVENTS]" or "CPU:1 [5 EVENTS DROPPED]", perhaps without the number. */
static bool take_loss(struct text *text, struct span line)
{
	struct span prefix = line;
	u64 cpu, events = 0;

	line.start = span_find(line, "CPU:");
	if (!line.start || !span_take(&line, "CPU:") || !take_cpu(&line, &cpu) ||
	    !span_take(&line, " ["))
		return false;
	span_take(&line, "LOST ");
	span_take_number(&line, &events);
	span_trim_start(&line);
	if (!span_take(&line, "EVENTS"))
		return false;
	import_add_loss(&text->import, take_buffer(text, &prefix), cpu, events);
	return true;
}

/* The files of single CPUs each repeat the counts of all. */
static void take_counts(struct text *text, u64 kept, u64 written)
{
	text->wrapped = written > kept;
	if (written == text->written)
		return;
	text->written = written;
	text->nr_dumps++;
	text->overwritten = text->wrapped ? written - kept : 0;
}

/* A ring that has wrapped tells how much all CPUs lost, and then where each one's events begin. */
static void take_comment(struct text *text, struct span line)
{
	u64 cpu, kept, written;

	if (span_take(&line, "# entries-in-buffer/entries-written: ")) {
		if (span_take_number(&line, &kept) && span_take(&line, "/") &&
		    span_take_number(&line, &written))
			take_counts(text, kept, written);
	} else if (span_take(&line, "##### CPU ")) {
		if (!take_cpu(&line, &cpu) || !span_starts(line, " buffer started"))
			return;
		if (text->nr_dumps > 1)
			import_add_loss(&text->import, 0, cpu, 0);
		else
			import_add_loss_at(&text->import, cpu, 0, 0);
	} else if (span_starts(line, "# tracer: ")) {
		text->recognised = true;
	}
}

static void take_other_line(struct text *text, struct span line)
{
	struct span trimmed = line;

	span_trim_start(&trimmed);
	if (take_loss(text, trimmed) || span_starts(trimmed, "##### CPU ")) {
		skip_odd_lines(text);
		take_comment(text, trimmed);
	} else if (text->split.nr_lines) {
		continue_split(text, line);
	} else if (span_starts(trimmed, "#")) {
		take_comment(text, trimmed);
	} else if (!text->lines.in_trace) {
		text->recognised |= span_starts(line, "cpus=");
		text->has_timeless_graph |= graph_holds_switch(line);
	} else if (!span_size(trimmed) || text_stack_take(&text->stack, line) ||
		   graph_is_divider(line)) {
		return;
	} else if (memmem(text->tail, text->tail_size, NAME_KEY, strlen(NAME_KEY))) {
		text->tail_size = span_size(line) < TASK_NAME_SIZE ? text->tail_size : 0;
	} else {
		add_odd_line(text, &text->name_start);
		text->name_start_size += span_size(line) + 1;
		if (text->name_start_size > NAME_COLUMNS) {
			/* This line may still be the start of a name. */
			text->name_start.nr_lines--;
			skip_lines(text, &text->name_start);
			add_odd_line(text, &text->name_start);
			text->name_start_size = span_size(line) + 1;
		}
	}
}

/* perf sorts its events, so if many go backwards, each time counts from the line before. */
static bool has_delta_times(const struct import *import)
{
	const struct trace_info *info = &import->source.info;

	return !strcmp(info->format, "perf-script") && import->start_ns < NSEC_PER_SEC &&
	       info->out_of_order > import->nr_points / 4;
}

static int finish(struct text *text)
{
	struct trace_info *info = &text->import.source.info;

	skip_odd_lines(text);
	text_stack_end(&text->stack, &text->import);
	if (text->producer.pid && producer_finish(&text->producer, info, text->lines.in_trace))
		return -1;
	if (text->has_timeless_graph && !text->import.has_scheduling)
		return pr_err("%s is from function_graph, but its lines lack the time or the CPU "
			      "(set the options funcgraph-abstime and funcgraph-cpu)", info->name);
	if (!text->recognised)
		return format_refuse(text->lines.input);
	if (info->skipped_lines && !text->import.has_scheduling)
		return pr_err("%s has no scheduler events that can be read: line %llu is not as "
			      "tracefs, 'trace-cmd report' or 'perf script' prints them",
			      info->name, text->first_bad_line);
	if (has_delta_times(&text->import))
		return pr_err("%s: its times go backwards, as those of 'perf script --deltatime' "
			      "do (print it without --deltatime)", info->name);
	text_warn_of_skipped(&text->lines, info->skipped_lines, text->first_bad_line);
	if (text->import.has_scheduling && !info->incomplete)
		info->incomplete = text_warn_if_cut(&text->lines);
	return 0;
}

static int take_line(struct text *text, struct parsed_line *parsed)
{
	struct trace_info *info = &text->import.source.info;

	if (unlikely(!parsed->has_header || parsed->header.in_ticks)) {
		if (parsed->has_header && !text->lines.in_trace && parsed->kind)
			return pr_err("%s: the times, from line %llu, are not in seconds "
				      "(record with the trace clock local or mono)",
				      info->name, text->lines.number);
		take_other_line(text, parsed->line);
		return 1;
	}
	/* What looks like a header may be the second name of an event that its first has split. */
	if (unlikely(text->split.nr_lines) && !span_size(parsed->header.event) &&
	    complete_split(text, parsed->line))
		return 1;
	if (unlikely(!text->lines.in_trace) && !text->producer.pid)
		info->format = text->lines.in_page ? "systrace" :
			       parsed->point.flags & TRACEPOINT_LOCAL_IDS ? "perf-script" :
			       "ftrace";
	text->recognised = true;
	text->lines.in_trace = true;
	if (text->stack.wanted)
		text_stack_end(&text->stack, &text->import);
	take_event(text, parsed);
	return 1;
}

static int text_fetch(struct import *import)
{
	struct text *text = container_of(import, struct text, import);
	struct parsed_line *parsed = block_next(text->block), single;
	struct span block;
	int ret;

	if (likely(parsed)) {
		text->lines.number++;
		return take_line(text, parsed);
	}
	if (text_next_block(&text->lines, BLOCK_SIZE, QUICK_SLACK, &block))
		return -1;
	if (block.start) {
		block_start(text->block, block);
		return 1;
	}
	ret = text_next_line(&text->lines, &single.line);
	if (ret <= 0)
		return ret ?: finish(text);
	text_parse_line(&single);
	return take_line(text, &single);
}

static void text_release(struct import *import)
{
	struct text *text = container_of(import, struct text, import);

	block_parser_free(text->block);
	text_stack_free(&text->stack);
	producer_free(&text->producer);
	input_close(text->lines.input);
	text_lines_free(&text->lines);
	array_free(&text->split_fields);
	array_for_each(name, &text->instances)
		free(*name);
	array_free(&text->instances);
}

static struct text *new_text(struct input *input, const char *format)
{
	struct text *text = xzalloc(sizeof(*text));

	import_init(&text->import, input_name(input), format);
	text->import.fetch = text_fetch;
	text->import.release = text_release;
	text->lines.input = input;
	text->block = block_parser_new();
	return text;
}

bool text_probe(const u8 *start, size_t size)
{
	const u8 *newline = memchr(start, '\n', size);

	return !memchr(start, 0, newline ? (size_t)(newline - start) : size);
}

struct source *text_open(struct input *input)
{
	return &new_text(input, "ftrace")->import.source;
}

struct source *text_open_output(struct input *output, const struct producer *producer,
				const char *format)
{
	struct text *text = new_text(output, format);

	text->producer = *producer;
	text->recognised = true;
	return &text->import.source;
}
