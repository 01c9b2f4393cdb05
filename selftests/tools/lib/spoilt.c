// SPDX-License-Identifier: GPL-2.0-only
#include "lib/random.h"
#include "lib/spoilt.h"
#include "trace/table.h"

#define NR_EVENTS	600
#define SPOILT		BIT(7)

/* An event of any type in place of a sound one, with small numbers and short texts. */
static void spoil(struct event *event, u64 *random, struct arena *arena)
{
	static const char *const texts[] = { "a", "futex b", "read\npipe_read" };
	const char *text = texts[random_below(random, ARRAY_SIZE(texts))];

	event->type = random_below(random, NR_EVENT_TYPES);
	event->state %= CONTEXT_UNKNOWN;
	event->flags |= SPOILT;
	if (!event_kinds[event->type].size)
		return;
	event_add_detail(event, text, strlen(text), arena);
	for_each_field(field, event_kinds[event->type].fields) {
		if (field->kind != FIELD_NAME)
			field_store(field, event->detail, random_below(random, 3));
	}
}

struct script *make_trace(u64 seed, struct arena *arena)
{
	bool spoilt = seed % 4 >= 2;
	struct simulation simulation = { seed, 1 + seed % 3, 6, true, true, true, seed % 2 };
	struct script *s = simulate(&simulation, NR_EVENTS);

	array_for_each(event, &s->events) {
		if (spoilt && !event->detail && !random_below(&seed, 5))
			spoil(event, &seed, arena);
	}
	return s;
}

/* The script owns the details of its own events, but not those of the spoilt ones. */
void free_trace(struct script *s, struct arena *arena)
{
	array_for_each(event, &s->events) {
		if (event->flags & SPOILT)
			event->detail = NULL;
	}
	script_free(s);
	arena_free(arena);
}
