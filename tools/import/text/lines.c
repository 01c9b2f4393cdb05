// SPDX-License-Identifier: GPL-2.0-only
#include <strings.h>

#include "base/error.h"
#include "base/units.h"
#include "import/text/lines.h"

/* A line of a JavaScript string also ends at an escaped newline. @next is set to what follows. */
static const char *find_end(const struct text_lines *lines, struct span text, const char **next)
{
	const char *end;

	if (likely(!lines->in_string)) {
		end = memchr(text.start, lines->newline, span_size(text));
		*next = end ? end + 1 : NULL;
		return end;
	}
	for (end = text.start; end < text.end; end++) {
		bool escape = *end == '\\' && end + 1 < text.end;

		*next = end + 1 + escape;
		if (*end == lines->newline || (escape && end[1] == 'n'))
			return end;
		end += escape && end[1] != lines->newline;
	}
	return NULL;
}

/* Points @line at the next one, or at its start if it is over the limit. Returns as read() does. */
static int peek_line(struct text_lines *lines, struct span *line, const char **next)
{
	size_t wanted = 1;

	for (;;) {
		const u8 *bytes;
		ssize_t size = input_peek(lines->input, wanted, &bytes);
		const char *end;

		if (size <= 0)
			return size;
		*line = (struct span){ (const char *)bytes, (const char *)bytes + size };
		if (unlikely(!lines->newline))
			lines->newline = !memchr(bytes, '\n', size) && memchr(bytes, '\r', size) ?
					 '\r' : '\n';
		end = find_end(lines, *line, next);
		if (end || (size_t)size < wanted || size > TEXT_MAX_LINE) {
			*next = end ? *next : line->end;
			line->end = end ?: line->end;
			return 1;
		}
		wanted = min(2 * (size_t)size, (size_t)TEXT_MAX_LINE + 1);
	}
}

/* Returns false for the backslash that only continues the string on the file's next line. */
static bool unescape(struct text_lines *lines, struct span *line)
{
	if (span_size(*line) == 1 && *line->start == '\\')
		return false;
	lines->unescaped.nr = 0;
	array_reserve(&lines->unescaped, span_size(*line) + 1);
	for (const char *p = line->start; p < line->end; p++) {
		p += *p == '\\' && p + 1 < line->end && p[1] && strchr("\\\"'/", p[1]);
		lines->unescaped.items[lines->unescaped.nr++] = *p;
	}
	line->start = lines->unescaped.items;
	line->end = line->start + lines->unescaped.nr;
	return true;
}

static bool starts_with_tag(struct span line, const char *tag)
{
	return span_size(line) >= strlen(tag) && !strncasecmp(line.start, tag, strlen(tag));
}

/* Returns where the trace starts, if @line opens a string or a section for it; otherwise NULL. */
static const char *open_wrapper(struct text_lines *lines, struct span line)
{
	const char *start = NULL;

	span_trim_start(&line);
	if (!lines->in_page &&
	    (starts_with_tag(line, "<!doctype html") || starts_with_tag(line, "<html"))) {
		lines->in_page = true;
		lines->in_markup = true;
	}
	if (span_take(&line, "var linuxPerfData = \"")) {
		lines->in_string = true;
		start = line.start;
	} else if (lines->in_markup) {
		line.start = span_find(line, "<script class=\"trace-data\"");
		start = line.start ? span_find(line, ">") : NULL;
		start = start ? start + 1 : NULL;
	}
	lines->in_page |= !!start;
	lines->in_markup &= !start;
	return start;
}

/* Takes the end of a section off @line, where a task's name cannot be. */
static void close_wrapper(struct text_lines *lines, struct span *line)
{
	struct span rest = *line;

	span_trim_end(&rest);
	if (!span_take_last(&rest, "</script>") &&
	    !(lines->in_string && span_take_last(&rest, "\";")))
		return;
	*line = rest;
	lines->in_markup = true;
	lines->in_string = false;
}

/* Takes a line, or its part before a trace. Outside a page's trace, a line may be of any length. */
static int read_line(struct text_lines *lines, struct span *line)
{
	const char *start, *next = NULL, *opened = NULL;
	int ret = peek_line(lines, line, &next);

	if (ret <= 0)
		return ret;
	start = line->start;
	lines->number += !lines->mid_line;
	span_take(line, BYTE_ORDER_MARK);
	if (unlikely(!lines->in_trace))
		opened = open_wrapper(lines, *line);
	if (span_size(*line) > TEXT_MAX_LINE && (lines->in_trace || !lines->in_page))
		return pr_err("%s: line %llu is longer than the limit of %d MiB",
			      input_name(lines->input), lines->number, TEXT_MAX_LINE >> 20);
	next = opened ?: next;
	/* A page's viewer mentions events, so markup gives only empty lines. */
	if (opened || lines->in_markup)
		line->end = line->start;
	while (span_take_last(line, "\r"))
		;
	lines->mid_line = next[-1] != lines->newline;
	lines->preamble_size += lines->in_trace ? 0 : next - start;
	input_skip(lines->input, next - start);
	return 1;
}

int text_next_line(struct text_lines *lines, struct span *line)
{
	u64 limit = lines->in_page ? TEXT_MAX_MARKUP : TEXT_MAX_PREAMBLE;
	int ret;

	if (lines->preamble_size > limit)
		return pr_err("%s is not a trace: it has over %s of text with no event",
			      input_name(lines->input), size_text(limit));
	lines->in_trace &= !lines->in_markup;
	do {
		ret = read_line(lines, line);
	} while (ret > 0 && lines->in_string && !unescape(lines, line));
	if (ret > 0 && lines->in_page)
		close_wrapper(lines, line);
	return ret;
}

int text_next_block(struct text_lines *lines, size_t size, size_t slack, struct span *block)
{
	const u8 *bytes, *end;
	ssize_t got;

	*block = (struct span){};
	if (!lines->in_trace || lines->in_page || lines->newline != '\n' ||
	    input_offset(lines->input) < lines->no_block_before)
		return 0;
	got = input_peek(lines->input, size + slack, &bytes);
	if (got <= (ssize_t)slack)
		return got < 0 ? -1 : 0;
	size = min(size, got - slack);
	end = memrchr(bytes, '\n', size);
	if (!end || memchr(bytes, 0, end - bytes)) {
		lines->no_block_before = input_offset(lines->input) + size;
		return 0;
	}
	*block = (struct span){ (const char *)bytes, (const char *)end + 1 };
	input_skip(lines->input, span_size(*block));
	return 0;
}

void text_warn_of_skipped(const struct text_lines *lines, u64 nr, u64 first_number)
{
	if (nr)
		pr_warn("%s: skipped %s line%s that cannot be read, %s line %llu",
			input_name(lines->input), count_text(nr), plural(nr),
			nr == 1 ? "at" : "the first at", first_number);
}

bool text_warn_if_cut(const struct text_lines *lines)
{
	const char *name = input_name(lines->input);

	/* The input has warned of that itself. */
	if (input_cut_short(lines->input))
		return true;
	if (lines->in_page && !lines->in_markup) {
		pr_warn("%s is cut short: it ends within its trace, at line %llu", name,
			lines->number);
		return true;
	}
	/* An editor may have taken the newline and nothing else, so this is only a doubt. */
	if (!lines->in_page && lines->mid_line)
		pr_warn("%s may be cut short: line %llu, its last, has no newline", name,
			lines->number);
	return false;
}

void text_lines_free(struct text_lines *lines)
{
	array_free(&lines->unescaped);
}
