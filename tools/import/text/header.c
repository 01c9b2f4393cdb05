// SPDX-License-Identifier: GPL-2.0-only
/*
 *	tracefs, trace-cmd	comm-pid [(tgid)] [cpu] [flags] time: event: fields
 *	their latency forms	comm-pid cpuflags time: event: fields
 *	perf script		comm [pid/]tid [cpu] time: [period] system:event: fields
 *	perf script -L		comm tid cpu time: ...
 *
 * A name can hold anything, so a header is read backwards, from the colon after its time.
 */
#include "import/text/header.h"

#define MAX_SECONDS	(TRACE_MAX_TIME_NS / NSEC_PER_SEC - 1)
#define MIN_FLAGS	4

bool text_take_time(struct span *text, struct text_header *header, u64 *time_ns)
{
	static const u32 unit_ns[] = {
		0, 100000000, 10000000, 1000000, 100000, 10000, 1000, 100, 10, 1
	};
	const char *end = text->end;
	u64 seconds, fraction;
	size_t decimals;

	/* The kernel's latency form counts microseconds, and then marks the delay to the next. */
	if (!is_digit(end[-1])) {
		text->end--;
		if (!span_take_last(text, "us") || !span_take_last_number(text, &fraction))
			return false;
		*time_ns = fraction * NSEC_PER_USEC;
		return fraction / 1000000 <= MAX_SECONDS;
	}
	if (!span_take_last_number(text, &fraction))
		return false;
	decimals = end - text->end;
	header->in_ticks = !span_take_last(text, ".");
	if (header->in_ticks)
		return true;
	if (decimals >= ARRAY_SIZE(unit_ns) || !span_take_last_number(text, &seconds))
		return false;
	*time_ns = seconds * NSEC_PER_SEC + fraction * unit_ns[decimals];
	return seconds <= MAX_SECONDS;
}

/* The mark is the third flag, or the fourth where PREEMPT_RT has put one before it. */
static enum wake_context context_of(struct span flags)
{
	if (span_size(flags) < MIN_FLAGS)
		return CONTEXT_UNKNOWN;
	for (int i = 2; i < MIN_FLAGS; i++) {
		char mark = flags.start[i];

		if (mark == 's')
			return CONTEXT_SOFTIRQ;
		if (mark == 'h' || mark == 'H' || mark == 'z' || mark == 'Z')
			return CONTEXT_HARDIRQ;
	}
	return CONTEXT_TASK;
}

void text_set_flags(struct tracepoint *point, struct span flags)
{
	point->event.context = context_of(flags);
	while (span_take(&flags, "."))
		;
	point->flags |= span_size(flags) ? 0 : TRACEPOINT_BLANK_FLAGS;
}

/* perf script -L prints a CPU in three columns after the tid, where a tid alone would have five. */
static bool is_bare_cpu(struct span before, const char *end)
{
	return span_size(before) && end - before.end == strlen(" 000") &&
	       is_digit(before.end[-1]) && *before.end == ' ';
}

static bool take_cpu(struct span *text, struct tracepoint *point)
{
	struct span flags;
	u64 cpu;

	if (!span_ends(*text, " ") && !span_ends(*text, "\t"))
		return false;
	span_trim_end(text);
	flags = (struct span){ text->end, text->end };
	while (flags.start > text->start && !is_blank(flags.start[-1]) && flags.start[-1] != ']')
		flags.start--;
	text->end = flags.start;
	span_trim_end(text);
	if (span_take_last(text, "]")) {
		if (!span_take_last_number(text, &cpu) || !span_take_last(text, "["))
			return false;
	} else if (!span_take_number(&flags, &cpu) ||
		   (span_size(flags) ? span_size(flags) < MIN_FLAGS :
				       !is_bare_cpu(*text, flags.end))) {
		return false;
	}
	point->event.cpu = cpu;
	text_set_flags(point, flags);
	return cpu < MAX_CPUS;
}

static u32 as_tid(u64 number)
{
	return number <= INT32_MAX ? number : TID_UNKNOWN;
}

/* "( 1234)", or dashes if the kernel did not know. */
static void take_tgid(struct span *text, struct tracepoint *point)
{
	struct span rest = *text;
	u64 tgid = U64_MAX;

	if (!span_take_last(&rest, ")"))
		return;
	span_take_last_number(&rest, &tgid);
	while (span_take_last(&rest, "-") || span_take_last(&rest, " "))
		;
	if (!span_take_last(&rest, "("))
		return;
	point->tgid = as_tid(tgid);
	*text = rest;
	span_trim_end(text);
}

/* perf prints -1 for a task that has been reaped. */
static u32 take_perf_id(struct span *text)
{
	u64 id;

	if (!span_take_last_number(text, &id) || span_take_last(text, "-"))
		return TID_UNKNOWN;
	return as_tid(id);
}

static void take_task(struct span *text, struct tracepoint *point)
{
	struct span rest;
	u64 tid;

	span_trim_end(text);
	take_tgid(text, point);
	rest = *text;
	if (span_take_last_number(&rest, &tid) && span_take_last(&rest, "-") &&
	    !span_ends(*text, " -1") && !span_ends(*text, "/-1")) {
		point->event.current = as_tid(tid);
		*text = rest;
		return;
	}
	point->flags |= TRACEPOINT_LOCAL_IDS;
	point->event.current = take_perf_id(text);
	if (span_take_last(text, "/"))
		point->tgid = take_perf_id(text);
	span_trim_end(text);
}

static bool is_name_char(char c)
{
	return (c >= 'a' && c <= 'z') || c == '_' || (c >= 'A' && c <= 'Z') || is_digit(c);
}

void text_take_event(struct span text, struct text_header *header)
{
	struct span word;
	const char *end;

	/* Before it, perf may print a period, and trace-cmd the time since the last event. */
	do {
		span_trim_start(&text);
		word = span_take_word(&text);
	} while (span_size(word) && (is_digit(*word.start) || *word.start == '('));
	if (!span_take(&word, "sched:") && !span_take(&word, "task:") &&
	    !span_take(&word, "irq:") && !span_take(&word, "irq_vectors:"))
		span_take(&word, "timer:");
	/* After it, perf prints any modifiers. */
	for (end = word.start; end < word.end && is_name_char(*end); end++)
		;
	header->event = (struct span){ word.start, end };
	/* The function tracer prints no colon, and some functions share a tracepoint's name. */
	if (!span_ends(word, ":") && !span_starts(word, "PERF_RECORD_"))
		header->event.end = word.start;
	if (span_equals(word, "<stack"))
		header->event = word;
	span_trim_start(&text);
	header->fields = text;
}

bool text_parse_header(struct span line, struct text_header *header, struct tracepoint *point)
{
	size_t size = min(span_size(line), (size_t)MAX_HEADER_SIZE);

	/* A name that imitates a header ends before any real header can. */
	for (size_t at = NAME_COLUMNS; at < size; at++) {
		const char *colon = memchr(line.start + at, ':', size - at);
		struct span text = { line.start, colon };

		if (!colon)
			break;
		at = colon - line.start;
		tracepoint_init(point, EVENT_OTHER);
		header->in_ticks = false;
		if (!text_take_time(&text, header, &point->event.time_ns) ||
		    !take_cpu(&text, point))
			continue;
		take_task(&text, point);
		header->comm = text;
		text_take_event((struct span){ colon + 1, line.end }, header);
		return true;
	}
	return false;
}
