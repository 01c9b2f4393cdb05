/* SPDX-License-Identifier: GPL-2.0-only */
/* The members of a structure, listed once by name for all the code that writes or reads them. */
#ifndef TRACE_FIELD_H
#define TRACE_FIELD_H

#include <string.h>

#include "trace/event.h"

enum field_kind {
	FIELD_UNSIGNED,
	FIELD_SIGNED,
	FIELD_BOOL,
	FIELD_NAME,		/* an array of char that ends in a NUL */
	FIELD_STRING,		/* a const char *, which may be NULL */
};

struct field {
	const char *key;
	u16 offset, size;
	u8 kind;
	u64 highest;		/* of an unsigned one; 0 for any */
	bool is_cpu;		/* below MAX_CPUS, or CPU_UNKNOWN */
};

#define FIELD_AS(key, type, member, ...) {						\
	key, offsetof(struct type, member), sizeof(((struct type *)0)->member),		\
	_Generic(((struct type *)0)->member, s8 : FIELD_SIGNED, s16 : FIELD_SIGNED,	\
		 s32 : FIELD_SIGNED, s64 : FIELD_SIGNED, bool : FIELD_BOOL,		\
		 char * : FIELD_NAME, const char * : FIELD_STRING, default : FIELD_UNSIGNED),	\
	__VA_ARGS__ }
#define FIELD(type, member, ...)	FIELD_AS(#member, type, member, __VA_ARGS__)

/* Declares @field. A list ends with an empty one, and NULL is an empty list. */
#define for_each_field(field, list) \
	for (const struct field *field = (list); field && field->key; field++)

/* The usual sizes need no call. */
static inline void field_copy(const struct field *field, void *to, const void *from)
{
	if (field->size == sizeof(u64))
		memcpy(to, from, sizeof(u64));
	else if (field->size == 1)
		memcpy(to, from, 1);
	else
		memcpy(to, from, field->size);
}

/* These three are for numbers. A signed one is extended. The machine is little-endian. */
static inline u64 field_load(const struct field *field, const void *object)
{
	int spare_bits = 64 - 8 * field->size;
	u64 value = 0;

	if (field->size == 1)
		value = *(const u8 *)(object + field->offset);
	else
		field_copy(field, &value, object + field->offset);
	if (field->kind == FIELD_SIGNED)
		return (s64)(value << spare_bits) >> spare_bits;
	return value;
}

static inline bool is_cpu_number(u64 value)
{
	return value < MAX_CPUS || value == CPU_UNKNOWN;
}

static inline bool field_is_limited(const struct field *field)
{
	return field->highest || field->is_cpu || field->kind == FIELD_BOOL;
}

static inline bool field_allows(const struct field *field, u64 value)
{
	if (field->is_cpu)
		return is_cpu_number(value);
	return value <= (field->kind == FIELD_BOOL ? 1 : field->highest ?: U64_MAX);
}

/* Returns false if the field cannot have @value. */
static inline bool field_store(const struct field *field, void *object, u64 value)
{
	if (!field_allows(field, value))
		return false;
	memcpy(object + field->offset, &value, field->size);
	return field_load(field, object) == value;
}

#define field_string(field, object)	(*(const char **)((void *)(object) + (field)->offset))

#endif
