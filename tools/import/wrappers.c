// SPDX-License-Identifier: GPL-2.0-only
#include <json_tokener.h>

#include "base/array.h"
#include "base/error.h"
#include "import/text/span.h"
#include "import/wrappers.h"
#include "io/layer.h"

#define ATRACE_MARK	"TRACE:"
#define JSON_KEY	"\"systemTraceEvents\""
/* The key, its colon and the opening quote are within this many bytes. */
#define JSON_KEY_ROOM	256
/* Of a string, this much is decoded at once. No escape is longer than a surrogate pair. */
#define JSON_PIECE	(LAYER_MIN_ROOM / 2)
#define JSON_MAX_ESCAPE	12

static struct span span_of(const u8 *start, size_t size)
{
	return (struct span){ (const char *)start, (const char *)start + size };
}

/* Returns where zlib's header is, after atrace's mark and the end of its line; or NULL. */
static const char *find_deflated(struct span text)
{
	text.start = span_find(text, ATRACE_MARK);
	if (!text.start)
		return NULL;
	span_take(&text, ATRACE_MARK);
	while (span_take(&text, "\r"))
		;
	return span_take(&text, "\n") && span_starts(text, "\x78\x9c") ? text.start : NULL;
}

bool atrace_probe(const u8 *start, size_t size)
{
	return find_deflated(span_of(start, size));
}

int atrace_unwrap(struct input *input)
{
	const u8 *start;
	ssize_t size = input_peek(input, 1, &start);
	const char *deflated = find_deflated(span_of(start, size));

	if (deflated[-2] == '\r')
		return pr_err("%s is from 'atrace -z', but a terminal has changed its line ends "
			      "(fetch it with 'adb exec-out', not 'adb shell')", input_name(input));
	input_skip(input, deflated - (const char *)start);
	input_inflate(input);
	return 0;
}

static bool take_token(struct span *text, const char *token)
{
	while (span_size(*text) && (is_blank(*text->start) || *text->start == '\r' ||
				    *text->start == '\n'))
		text->start++;
	return span_take(text, token);
}

bool json_trace_probe(const u8 *start, size_t size)
{
	struct span text = span_of(start, size), title = { text.start, span_find(text, "{") };

	/* Under a title it needs one of Chrome's keys. A page, or an event, may hold those too. */
	if (title.end && !span_find(title, "<") && !span_find(title, "sched_") &&
	    !span_find(title, "# tracer") &&
	    (span_find(text, JSON_KEY) || span_find(text, "\"traceEvents\"")))
		text.start = title.end;
	span_take(&text, BYTE_ORDER_MARK);
	take_token(&text, "[");
	return take_token(&text, "{") && take_token(&text, "\"");
}

/* The file may be far larger than memory, so json-c gets only the one string, in pieces. */
struct json_string {
	struct layer layer;
	char piece[JSON_PIECE + JSON_MAX_ESCAPE + sizeof("\"\"")];
};

static size_t escape_size(struct span text)
{
	if (!span_take(&text, "\\u"))
		return strlen("\\n");
	return span_size(text) >= 2 && (text.start[0] | 0x20) == 'd' &&
	       memchr("89abAB", text.start[1], 6) ? JSON_MAX_ESCAPE : strlen("\\u0000");
}

/* Returns how many bytes of @text, up to the closing quote, make a piece of whole characters. */
static size_t piece_size(struct span text)
{
	const char *start = text.start;

	while (span_size(text) && *text.start != '"' && text.start - start < JSON_PIECE) {
		size_t size = *text.start == '\\' ? escape_size(text) : 1;

		if (size > span_size(text))
			break;
		text.start += size;
	}
	return text.start - start;
}

static ssize_t json_string_read(struct layer *layer, u8 *to, size_t room)
{
	struct json_string *string = container_of(layer, struct json_string, layer);
	const u8 *start;
	ssize_t size = input_peek(layer->under, JSON_PIECE + JSON_MAX_ESCAPE, &start);
	struct json_object *decoded;

	if (size < 0 || (size && *start == '"'))
		return min(size, (ssize_t)0);
	size = piece_size(span_of(start, size));
	if (!size)
		return layer_cut_short(layer, "JSON");
	string->piece[0] = '"';
	strcpy(mempcpy(string->piece + 1, start, size), "\"");
	decoded = json_tokener_parse(string->piece);
	if (!decoded)
		return pr_err("%s: its JSON is damaged, soon after byte %llu",
			      input_name(layer->under), input_offset(layer->under));
	input_skip(layer->under, size);
	size = min((size_t)json_object_get_string_len(decoded), room);
	memcpy(to, json_object_get_string(decoded), size);
	json_object_put(decoded);
	return size;
}

/* Leaves the input within the string. In another string, the key's quotes would be escaped. */
static int find_string(struct input *input)
{
	for (;;) {
		const u8 *start;
		ssize_t size = input_peek(input, 2 * JSON_KEY_ROOM, &start);
		bool last = size < 2 * JSON_KEY_ROOM;
		struct span text;

		if (size < 0)
			return -1;
		text = span_of(start, size);
		text.start = span_find(text, JSON_KEY);
		if (!text.start && last)
			return pr_err("%s is JSON with no ftrace text in \"systemTraceEvents\", "
				      "and so not a trace of the scheduler", input_name(input));
		if (!text.start || (!last && span_size(text) < JSON_KEY_ROOM)) {
			input_skip(input, size - JSON_KEY_ROOM);
			continue;
		}
		span_take(&text, JSON_KEY);
		last = take_token(&text, ":") && take_token(&text, "\"");
		input_skip(input, size - span_size(text));
		if (last)
			return 0;
	}
}

int json_trace_unwrap(struct input *input)
{
	struct json_string *string;

	if (find_string(input))
		return -1;
	string = xzalloc(sizeof(*string));
	string->layer.read = json_string_read;
	input_push(input, &string->layer);
	return 0;
}
