// SPDX-License-Identifier: GPL-2.0-only
#include "base/alloc.h"
#include "base/map.h"

#define FIRST_CAPACITY	8

static void grow(struct map *map)
{
	struct map old = *map;

	map->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
	map->shift = 64 - __builtin_ctzll(map->capacity);
	map->entries = xcalloc(map->capacity, sizeof(*map->entries));
	map_for_each(entry, &old)
		*map_probe(map, entry->key) = *entry;
	free(old.entries);
}

void *map_put(struct map *map, u64 key, void *value)
{
	struct map_entry *entry;
	void *old;

	if (2 * map->nr >= map->capacity)
		grow(map);
	entry = map_probe(map, key);
	old = entry->value;
	*entry = (struct map_entry){ key, value };
	map->nr += !old;
	return old;
}

void *map_remove(struct map *map, u64 key)
{
	size_t mask = map->capacity - 1, hole;
	void *old = map_get(map, key);

	if (!old)
		return NULL;

	/* Pull back each later entry that the hole would cut off from its home. */
	hole = map_probe(map, key) - map->entries;
	for (size_t i = (hole + 1) & mask; map->entries[i].value; i = (i + 1) & mask) {
		if (((i - map_home(map, map->entries[i].key)) & mask) >= ((i - hole) & mask)) {
			map->entries[hole] = map->entries[i];
			hole = i;
		}
	}
	map->entries[hole].value = NULL;
	map->nr--;
	return old;
}

struct map_entry *map_next(const struct map *map, struct map_entry *previous)
{
	for (size_t i = previous ? previous - map->entries + 1 : 0; i < map->capacity; i++) {
		if (map->entries[i].value)
			return &map->entries[i];
	}
	return NULL;
}

void map_clear(struct map *map)
{
	if (map->nr)
		memset(map->entries, 0, map->capacity * sizeof(*map->entries));
	map->nr = 0;
}

void map_free(struct map *map)
{
	free(map->entries);
	*map = (struct map){};
}

void map_free_values(struct map *map)
{
	map_for_each(entry, map)
		free(entry->value);
	map_free(map);
}
