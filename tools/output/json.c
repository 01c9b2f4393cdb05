// SPDX-License-Identifier: GPL-2.0-only
#include <assert.h>
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "output/escape.h"
#include "output/json.h"

struct json_object *json_text(const char *bytes)
{
	return bytes ? xcheck(json_object_new_string(escape(ESCAPE_UTF8, bytes))) : NULL;
}

struct json_object *json_u64(u64 value)
{
	return xcheck(json_object_new_uint64(value));
}

struct json_object *json_s64(s64 value)
{
	return xcheck(json_object_new_int64(value));
}

struct json_object *json_real(double value)
{
	char text[32];

	if (!isfinite(value))
		return NULL;
	snprintf(text, sizeof(text), "%.15g", value);
	return xcheck(json_object_new_double_s(value, text));
}

struct json_object *json_flag(bool value)
{
	return xcheck(json_object_new_boolean(value));
}

struct json_object *json_new_object(void)
{
	return xcheck(json_object_new_object());
}

struct json_object *json_new_array(void)
{
	return xcheck(json_object_new_array());
}

void json_set(struct json_object *object, const char *key, struct json_object *value)
{
	if (json_object_object_add(object, escape(ESCAPE_UTF8, key), value))
		out_of_memory();
}

void json_append(struct json_object *array, struct json_object *value)
{
	if (json_object_array_add(array, value))
		out_of_memory();
}

/*
 * json-c leaves DEL, the C1 controls and '<' as they are, and a terminal or an HTML parser would
 * act on them. They can only be inside strings, where \u00NN means the same.
 */
static void format_value(const struct output *out, struct strbuf *to, struct json_object *value,
			 int flags)
{
	const char *text;
	char code[8];

	flags |= JSON_C_TO_STRING_NOSLASHESCAPE | (out->in_script ? 0 : JSON_C_TO_STRING_SPACED);
	text = json_object_to_json_string_ext(value, flags);
	if (!text)
		out_of_memory();
	for (;; text++) {
		size_t plain = strcspn(text, out->in_script ? "\x7f\xc2<" : "\x7f\xc2");

		strbuf_add(to, text, plain);
		text += plain;
		if (!*text)
			break;
		if (*text == '\xc2' && (u8)text[1] >= 0xa0) {
			strbuf_char(to, *text);
			continue;
		}
		text += *text == '\xc2';
		strbuf_add(to, code, snprintf(code, sizeof(code), "\\u%04x", (u8)*text));
	}
	json_object_put(value);
}

void json_format(const struct output *out, struct strbuf *to, struct json_object *value)
{
	format_value(out, to, value, 0);
}

void json_format_text(const struct output *out, struct strbuf *to, const char *bytes)
{
	const char *end = bytes;

	while (*end >= ' ' && *end <= '~' && *end != '"' && *end != '\\' && *end != '<')
		end++;
	if (*end) {
		json_format(out, to, json_text(bytes));
		return;
	}
	strbuf_char(to, '"');
	strbuf_add(to, bytes, end - bytes);
	strbuf_char(to, '"');
}

static void write_value(struct output *out, struct json_object *value, int flags)
{
	struct strbuf text = {};

	format_value(out, &text, value, flags);
	strbuf_write(&text, out->file);
	strbuf_free(&text);
}

static void begin_member(struct output *out, const char *key)
{
	if (out->depth)
		fputs_unlocked(out->has_members ? ",\n" : "\n", out->file);
	for (int i = 0; i < 2 * out->depth; i++)
		putc_unlocked(' ', out->file);
	if (key) {
		write_value(out, json_text(key), 0);
		fputs(": ", out->file);
	}
}

static void end_member(struct output *out)
{
	out->has_members = true;
	if (!out->depth)
		fputc('\n', out->file);
}

static void begin_container(struct output *out, const char *key, const char *brackets)
{
	assert(out->depth < JSON_MAX_DEPTH);
	begin_member(out, key);
	fputc(brackets[0], out->file);
	out->closers[out->depth++] = brackets[1];
	out->has_members = false;
}

void json_begin_object(struct output *out, const char *key)
{
	begin_container(out, key, "{}");
}

void json_begin_array(struct output *out, const char *key)
{
	begin_container(out, key, "[]");
}

void json_write(struct output *out, const char *key, struct json_object *value)
{
	begin_member(out, key);
	write_value(out, value, out->depth || out->in_script ? 0 : JSON_C_TO_STRING_PRETTY);
	end_member(out);
}

void json_write_formatted(struct output *out, struct strbuf *element)
{
	begin_member(out, NULL);
	strbuf_write(element, out->file);
	end_member(out);
}

void json_end(struct output *out)
{
	out->depth--;
	if (out->has_members)
		fprintf(out->file, "\n%*s", 2 * out->depth, "");
	fputc(out->closers[out->depth], out->file);
	end_member(out);
}

void json_write_line(FILE *file, struct json_object *value)
{
	write_value(&(struct output){ file, OUTPUT_JSON }, value, 0);
	fputc('\n', file);
}
