/* SPDX-License-Identifier: GPL-2.0-only */
/* A hash map from integers to pointers, which are never NULL. All zeroes is an empty one. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include <string.h>

#include "base/types.h"

struct map_entry {
	u64 key;
	void *value;
};

struct map {
	struct map_entry *entries;
	size_t capacity;		/* a power of two, at least twice @nr */
	size_t nr;
	unsigned int shift;
};

static inline size_t map_home(const struct map *map, u64 key)
{
	return key * 0x9e3779b97f4a7c15ULL >> map->shift;
}

/* The entry that holds @key, or the free one where it belongs. The map must have entries. */
static inline struct map_entry *map_probe(const struct map *map, u64 key)
{
	size_t i = map_home(map, key);

	while (map->entries[i].key != key && map->entries[i].value)
		i = (i + 1) & (map->capacity - 1);
	return &map->entries[i];
}

static inline void *map_get(const struct map *map, u64 key)
{
	return likely(map->nr) ? map_probe(map, key)->value : NULL;
}

/* A key for text or other bytes. Different ones can have the same. */
static inline u64 hash_bytes(const void *data, size_t size)
{
	u64 hash = size, word;
	size_t i = 0;

	for (; i + sizeof(word) <= size; i += sizeof(word)) {
		memcpy(&word, (const u8 *)data + i, sizeof(word));
		hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
		hash ^= hash >> 32;
	}
	for (; i < size; i++)
		hash = (hash ^ ((const u8 *)data)[i]) * 0x100000001b3ULL;
	return hash;
}

/* Both return what @key held before, or NULL. */
void *map_put(struct map *map, u64 key, void *value);
void *map_remove(struct map *map, u64 key);

/* Empties it, and keeps its room. */
void map_clear(struct map *map);
/* Each leaves an empty map. The second passes every value to free() first. */
void map_free(struct map *map);
void map_free_values(struct map *map);

/* Declares @entry, and visits each in no useful order. The map must not change meanwhile. */
#define map_for_each(entry, map)						\
	for (struct map_entry *entry = map_next(map, NULL); entry; entry = map_next(map, entry))

struct map_entry *map_next(const struct map *map, struct map_entry *previous);

#endif
