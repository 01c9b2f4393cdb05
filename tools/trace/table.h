/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The table of events. A type's row is all that is needed to decode its record, to write it to a
 * trace file or as a comment in ftrace text and read it back, and to filter it by CPU.
 */
#ifndef TRACE_TABLE_H
#define TRACE_TABLE_H

#include "trace/arena.h"
#include "trace/field.h"

#define KIND_ANYWHERE	BIT(0)	/* its record may be of no CPU, as those of a dump are */
#define KIND_OF_CPU	BIT(1)	/* it is about @cpu alone, so a filter may drop it with that */
#define KIND_OF_TARGET	BIT(2)	/* the same of @target_cpu, which is in its record's @info */
#define KIND_MAY_BE_BARE BIT(3)	/* to have no detail is not the same as to have zeroes */

/* The array with which a detail ends: text up to a NUL, or with a @count, that many u64s. */
struct event_array {
	const char *key;
	u16 offset;
	struct field count;
};

struct event_kind {
	const char *word;
	u8 flags;
	/*
	 * The type and least size of the record that ends with the detail, byte for byte; or 0.
	 * Records that need more than a copy have a function in native/decode.c.
	 */
	u8 record;
	u16 record_size;
	u16 size;			/* of the detail, without its array; 0 if there is none */
	const struct field *fields;	/* files hold them in this order, so add at the end */
	struct event_array array;
};

extern const struct event_kind event_kinds[NR_EVENT_TYPES];

/* Of struct event; of struct trace_info, as it is opened and as it ends; of struct probe_cost. */
extern const struct field event_fields[], start_fields[], end_fields[], probe_fields[];

/* In bytes, without the NUL of a text. */
size_t event_array_size(const struct event *event);

/* Gives @event a detail of zeroes, which ends in a copy of @array, and returns it. */
void *event_add_detail(struct event *event, const void *array, size_t size, struct arena *arena);

/* Points @event at a copy of its detail. */
void event_copy_detail(struct event *event, struct arena *arena);

/* Whether each member of an event that came from outside, and of its detail, is in range. */
bool event_is_sound(const struct event *event);

#endif
