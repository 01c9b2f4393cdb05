// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>

#include "analysis/filter.h"
#include "model/history.h"

/* Each task's data. */
struct verdict {
	u8 matches;			/* what has matched stays matched */
	u8 local_matches;		/* of its ids in the recorder's pid namespace */
	bool names_process, excluded;	/* by its present name and cgroup */
	bool cgroup_unnamed;		/* its cgroup had no path yet when it was last judged */
};

bool name_matches(const char *glob, const char *name)
{
	return name && (!strcmp(glob, name) || !fnmatch(glob, name, 0) ||
			(strlen(name) == TASK_NAME_SIZE - 1 &&
			 !strncmp(glob, name, TASK_NAME_SIZE - 1)));
}

bool any_name_matches(const struct globs *globs, const char *name)
{
	array_for_each(glob, globs) {
		if (name_matches(*glob, name))
			return true;
	}
	return false;
}

bool any_cgroup_matches(const struct globs *globs, const char *path)
{
	array_for_each(glob, globs) {
		if (cgroup_matches(*glob, path))
			return true;
	}
	return false;
}

static void judge(const struct filter *filter, const struct task *task)
{
	struct verdict *verdict = task_data(&filter->observer, task);
	const struct filter_spec *spec = filter->spec;

	array_for_each(pid, &spec->pids) {
		if (task->process && task->process->pid == *pid)
			verdict->matches |= BIT(FILTER_PID);
	}
	if (any_name_matches(&spec->comms, task_name(task)))
		verdict->matches |= BIT(FILTER_COMM);
	if (any_cgroup_matches(&spec->cgroups, task_cgroup_path(task)))
		verdict->matches |= BIT(FILTER_CGROUP);
	verdict->names_process = any_name_matches(&spec->processes, task_name(task));
	verdict->excluded = any_name_matches(&spec->not_comms, task_name(task)) ||
			    any_cgroup_matches(&spec->not_cgroups, task_cgroup_path(task));
	verdict->cgroup_unnamed = task->cgroup && !task->cgroup->path;
}

static void judge_local_ids(struct filter *filter, const struct task *task)
{
	struct verdict *verdict = task_data(&filter->observer, task);

	if (filter->spec->kernel_ids || !task->local_tid)
		return;
	filter->contained |= task->local_tid != task->tid && task->tid == task->first_tid;
	array_for_each(tid, &filter->spec->tids) {
		if (task->local_tid == *tid)
			verdict->local_matches |= BIT(FILTER_TID);
	}
	array_for_each(pid, &filter->spec->pids) {
		if (task->process && task->process->local_pid == *pid)
			verdict->local_matches |= BIT(FILTER_PID);
	}
	filter->found_local |= verdict->local_matches;
}

/*
 * Reports show the kernel's ids. So where no task has the number in the recorder's namespace, the
 * kernel's will do, but only for a task of that namespace: the host's are never what was meant.
 */
static unsigned int match_local_ids(const struct filter *filter, const struct task *task,
				    unsigned int matches)
{
	const struct verdict *verdict = task_data(&filter->observer, task);

	matches &= ~(task->local_tid ? filter->found_local : BIT(FILTER_TID) | BIT(FILTER_PID));
	return matches | verdict->local_matches;
}

static void on_change(struct observer *observer, struct task *task, unsigned int changed,
		      const struct task *before)
{
	struct filter *filter = container_of(observer, struct filter, observer);
	struct verdict *verdict = task_data(observer, task);

	if (!(changed & (CHANGED_NAME | CHANGED_CGROUP | CHANGED_IDS)))
		return;
	if (any_cgroup_matches(&filter->spec->cgroups, task_cgroup_path(before)))
		verdict->matches |= BIT(FILTER_CGROUP);
	judge(filter, task);
	judge_local_ids(filter, task);
}

static bool process_matches(const struct filter *filter, const struct task *task)
{
	const struct task *leader = task->process ? task->process->leader : NULL;
	const struct verdict *verdict = task_data(&filter->observer,
						  leader && leader->named ? leader : task);

	return verdict->names_process;
}

unsigned int filter_matches(const struct filter *filter, const struct task *task)
{
	const struct verdict *verdict = task_data(&filter->observer, task);
	unsigned int matches = 0;

	if (filter->earlier) {
		task = model_task(filter->earlier->observer.model, task->utid);
		return task ? filter_matches(filter->earlier, task) : 0;
	}
	if (verdict->cgroup_unnamed && task->cgroup->path)
		judge(filter, task);
	array_for_each(tid, &filter->spec->tids) {
		if (task->tid == *tid || task->first_tid == *tid)
			matches = BIT(FILTER_TID);
	}
	/* Where the trace has no thread groups, a pid is still the tid of its leader. */
	array_for_each(pid, &filter->spec->pids) {
		if (!task->process && task->tid == *pid)
			matches |= BIT(FILTER_PID);
	}
	matches |= verdict->matches;
	if (filter->spec->processes.nr && process_matches(filter, task))
		matches |= BIT(FILTER_PROCESS);
	if (!verdict->excluded && !task->idle)
		matches |= filter->wanted & BIT(FILTER_NOT_EXCLUDED);
	return filter->contained ? match_local_ids(filter, task, matches) : matches;
}

static u64 resolve(struct model *model, const struct filter_time *time, u64 otherwise)
{
	u64 ns = time->ns;

	if (!time->given)
		return otherwise;
	if (!time->absolute)
		ns += min(model->start_ns, U64_MAX - ns);
	history_mark(model, ns);
	return ns;
}

static void on_begin(struct observer *observer)
{
	struct filter *filter = container_of(observer, struct filter, observer);

	filter->from_ns = resolve(observer->model, &filter->spec->from, 0);
	filter->to_ns = resolve(observer->model, &filter->spec->to, U64_MAX);
}

unsigned int filter_parts(const struct filter_spec *spec)
{
	return !!spec->tids.nr << FILTER_TID | !!spec->pids.nr << FILTER_PID |
	       !!spec->comms.nr << FILTER_COMM | !!spec->cgroups.nr << FILTER_CGROUP |
	       !!spec->processes.nr << FILTER_PROCESS |
	       (spec->not_comms.nr || spec->not_cgroups.nr) << FILTER_NOT_EXCLUDED;
}

void filter_attach(struct filter *filter, const struct filter_spec *spec, struct model *model,
		   const struct filter *earlier)
{
	*filter = (struct filter){
		.observer.begin = on_begin,
		.spec = spec,
		.by_place = spec->by_cpu || spec->from.given || spec->to.given,
		.to_ns = U64_MAX,
		.wanted = filter_parts(spec),
		.earlier = earlier,
	};
	filter->by_task = filter->wanted;
	if (filter->by_task && !earlier) {
		filter->observer.change = on_change;
		filter->observer.task_data_size = sizeof(struct verdict);
	}
	model_observe(model, &filter->observer);
}

bool filter_wait(const struct filter *filter, struct wait *wait)
{
	u64 start_ns = wait->start_ns, end_ns = wait->end_ns;

	if (!filter->by_place)
		return true;
	if (!filter_cpu(filter, wait->cpu) || !filter_interval(filter, &start_ns, &end_ns))
		return false;
	wait_clip(wait, start_ns, end_ns);
	return true;
}

u64 filter_start_ns(const struct filter *filter)
{
	const struct model *model = filter->observer.model;

	return min(max(filter->from_ns, model->start_ns), model->now_ns);
}

u64 filter_end_ns(const struct filter *filter)
{
	return max(min(filter->to_ns, filter->observer.model->now_ns), filter_start_ns(filter));
}
