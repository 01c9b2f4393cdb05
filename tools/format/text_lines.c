// SPDX-License-Identifier: GPL-2.0-only
#include <strings.h>

#include "base/error.h"
#include "base/units.h"
#include "format/text_lines.h"

/* A line of a JavaScript string also ends at an escaped newline. @next is set to what follows. */
static const char *find_end(const struct text_lines *lines, struct span text, const char **next)
{
	const char *end;

	if (likely(!lines->in_string)) {
		end = memchr(text.start, '\n', span_size(text));
		*next = end ? end + 1 : NULL;
		return end;
	}
	for (end = text.start; end < text.end; end++) {
		bool escape = *end == '\\' && end + 1 < text.end;

		*next = end + 1 + escape;
		if (*end == '\n' || (escape && end[1] == 'n'))
			return end;
		end += escape && end[1] != '\n';
	}
	return NULL;
}

/* Only outside the trace may a line be over the limit, and it then comes in pieces. */
static int read_line(struct text_lines *lines, struct span *line)
{
	const char *end, *next;
	size_t wanted = 1;

	for (;;) {
		const u8 *bytes;
		ssize_t size = input_peek(lines->input, wanted, &bytes);

		if (size <= 0)
			return size;
		*line = (struct span){ (const char *)bytes, (const char *)bytes + size };
		end = find_end(lines, *line, &next);
		if (end || (size_t)size < wanted || size > TEXT_MAX_LINE)
			break;
		wanted = min(2 * (size_t)size, (size_t)TEXT_MAX_LINE + 1);
	}
	if (!end)
		end = next = line->end;
	line->end = end;
	lines->number += !lines->in_long_line;
	lines->in_long_line = next == end || next[-1] != '\n';
	if (span_size(*line) > TEXT_MAX_LINE && (lines->in_trace || !lines->in_page))
		return pr_err("%s: line %llu is longer than the limit of %d MiB",
			      input_name(lines->input), lines->number, TEXT_MAX_LINE >> 20);
	input_skip(lines->input, next - line->start);
	if (!lines->in_trace)
		lines->preamble_size += next - line->start;
	while (span_take_last(line, "\r"))
		;
	span_take(line, "\xef\xbb\xbf");
	return 1;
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

/* Returns whether @line is a wrapper's. A page's viewer mentions events, so all markup is. */
static bool open_wrapper(struct text_lines *lines, struct span line)
{
	span_trim_start(&line);
	if (!lines->in_page &&
	    (starts_with_tag(line, "<!doctype html") || starts_with_tag(line, "<html"))) {
		lines->in_page = true;
		lines->in_markup = true;
	}
	if (span_starts(line, "var linuxPerfData = \"")) {
		lines->in_string = true;
	} else if (!span_find(line, "<script class=\"trace-data\"")) {
		return lines->in_markup;
	}
	lines->in_page = true;
	lines->in_markup = false;
	return true;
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

int text_next_line(struct text_lines *lines, struct span *line)
{
	for (;;) {
		u64 limit = lines->in_page ? TEXT_MAX_MARKUP : TEXT_MAX_PREAMBLE;
		int ret;

		if (lines->in_markup)
			lines->in_trace = false;
		ret = read_line(lines, line);
		if (ret <= 0 || likely(lines->in_trace && !lines->in_page))
			return ret;
		if (lines->preamble_size > limit)
			return pr_err("%s is not a trace: it has over %s of text with no event",
				      input_name(lines->input), size_text(limit));
		if (!lines->in_trace && open_wrapper(lines, *line))
			continue;
		if (lines->in_string && !unescape(lines, line))
			continue;
		if (lines->in_page)
			close_wrapper(lines, line);
		return 1;
	}
}

void text_lines_free(struct text_lines *lines)
{
	array_free(&lines->unescaped);
}
