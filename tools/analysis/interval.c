// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/interval.h"

/* Each task's data: its part of the interval so far. */
struct task_share {
	struct interval_task figures;
	struct histogram waits;
	struct map culprits;		/* by a hash of the name */
	const struct cgroup *throttled_by;
};

struct cpu_share {
	struct interval_cpu figures;
	u64 queue_since_ns;
	u32 queue_length;
};

static struct intervals *intervals_of(struct observer *observer)
{
	return container_of(observer, struct intervals, observer);
}

static struct task_share *share_of(const struct intervals *intervals, const struct task *task)
{
	return task_data(&intervals->observer, task);
}

static void on_begin(struct observer *observer)
{
	intervals_of(observer)->current.start_ns = observer->model->start_ns;
}

static void on_slice(struct observer *observer, const struct slice *slice)
{
	struct intervals *intervals = intervals_of(observer);
	struct interval_cpu *cpu = &intervals->cpus[slice->cpu].figures;
	u64 start_ns = max(slice->start_ns, intervals->current.start_ns);
	u64 ns = max(slice->end_ns, start_ns) - start_ns;

	if (!slice->task) {
		cpu->unknown_ns += ns;
	} else if (slice->task->idle) {
		cpu->idle_ns += ns;
	} else if (filter_cpu(intervals->filter, slice->cpu)) {
		cpu->busy_ns += ns;
		share_of(intervals, slice->task)->figures.run_ns += ns;
	}
}

static void on_switch_out(struct observer *observer, struct task *task, const struct cpu *cpu,
			  enum task_state state)
{
	struct intervals *intervals = intervals_of(observer);

	intervals->cpus[cpu->id].figures.switches++;
	share_of(intervals, task)->figures.switches += filter_cpu(intervals->filter, cpu->id);
}

static void on_queue(struct observer *observer, const struct cpu *cpu)
{
	struct cpu_share *share = &intervals_of(observer)->cpus[cpu->id];
	u64 now_ns = observer->model->now_ns;

	share->figures.queued_ns += share->queue_length * (now_ns - share->queue_since_ns);
	share->queue_since_ns = now_ns;
	share->queue_length = cpu->nr_waiting;
}

static void blame(void *context, const struct slice *part)
{
	const struct task *task = part->task;
	struct task_share *share = context;
	struct interval_culprit *culprit;
	u64 words[2], key;

	memcpy(words, task->name, sizeof(words));
	for (key = words[0] * 31 + words[1]; (culprit = map_get(&share->culprits, key)); key++) {
		if (!memcmp(culprit->name, task->name, TASK_NAME_SIZE))
			break;
	}
	if (!culprit) {
		culprit = xzalloc(sizeof(*culprit));
		memcpy(culprit->name, task->name, TASK_NAME_SIZE);
		culprit->tid = task->tid;
		map_put(&share->culprits, key, culprit);
	}
	if (culprit->tid != task->tid)
		culprit->tid = 0;
	culprit->ns += part->end_ns - part->start_ns;
}

static void count_wait(struct interval *interval, struct task_share *share, u64 ns)
{
	int decade = 0;

	for (u64 limit = FIRST_DECADE_NS; decade < INTERVAL_DECADES - 1 && ns >= limit; limit *= 10)
		decade++;
	interval->decades[decade]++;
	histogram_add(&interval->waits, ns);
	histogram_add(&share->waits, ns);
}

static void on_wait(struct observer *observer, const struct wait *wait)
{
	struct intervals *intervals = intervals_of(observer);
	struct task_share *share = share_of(intervals, wait->task);
	u64 whole_ns = wait->end_ns - wait->start_ns;
	struct wait part = *wait;
	struct causes causes;

	if (!wait->known || !filter_task(intervals->filter, wait->task) ||
	    !filter_cpu(intervals->filter, wait->cpu))
		return;
	if (wait->open)
		share->figures.open_ns = whole_ns;
	else
		count_wait(&intervals->current, share, whole_ns);
	share->figures.wait_max_ns = max(share->figures.wait_max_ns, whole_ns);

	wait_clip(&part, intervals->current.start_ns, U64_MAX);
	share->figures.wait_ns += part.end_ns - part.start_ns;
	causes = wait_causes(observer->model, &part);
	causes_add(&share->figures.causes, &causes);
	if (causes.ns[CAUSE_CONTENDED])
		wait_blame(observer->model, &part, blame, share);
	for (size_t i = 0; part.throttled_ns && i < part.nr_legs; i++)
		share->throttled_by = wait_leg(&part, i).throttled_by ?: share->throttled_by;
}

static void on_release(struct observer *observer, struct task *task)
{
	struct task_share *share = task_data(observer, task);

	histogram_free(&share->waits);
	map_free_values(&share->culprits);
	*share = (struct task_share){};
}

static void rank_culprit(struct interval_culprit *ranked, struct interval_culprit culprit)
{
	for (int i = 0; i < INTERVAL_CULPRITS; i++) {
		struct interval_culprit displaced = ranked[i];

		if (culprit.ns > displaced.ns) {
			ranked[i] = culprit;
			culprit = displaced;
		}
	}
}

static char *copy_path(const struct cgroup *cgroup)
{
	return cgroup && cgroup->path ? xstrdup(cgroup->path) : NULL;
}

static void list_task(struct interval *interval, const struct task *task,
		      const struct task_share *share)
{
	struct interval_task *row = array_add(&interval->tasks);

	*row = share->figures;
	row->tid = task->tid;
	row->pid = task_pid(task);
	memcpy(row->name, task->name, TASK_NAME_SIZE);
	row->cgroup = copy_path(task->cgroup);
	row->throttled_by = copy_path(share->throttled_by);
	row->prio = task->prio;
	row->policy = task->policy;
	row->waits = share->waits.count;
	row->wait_p99_ns = histogram_percentile(&share->waits, 99);
	map_for_each(entry, &share->culprits)
		rank_culprit(row->culprits, *(struct interval_culprit *)entry->value);
	interval->wait_max_ns = max(interval->wait_max_ns, row->wait_max_ns);
}

static void cut_cpu(struct intervals *intervals, const struct cpu *cpu)
{
	struct slice slice = model_open_slice(intervals->observer.model, cpu);
	struct interval_cpu *figures = &intervals->cpus[cpu->id].figures;

	on_slice(&intervals->observer, &slice);
	on_queue(&intervals->observer, cpu);
	figures->cpu = cpu->id;
	if (filter_cpu(intervals->filter, cpu->id)) {
		array_push(&intervals->current.cpus, *figures);
		intervals->current.switches += figures->switches;
	}
	*figures = (struct interval_cpu){};
}

static void cut_task(struct intervals *intervals, struct task *task)
{
	const struct task_share *share = share_of(intervals, task);

	if (task->status == TASK_WAITING) {
		struct wait wait = model_open_wait(intervals->observer.model, task);

		on_wait(&intervals->observer, &wait);
	}
	if (filter_lists(intervals->filter, task) &&
	    (share->figures.run_ns || share->figures.wait_ns || share->waits.count))
		list_task(&intervals->current, task, share);
	on_release(&intervals->observer, task);
}

void intervals_cut(struct intervals *intervals, struct interval *ended)
{
	struct model *model = intervals->observer.model;

	model_for_each_cpu(cpu, model)
		cut_cpu(intervals, cpu);
	model_for_each_task(task, model)
		cut_task(intervals, task);
	*ended = intervals->current;
	ended->end_ns = model->now_ns;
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
	array_for_each(task, &interval->tasks) {
		free(task->cgroup);
		free(task->throttled_by);
	}
	array_free(&interval->tasks);
	array_free(&interval->cpus);
	histogram_free(&interval->waits);
}

void intervals_attach(struct intervals *intervals, const struct filter *filter)
{
	*intervals = (struct intervals){
		.observer = {
			.begin = on_begin,
			.slice = on_slice,
			.switch_out = on_switch_out,
			.queue = on_queue,
			.wait = on_wait,
			.release = on_release,
			.task_data_size = sizeof(struct task_share),
			.needs_history = true,
		},
		.filter = filter,
		.cpus = xcalloc(MAX_CPUS, sizeof(*intervals->cpus)),
	};
	model_observe(filter->observer.model, &intervals->observer);
}

void intervals_free(struct intervals *intervals)
{
	interval_free(&intervals->current);
	free(intervals->cpus);
	intervals->cpus = NULL;
}
