// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/census.h"

struct visit {
	struct census *census;
	void (*task)(const struct schedmon_identity *task, const char *cgroup, void *context);
	void *context;
};

/* A message of either dump starts with the record that is wanted here. It may be unaligned. */
static void take_cgroup(const void *records, size_t size, void *context)
{
	struct census *census = context;
	struct schedmon_cgroup cgroup;
	const char *path = (const char *)records + sizeof(cgroup);

	if (size <= sizeof(cgroup))
		return;
	memcpy(&cgroup, records, sizeof(cgroup));
	free(map_put(&census->paths, cgroup.id, xcheck(strndup(path, size - sizeof(cgroup)))));
}

static void take_task(const void *records, size_t size, void *context)
{
	const struct visit *visit = context;
	struct schedmon_identity task;

	if (size < sizeof(task))
		return;
	memcpy(&task, records, sizeof(task));
	visit->task(&task, map_get(&visit->census->paths, task.cgroup_id), visit->context);
}

static int read_cgroups(struct census *census)
{
	map_free_values(&census->paths);
	return client_dump(census->client, SCHEDMON_CMD_GET_CGROUPS, take_cgroup, census);
}

int census_cgroup_path(struct census *census, u64 id, const char **path)
{
	if (!map_get(&census->paths, id)) {
		if (read_cgroups(census))
			return -1;
		/* An empty path remembers that it is gone, which saves asking again. */
		if (!map_get(&census->paths, id))
			map_put(&census->paths, id, xstrdup(""));
	}
	*path = map_get(&census->paths, id);
	if (!**path)
		*path = NULL;
	return 0;
}

int census_visit(struct census *census,
		 void (*visit)(const struct schedmon_identity *task, const char *cgroup,
			       void *context), void *context)
{
	return read_cgroups(census) ?:
	       client_dump(census->client, SCHEDMON_CMD_GET_TASKS, take_task,
			   &(struct visit){ census, visit, context });
}

void census_free(struct census *census)
{
	map_free_values(&census->paths);
}
