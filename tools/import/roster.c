// SPDX-License-Identifier: GPL-2.0-only
#include "base/array.h"
#include "import/roster.h"

struct listings {
	ARRAY(struct listed_task) all;
	size_t nr_ended;
};

void roster_add(struct roster *roster, u32 tid, u64 time_ns, u32 pid, u32 parent_pid,
		const char *name)
{
	struct listings *listings = map_get(&roster->tids, tid);
	struct listed_task *task;

	if (!listings) {
		listings = xzalloc(sizeof(*listings));
		map_put(&roster->tids, tid, listings);
	}
	task = listings->all.nr ? array_last(&listings->all) : NULL;
	if (!task || task->pid != pid || (parent_pid && task->parent_pid != parent_pid))
		task = array_add(&listings->all);
	task->last_ns = max(task->last_ns, time_ns);
	task->pid = pid;
	task->parent_pid = parent_pid ?: task->parent_pid;
	if (*name && !task->name.known)
		traced_name_set(&task->name, name, strlen(name));
}

const struct listed_task *roster_find(const struct roster *roster, u32 tid)
{
	const struct listings *listings = map_get(&roster->tids, tid);

	if (!listings || listings->nr_ended == listings->all.nr)
		return NULL;
	return &listings->all.items[listings->nr_ended];
}

void roster_end_life(struct roster *roster, u32 tid, u64 time_ns)
{
	struct listings *listings = map_get(&roster->tids, tid);

	while (listings && listings->nr_ended < listings->all.nr &&
	       listings->all.items[listings->nr_ended].last_ns < time_ns)
		listings->nr_ended++;
}

void roster_free(struct roster *roster)
{
	map_for_each(entry, &roster->tids)
		array_free(&((struct listings *)entry->value)->all);
	map_free_values(&roster->tids);
}
