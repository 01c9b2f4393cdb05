/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * JSON. Values are built with json-c, where NULL is null. The outer containers of a document can be
 * streamed, so that a long array never has to be in memory.
 */
#ifndef OUTPUT_JSON_H
#define OUTPUT_JSON_H

#include <json.h>

#include "base/strbuf.h"
#include "output/output.h"

/* Any bytes, with invalid UTF-8 as \xNN; null for NULL. */
struct json_object *json_text(const char *bytes);
struct json_object *json_u64(u64 value);
struct json_object *json_s64(s64 value);
struct json_object *json_real(double value);
struct json_object *json_flag(bool value);
struct json_object *json_new_object(void);
struct json_object *json_new_array(void);

static inline struct json_object *json_u64_if(bool known, u64 value)
{
	return known ? json_u64(value) : NULL;
}

/* Each of the rest takes over @value. */
void json_set(struct json_object *object, const char *key, struct json_object *value);
void json_append(struct json_object *array, struct json_object *value);

/*
 * @key is NULL inside an array, and for the document itself. A value inside a streamed container
 * takes one line; a whole document given to json_write() is indented.
 */
void json_begin_object(struct output *out, const char *key);
void json_begin_array(struct output *out, const char *key);
void json_write(struct output *out, const char *key, struct json_object *value);
void json_end(struct output *out);

/*
 * For rows by the million, which are put together as text: the first two add a value to @to, and
 * the last writes what has been put together as the next element of an array, and empties it.
 */
void json_format(const struct output *out, struct strbuf *to, struct json_object *value);
void json_format_text(const struct output *out, struct strbuf *to, const char *bytes);
void json_write_formatted(struct output *out, struct strbuf *element);

/* A whole document on one line, for a stream of them. */
void json_write_line(FILE *file, struct json_object *value);

#endif
