// SPDX-License-Identifier: GPL-2.0-only
#include <zlib.h>

#include "import/stacks.h"
#include "import/text/span.h"

static struct span without_offset(const char *name, size_t size)
{
	struct span text = { name, name + size };

	text.end = span_find(text, "+0x") ?: text.end;
	return text;
}

void frames_add(struct frames *frames, const char *name, size_t size)
{
	size = strnlen(name, min(span_size(without_offset(name, size)), (size_t)STACK_MAX_NAME));
	if (!size || frames->nr == STACK_MAX_FRAMES)
		return;
	array_reserve(&frames->text, frames->text.nr + size + 1);
	*(char *)mempcpy(frames->text.items + frames->text.nr, name, size) = '\n';
	frames->text.nr += size + 1;
	frames->nr++;
}

/* __schedule() shares its address with the start of the scheduler's text. */
void frames_add_kernel(struct frames *frames, const char *name, size_t size)
{
	struct span function = without_offset(name, size);

	if (span_equals(function, "__schedule") || span_equals(function, "__sched_text_start") ||
	    span_equals(function, "schedule"))
		frames->in_scheduler = true;
	else if (frames->in_scheduler)
		frames_add(frames, name, size);
}

void frames_clear(struct frames *frames)
{
	frames->text.nr = 0;
	frames->nr = 0;
	frames->in_scheduler = false;
}

u32 stack_table_add(struct stack_table *table, const char *frames, size_t size)
{
	u64 key = size ? (u64)crc32(0, (const u8 *)frames, size) << 32 : 0;
	uintptr_t id;

	size = size ? strnlen(frames, size) : 0;
	if (!size)
		return 0;
	for (; (id = (uintptr_t)map_get(&table->ids, key)); key++) {
		const char *known = table->all.items[id - 1].frames;

		if (!strncmp(known, frames, size) && !known[size])
			return id;
	}
	table->full |= table->size + size > STACKS_MAX_SIZE;
	if (table->full)
		return 0;
	table->size += size;
	array_push(&table->all, { xcheck(strndup(frames, size)) });
	map_put(&table->ids, key, (void *)table->all.nr);
	return table->all.nr;
}

void stack_table_free(struct stack_table *table)
{
	array_for_each(stack, &table->all)
		free(stack->frames);
	array_free(&table->all);
	map_free(&table->ids);
}
