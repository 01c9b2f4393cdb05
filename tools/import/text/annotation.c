// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>

#include "base/array.h"
#include "import/text/annotation.h"
#include "trace/table.h"
#include "uapi/records.h"

#define MAX_TEXT_SIZE	65536		/* longer text is cut, to keep lines within their limit */

static const u8 zeroes[UINT8_MAX * SCHEDMON_SLOT_SIZE];

static void write_text(FILE *file, const char *key, const char *bytes, size_t limit)
{
	fprintf(file, " %s=", key);
	for (const u8 *byte = (const u8 *)bytes; limit-- && *byte; byte++) {
		if (*byte > ' ' && *byte <= '~' && *byte != '%')
			fputc(*byte, file);
		else
			fprintf(file, "%%%02X", *byte);
	}
}

static bool differs(const struct field *field, const void *object, const void *usual)
{
	return !usual || memcmp(object + field->offset, usual + field->offset, field->size);
}

/* Without @usual, all of them. */
static void write_fields(FILE *file, const struct field *fields, const void *object,
			 const void *usual)
{
	for_each_field(field, fields) {
		if (!differs(field, object, usual))
			continue;
		if (field->kind == FIELD_NAME)
			write_text(file, field->key, object + field->offset, field->size - 1);
		else if (field->kind == FIELD_STRING)
			write_text(file, field->key, field_string(field, object), MAX_TEXT_SIZE);
		else
			fprintf(file, field->kind == FIELD_SIGNED ? " %s=%lld" : " %s=%llu",
				field->key, field_load(field, object));
	}
}

static void write_line(FILE *file, const char *start, const struct field *fields,
		       const void *object)
{
	fputs(start, file);
	write_fields(file, fields, object, zeroes);
	fputc('\n', file);
}

void annotate_start(FILE *file, const struct trace_info *info)
{
	write_line(file, ANNOTATION_FIRST, start_fields, info);
}

void annotate_end(FILE *file, const struct trace_info *info)
{
	for (size_t i = 0; i < info->nr_probe_costs; i++)
		write_line(file, ANNOTATION_PROBE, probe_fields, &info->probe_costs[i]);
	write_line(file, ANNOTATION_LAST, end_fields, info);
}

static void write_detail(FILE *file, const struct event *event)
{
	const struct event_kind *kind = &event_kinds[event->type];
	const void *array = event->detail + kind->array.offset;

	write_fields(file, kind->fields, event->detail,
		     kind->flags & KIND_MAY_BE_BARE ? NULL : zeroes);
	if (kind->array.count.key) {
		fprintf(file, " %s=", kind->array.key);
		for (size_t i = 0; i < event_array_size(event) / sizeof(u64); i++)
			fprintf(file, "%s%llx", i ? "," : "", ((const u64 *)array)[i]);
	} else if (kind->array.key) {
		write_text(file, kind->array.key, array, MAX_TEXT_SIZE);
	}
}

void annotate_event(FILE *file, const struct event *event, const struct event *line)
{
	bool needed = !line || event->detail;

	for_each_field(field, event_fields)
		needed = needed || differs(field, event, line);
	if (!needed)
		return;
	if (line)
		fputs(ANNOTATION_WITH, file);
	else
		fprintf(file, ANNOTATION_MARK "%s", event_kinds[event->type].word);
	write_fields(file, event_fields, event, line ?: &(struct event)EVENT_INIT);
	if (event->detail)
		write_detail(file, event);
	fputc('\n', file);
}

/* Returns a copy of the value of @key, decoded, or NULL if @text has none. */
static char *find_value(struct span text, const char *key)
{
	struct span word;
	char *value, *end;

	do {
		span_trim_start(&text);
		if (!span_size(text))
			return NULL;
		word = span_take_word(&text);
	} while (!span_take(&word, key) || !span_take(&word, "="));

	value = xzalloc(span_size(word) + 1);
	for (end = value; span_size(word); end++) {
		const char *at = word.start;
		bool escaped = span_size(word) >= 3 && *at == '%' && isxdigit((u8)at[1]) &&
			       isxdigit((u8)at[2]);

		*end = escaped ? strtol((char []){ at[1], at[2], 0 }, NULL, 16) : *at;
		word.start += escaped ? 3 : 1;
	}
	return value;
}

static bool parse_field(const struct field *field, void *object, const char *text)
{
	char *end;
	u64 value;

	if (field->kind == FIELD_STRING) {
		free((char *)field_string(field, object));
		field_string(field, object) = xstrdup(text);
		return true;
	}
	if (field->kind == FIELD_NAME)
		return snprintf(object + field->offset, field->size, "%s", text) < field->size;
	value = strtoull(text, &end, 10);
	return end != text && !*end && field_store(field, object, value);
}

/* Returns how many of them @text has, or -1 if one is wrong. */
static int parse_fields(struct span text, const struct field *fields, void *object)
{
	int nr = 0;

	for_each_field(field, fields) {
		char *value = nr < 0 ? NULL : find_value(text, field->key);

		if (value)
			nr = parse_field(field, object, value) ? nr + 1 : -1;
		free(value);
	}
	return nr;
}

bool annotation_parse_info(struct span text, struct trace_info *info)
{
	return parse_fields(text, start_fields, info) >= 0 &&
	       parse_fields(text, end_fields, info) >= 0;
}

bool annotation_parse_probe(struct span text, struct probe_cost *cost)
{
	return parse_fields(text, probe_fields, cost) > 0 && cost->probe;
}

static bool add_words(char *text, size_t most, struct event *event, struct arena *arena)
{
	ARRAY(u64) words = {};

	for (; text && isxdigit((u8)*text) && words.nr < most; text += *text == ',')
		array_push(&words, strtoull(text, &text, 16));
	event_add_detail(event, words.items, words.nr * sizeof(u64), arena);
	array_free(&words);
	return text && !*text;
}

static bool parse_detail(struct span text, struct event *event, struct arena *arena)
{
	const struct event_kind *kind = &event_kinds[event->type];
	char *array = kind->array.key ? find_value(text, kind->array.key) : NULL;
	bool good = true;
	int nr;

	if (kind->array.count.key)
		good = add_words(array, kind->array.count.highest, event, arena);
	else
		event_add_detail(event, array, strlen(array ?: ""), arena);
	free(array);
	nr = parse_fields(text, kind->fields, event->detail);
	if (!nr && kind->flags & KIND_MAY_BE_BARE)
		event->detail = NULL;
	return good && nr >= 0;
}

bool annotation_parse_with(struct span text, struct event *event, struct arena *arena)
{
	return parse_fields(text, event_fields, event) >= 0 &&
	       (!is_wakeup_type(event->type) || event->context <= CONTEXT_UNKNOWN) &&
	       (!event_kinds[event->type].size || parse_detail(text, event, arena));
}

bool annotation_parse_event(struct span text, struct event *event, struct arena *arena)
{
	struct span word = span_take_word(&text);

	*event = (struct event)EVENT_INIT;
	for (; event->type < NR_EVENT_TYPES; event->type++) {
		const char *known = event_kinds[event->type].word;

		if (span_size(word) == strlen(known) && span_starts(word, known))
			return annotation_parse_with(text, event, arena);
	}
	return false;
}
