// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "analysis/interval.h"

/* Each task's data: what the totals do not have of its part of the interval. */
struct task_share {
	const struct cgroup *throttled_by;
};

struct cpu_share {
	u64 queued_ns, since_ns;
	u32 length;
};

static struct intervals *intervals_of(struct observer *observer)
{
	return container_of(observer, struct intervals, observer);
}

static void on_begin(struct observer *observer)
{
	intervals_of(observer)->current.start_ns = observer->model->start_ns;
}

static void on_queue(struct observer *observer, const struct cpu *cpu)
{
	struct cpu_share *queue = &intervals_of(observer)->cpus[cpu->id];
	u64 now_ns = observer->model->now_ns;

	*queue = (struct cpu_share){ queue->queued_ns + queue->length * (now_ns - queue->since_ns),
				     now_ns, cpu->nr_waiting };
}

static void on_segment(struct observer *observer, const struct segment *segment)
{
	struct task_share *share = task_data(observer, segment->task);

	share->throttled_by = segment->cgroup ?: share->throttled_by;
}

static bool is_counted(const struct intervals *intervals, const struct wait *wait)
{
	return wait->known && filter_task(intervals->filter, wait->task) &&
	       filter_cpu(intervals->filter, wait->cpu);
}

static void on_wait(struct observer *observer, const struct wait *wait)
{
	struct intervals *intervals = intervals_of(observer);
	u64 ns = wait->end_ns - wait->start_ns;
	int decade = 0;

	if (!is_counted(intervals, wait))
		return;
	for (u64 limit = FIRST_DECADE_NS; decade < INTERVAL_DECADES - 1 && ns >= limit; limit *= 10)
		decade++;
	intervals->current.decades[decade]++;
	histogram_add(&intervals->current.waits, ns);
}

static const struct interval_cgroup *keep_cgroup(struct interval *interval,
						 const struct cgroup *cgroup)
{
	struct interval_cgroup *kept;

	if (!cgroup || !cgroup->path)
		return NULL;
	kept = map_get(&interval->cgroups, cgroup->id);
	if (!kept) {
		kept = xmalloc(sizeof(*kept));
		kept->path = xstrdup(cgroup->path);
		kept->text = xstrdup(cgroup_text(cgroup));
		map_put(&interval->cgroups, cgroup->id, kept);
	}
	return kept;
}

static void list_culprits(struct interval *interval, struct interval_task *row,
			  struct shares *blame)
{
	shares_rank(blame);
	for (size_t i = 0; i < min(blame->pools.nr, (size_t)INTERVAL_CULPRITS); i++) {
		const struct pool *pool = &blame->pools.items[i];
		const struct task *task = pool->task;
		bool one = pool->nr_tasks == 1 && !task->interrupt;

		row->culprits[i] = (struct interval_culprit){
			"", one ? task->tid : 0, keep_cgroup(interval, task->cgroup), pool->ns,
		};
		strcpy(row->culprits[i].name,
		       task->interrupt ? task_text(task) : task->named ? pool->name : "");
	}
}

static void add_member(struct intervals *intervals, struct interval_task *row, struct task *task)
{
	const struct task_share *share = task_data(&intervals->observer, task);

	row->pid = row->pid == task_pid(task) ? row->pid : 0;
	if (row->prio != task->prio || row->policy != task->policy) {
		row->prio = PRIO_UNKNOWN;
		row->policy = POLICY_UNKNOWN;
	}
	row->throttled_by = row->throttled_by ?:
			    keep_cgroup(&intervals->current, share->throttled_by);
	if (task->status == TASK_WAITING) {
		struct wait wait = model_open_wait(intervals->observer.model, task);

		if (is_counted(intervals, &wait))
			row->open_ns = max(row->open_ns, wait.end_ns - wait.start_ns);
	}
}

static void list_group(struct intervals *intervals, const struct group *group)
{
	const struct task_totals *totals = group->totals;
	struct interval *interval = &intervals->current;
	const struct task *first = group->task;
	struct interval_task *row;

	if (!(totals->run_ns || task_waited_ns(totals) || totals->waits.count ||
	      totals->time.ns[REASON_DISK]))
		return;
	array_push(&interval->tasks, {
		group->nr_tasks == 1 ? first->tid : 0, task_pid(first), group->nr_tasks, "",
		keep_cgroup(interval, group->cgroup), NULL, first->prio, first->policy,
		totals->run_ns, task_waited_ns(totals), task_switches(totals), totals->waits.count,
		histogram_percentile(&totals->waits, 99), .causes = task_causes(totals),
		.time = totals->time,
	});
	row = array_last(&interval->tasks);
	if (group->name && intervals->by != BY_CGROUP)
		snprintf(row->name, sizeof(row->name), "%s", group->name);
	for (u32 i = 0; i < group->nr_tasks; i++)
		add_member(intervals, row, group->tasks[i]);
	row->wait_max_ns = max(totals->waits.max, row->open_ns);
	interval->wait_max_ns = max(interval->wait_max_ns, row->wait_max_ns);
	if (totals->blame)
		list_culprits(interval, row, totals->blame);
}

static void list_cpu(struct intervals *intervals, const struct cpu *cpu)
{
	const struct cpu_totals *totals = &intervals->totals.cpus[cpu->id];

	on_queue(&intervals->observer, cpu);
	if (filter_cpu(intervals->filter, cpu->id)) {
		array_push(&intervals->current.cpus,
			   { cpu->id, totals->busy_ns, totals->idle_ns, totals->unknown_ns,
			     intervals->cpus[cpu->id].queued_ns, totals->switches });
		intervals->current.switches += totals->switches;
	}
	intervals->cpus[cpu->id].queued_ns = 0;
}

void intervals_cut(struct intervals *intervals, struct interval *ended)
{
	struct model *model = intervals->observer.model;
	struct groups groups;

	totals_add_open(&intervals->totals);
	model_for_each_cpu(cpu, model)
		list_cpu(intervals, cpu);
	groups_build(&groups, &intervals->totals, intervals->by);
	array_for_each(group, &groups.list)
		list_group(intervals, group);
	groups_free(&groups);
	model_for_each_task(task, model)
		*(struct task_share *)task_data(&intervals->observer, task) = (struct task_share){};
	totals_restart(&intervals->totals);
	*ended = intervals->current;
	ended->end_ns = model->now_ns;
	ended->has = model->info->has;
	ended->by = intervals->by;
	ended->lost = model->lost - intervals->lost_before;
	ended->gaps = model->gaps - intervals->gaps_before;

	intervals->current = (struct interval){ .start_ns = model->now_ns };
	intervals->lost_before = model->lost;
	intervals->gaps_before = model->gaps;
	history_forget(model);
	model_forget_dead(model, model->now_ns);
}

void interval_free(struct interval *interval)
{
	map_for_each(entry, &interval->cgroups) {
		struct interval_cgroup *cgroup = entry->value;

		free(cgroup->path);
		free(cgroup->text);
	}
	map_free_values(&interval->cgroups);
	array_free(&interval->tasks);
	array_free(&interval->cpus);
	histogram_free(&interval->waits);
}

void intervals_attach(struct intervals *intervals, const struct filter *filter)
{
	*intervals = (struct intervals){
		.observer = {
			.begin = on_begin,
			.segment = on_segment,
			.queue = on_queue,
			.wait = on_wait,
			.task_data_size = sizeof(struct task_share),
		},
		.filter = filter,
		.cpus = xcalloc(MAX_CPUS, sizeof(*intervals->cpus)),
	};
	model_observe(filter->observer.model, &intervals->observer);
	totals_attach(&intervals->totals, filter);
	intervals->totals.with_blame = true;
}

void intervals_free(struct intervals *intervals)
{
	interval_free(&intervals->current);
	totals_free(&intervals->totals);
	free(intervals->cpus);
	intervals->cpus = NULL;
}
