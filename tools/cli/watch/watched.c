// SPDX-License-Identifier: GPL-2.0-only
/* What watch remembers of each cgroup. */
#include "cli/watch/watch.h"

struct watched *watched_get(struct map *cgroups, u64 id, const char *path,
			    const struct inventory *inventory)
{
	struct watched *cgroup = map_get(cgroups, id);
	char text[CGROUP_SHORT_SIZE];

	if (cgroup)
		return cgroup;
	cgroup = xzalloc(sizeof(*cgroup));
	if (path) {
		cgroup->caught.cgroup = xstrdup(path);
		cgroup->caught.cgroup_text = xstrdup(
			path_short_form(text, path, &inventory->paths));
		cgroup->skipped = cgroup->caught;
	}
	map_put(cgroups, id, cgroup);
	return cgroup;
}

static void free_one(struct watched *cgroup)
{
	free(cgroup->caught.cgroup);
	free(cgroup->caught.cgroup_text);
	free(cgroup);
}

void watched_prune(struct map *cgroups, const struct inventory *inventory)
{
	ARRAY(u64) gone = {};

	map_for_each(entry, cgroups) {
		const struct watched *cgroup = entry->value;

		if (!map_get(&inventory->paths, entry->key) && !cgroup->cooling_until_ns &&
		    !cgroup->caught.longest.wait_ns)
			array_push(&gone, entry->key);
	}
	array_for_each(id, &gone)
		free_one(map_remove(cgroups, *id));
	array_free(&gone);
}

void watched_free(struct map *cgroups)
{
	map_for_each(entry, cgroups)
		free_one(entry->value);
	map_free(cgroups);
}

void stalls_add(struct stalls *stalls, const struct schedmon_stall *stall, enum reason reason)
{
	stalls->nr_ended += !stall_is_open(stall);
	if (stall->wait_ns > stalls->longest.wait_ns) {
		stalls->longest = *stall;
		stalls->reason = reason;
	}
}

void stalls_clear(struct stalls *stalls)
{
	stalls->nr_ended = 0;
	stalls->longest = (struct schedmon_stall){};
}
