// SPDX-License-Identifier: GPL-2.0-only
#include "replay/group_log.h"

#define REFILL_JITTER_NS	(200 * NSEC_PER_USEC)

bool same_limits(const struct group_limits *a, const struct group_limits *b)
{
	return a->quota_us == b->quota_us && a->burst_us == b->burst_us &&
	       a->period_us == b->period_us && a->weight == b->weight && a->shares == b->shares &&
	       a->nice == b->nice && a->idle == b->idle;
}

static struct group_history *history_of(struct map *map, u64 id)
{
	struct group_history *history = map_get(map, id);

	if (!history) {
		history = xzalloc(sizeof(*history));
		map_put(map, id, history);
	}
	return history;
}

static void add_limits(struct group_history *history, u64 time_ns,
		       const struct group_limits *limits)
{
	if (!history->list.nr || !same_limits(&array_last(&history->list)->limits, limits))
		array_push(&history->list, { time_ns, *limits });
}

static void note_unthrottle(struct group_history *history, u64 now_ns, u64 period_ns)
{
	u64 since_ns = now_ns - history->unthrottled_ns + REFILL_JITTER_NS;

	if (since_ns >= period_ns && since_ns % period_ns < 2 * REFILL_JITTER_NS) {
		history->nr_refills++;
		history->refill_ns = now_ns;
	}
	history->unthrottled_ns = now_ns;
}

void group_log_cgroup(struct group_log *log, const struct model *model, const struct event *event)
{
	const struct cgroup *cgroup = map_get(&model->cgroups, event->cgroup->id);
	struct group_history *history = history_of(&log->cgroups, cgroup->id);
	bool described = history->described || event->type == EVENT_CGROUP;
	struct group_limits limits = {
		cgroup->quota_us, cgroup->burst_us, cgroup->period_us, cgroup->weight,
		cgroup->shares, .idle = described && cgroup_weight(cgroup) == IDLE_WEIGHT,
	};

	if (event->type == EVENT_UNTHROTTLE && cgroup->period_us)
		note_unthrottle(history, model->now_ns, cgroup->period_us * NSEC_PER_USEC);
	/* What is learned late was so from the start. */
	for (size_t i = 0; described && !history->described && i < history->list.nr; i++) {
		struct group_limits *earlier = &history->list.items[i].limits, whole = limits;

		whole.quota_us = earlier->quota_us;
		whole.period_us = earlier->period_us;
		*earlier = whole;
	}
	history->described = described;
	if (history->list.nr == 1 && !history->list.items[0].limits.period_us)
		history->list.nr = 0;
	add_limits(history, model->now_ns, &limits);
}

void group_log_autogroup(struct group_log *log, const struct model *model, const struct task *task)
{
	add_limits(history_of(&log->autogroups, task->autogroup), model->now_ns,
		   &(struct group_limits){ .nice = task->autogroup_nice });
}

static void free_histories(struct map *map)
{
	map_for_each(entry, map)
		array_free(&((struct group_history *)entry->value)->list);
	map_free_values(map);
}

void group_log_free(struct group_log *log)
{
	free_histories(&log->cgroups);
	free_histories(&log->autogroups);
}
