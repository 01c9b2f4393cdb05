// SPDX-License-Identifier: GPL-2.0-only
/*
 * Names are printed as they are, and may imitate the text around them. So a name is the longest
 * run of bytes, within the kernel's limit, after which all the rest of the form still matches.
 */
#include "import/dialect.h"
#include "import/text/fields.h"

/* Tools that rewrite traces put in longer names than the kernel can. */
#define LONG_NAME_SIZE	64
/* A form has two names and a gap at most, each tried in few places unless the line is hostile. */
#define MAX_TRIES	256

struct matcher {
	struct tracepoint point;
	size_t name_limit;
	int tries;
};

static bool match(struct matcher *matcher, const char *form, struct span text);

static bool take_hex(struct span *text, u64 *number)
{
	const char *start;

	span_take(text, "0x");
	*number = 0;
	for (start = text->start; text->start < text->end; text->start++) {
		char c = *text->start;

		if (!is_digit(c) && (c < 'a' || c > 'f'))
			break;
		*number = *number << 4 | (is_digit(c) ? c - '0' : c - 'a' + 10);
	}
	return text->start > start;
}

static bool take_decimal(struct span *text, char letter, struct tracepoint *point)
{
	bool negative = span_take(text, "-");
	u64 number;

	return span_take_number(text, &number) && number <= INT64_MAX &&
	       tracepoint_set_number(point, letter, negative ? -number : number);
}

static bool take_number(struct span *text, char letter, struct tracepoint *point)
{
	u64 number;

	if (letter != 'x' && letter != 'h' && !span_starts(*text, "0x"))
		return take_decimal(text, letter, point);
	if (!take_hex(text, &number))
		return false;
	/* With the kernel's option "fields", the same follows in decimal, with its sign. */
	if (span_take(text, " ("))
		return take_decimal(text, letter, point) && span_take(text, ")");
	return tracepoint_set_number(point, letter, number);
}

static bool take_state(struct span *text, char letter, struct tracepoint *point)
{
	struct span word;

	if (letter == 's' && span_size(*text) && is_digit(*text->start))
		return take_number(text, letter, point);
	word = span_take_word(text);
	return dialect_parse_state(point, word.start, span_size(word), letter == 'S');
}

/* trace-cmd -R prints a name so if any of its 16 bytes is unprintable, even after the NUL. */
static bool take_array(struct span *text, struct traced_name *name)
{
	char bytes[TASK_NAME_SIZE];
	size_t size = 0;
	u64 byte;

	if (!span_take(text, "ARRAY["))
		return false;
	do {
		if (size == sizeof(bytes) || !take_hex(text, &byte))
			return false;
		bytes[size++] = byte;
	} while (span_take(text, ", "));
	traced_name_set(name, bytes, size);
	return span_take(text, "]");
}

static bool match_name(struct matcher *matcher, const char *form, struct span text,
		       struct traced_name *name)
{
	struct span rest = text;

	if (unlikely(take_array(&rest, name)) && match(matcher, form, rest))
		return true;
	rest.start = text.start + min(span_size(text), matcher->name_limit + 1);
	while ((rest.start = memrchr(text.start, *form, rest.start - text.start))) {
		if (match(matcher, form, rest)) {
			traced_name_set(name, text.start, rest.start - text.start);
			return true;
		}
	}
	return false;
}

/* Without its offset or module. An address in its place names nothing. */
static bool take_function(struct span *text, struct tracepoint *point)
{
	struct span word = span_take_word(text);

	word.end = span_find(word, "+0x") ?: word.end;
	if (span_size(word) && !is_digit(*word.start) && !span_starts(word, "ffff"))
		tracepoint_set_text(point, word.start, span_size(word));
	return true;
}

/* perf may print an address and its symbol after the fields. */
static bool take_rest(struct span text, struct tracepoint *point)
{
	text.end = span_find(text, " ffff") ?: text.end;
	span_trim_end(&text);
	tracepoint_set_text(point, text.start, span_size(text));
	return true;
}

static bool match_anything(struct matcher *matcher, const char *form, struct span text)
{
	size_t size = strchrnul(form, '%') - form;

	if (!size)
		return true;
	for (; span_size(text) >= size; text.start++) {
		if (*text.start == *form && !memcmp(text.start, form, size) &&
		    match(matcher, form, text))
			return true;
		/* Otherwise a line that was cut short could end in the one that follows. */
		if (*text.start == ':' && matcher->point.event.type != EVENT_EXEC)
			break;
	}
	return false;
}

/* A vendor's fields may follow, or perf's address and symbol. An arrow means a name was misread. */
static bool may_follow(struct span rest)
{
	return !span_size(rest) || (is_blank(*rest.start) && !span_find(rest, " ==> "));
}

static bool match(struct matcher *matcher, const char *form, struct span text)
{
	struct tracepoint *point = &matcher->point;

	if (++matcher->tries > MAX_TRIES)
		return false;
	for (;;) {
		size_t size = strchrnul(form, '%') - form;
		char letter;

		if (span_size(text) < size || memcmp(text.start, form, size))
			return false;
		text.start += size;
		form += size;
		if (!*form)
			return may_follow(text);
		letter = form[1];
		form += 2;
		if (letter == 'n' || letter == 'N')
			return match_name(matcher, form, text,
					  letter == 'n' ? &point->name : &point->other_name);
		if (letter == '*')
			return match_anything(matcher, form, text);
		if (letter == 'r')
			return take_rest(text, point);
		if (letter == 's' || letter == 'S' ? !take_state(&text, letter, point) :
		    letter == 'f' ? !take_function(&text, point) :
				    !take_number(&text, letter, point))
			return false;
	}
}

static bool match_any_form(const struct tracepoint_kind *kind, struct span fields,
			   size_t name_limit, struct tracepoint *point)
{
	for (const char *const *form = kind->forms; *form; form++) {
		struct matcher matcher = { *point, name_limit };

		tracepoint_set_kind(&matcher.point, kind);
		if (match(&matcher, *form, fields)) {
			*point = matcher.point;
			return true;
		}
	}
	return false;
}

bool text_parse_fields(const struct tracepoint_kind *kind, struct span fields,
		       struct tracepoint *point)
{
	/* libtraceevent prints the raw fields after this, if the kernel's format is beyond it. */
	span_take(&fields, "[FAILED TO PARSE] ");
	return match_any_form(kind, fields, TASK_NAME_SIZE - 1, point) ||
	       match_any_form(kind, fields, LONG_NAME_SIZE, point);
}

const struct tracepoint_kind *text_find_kind(struct span event)
{
	size_t size = span_size(event);

	for (const struct tracepoint_kind *kind = tracepoint_kinds; size && kind->name; kind++) {
		if (*kind->name == *event.start && !strncmp(kind->name, event.start, size) &&
		    !kind->name[size])
			return kind;
	}
	return NULL;
}
