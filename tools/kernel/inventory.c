// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/inventory.h"

struct visit {
	struct inventory *inventory;
	void (*task)(const struct schedmon_identity *task, const char *cgroup, void *context);
	void *context;
};

/* A message of either dump starts with the record that is wanted here. It may be unaligned. */
static void take_cgroup(const void *records, size_t size, void *context)
{
	struct inventory *inventory = context;
	struct schedmon_cgroup cgroup;
	const char *path = (const char *)records + sizeof(cgroup);

	if (size <= sizeof(cgroup))
		return;
	memcpy(&cgroup, records, sizeof(cgroup));
	free(map_put(&inventory->paths, cgroup.id, xcheck(strndup(path, size - sizeof(cgroup)))));
}

static void take_task(const void *records, size_t size, void *context)
{
	const struct visit *visit = context;
	struct schedmon_identity task;

	if (size < sizeof(task))
		return;
	memcpy(&task, records, sizeof(task));
	visit->task(&task, map_get(&visit->inventory->paths, task.cgroup_id), visit->context);
}

int inventory_read_cgroups(struct inventory *inventory)
{
	map_free_values(&inventory->paths);
	return client_dump(inventory->client, SCHEDMON_CMD_GET_CGROUPS, take_cgroup, inventory);
}

int inventory_cgroup_path(struct inventory *inventory, u64 id, const char **path)
{
	if (!map_get(&inventory->paths, id)) {
		if (inventory_read_cgroups(inventory))
			return -1;
		/* An empty path remembers that it is gone, which saves asking again. */
		if (!map_get(&inventory->paths, id))
			map_put(&inventory->paths, id, xstrdup(""));
	}
	*path = map_get(&inventory->paths, id);
	if (!**path)
		*path = NULL;
	return 0;
}

int inventory_visit(struct inventory *inventory,
		    void (*visit)(const struct schedmon_identity *task, const char *cgroup,
				  void *context), void *context)
{
	return inventory_read_cgroups(inventory) ?:
	       client_dump(inventory->client, SCHEDMON_CMD_GET_TASKS, take_task,
			   &(struct visit){ inventory, visit, context });
}

void inventory_free(struct inventory *inventory)
{
	map_free_values(&inventory->paths);
}
