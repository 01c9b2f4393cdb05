// SPDX-License-Identifier: GPL-2.0-only
/* Keeps one copy of each name, stack and site, so that equal ones are the same pointer. */
#include "model/internal.h"

struct interned {
	size_t size;
	u64 data[];
};

void *intern(struct model *model, const void *data, size_t size)
{
	u64 key = hash_bytes(data, size);
	struct interned *known;

	for (; (known = map_get(&model->interned, key)); key++) {
		if (known->size == size && !memcmp(known->data, data, size))
			return known->data;
	}
	known = xzalloc(sizeof(*known) + size + 1);
	known->size = size;
	memcpy(known->data, data, size);
	map_put(&model->interned, key, known);
	return known->data;
}
