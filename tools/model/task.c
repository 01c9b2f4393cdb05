// SPDX-License-Identifier: GPL-2.0-only
/* The lives of tasks and processes, and their attributes. */
#include "model/internal.h"

#define MAX_ANCESTORS	256

struct task *add_task(struct model *model, u32 tid)
{
	size_t size = DIV_ROUND_UP(model->task_size, CACHE_LINE) * CACHE_LINE;
	struct task *task = xcheck(aligned_alloc(CACHE_LINE, size));

	memset(task, 0, size);
	task->utid = ++model->last_utid;
	task->tid = tid;
	task->first_tid = tid;
	task->bound_tid = tid;
	task->state = STATE_UNKNOWN;
	task->cpu = CPU_UNKNOWN;
	task->prio = PRIO_UNKNOWN;
	task->policy = POLICY_UNKNOWN;
	task->asked.normal_prio = PRIO_UNKNOWN;
	task->asked.donor_tid = TID_UNKNOWN;
	task->first_ns = model->now_ns;
	task->since_ns = model->now_ns;
	task->reported_ns = model->start_ns;
	task->sleep.cpu = CPU_UNKNOWN;
	array_push(&model->tasks, task);
	return task;
}

struct task *start_life(struct model *model, u32 tid)
{
	struct task *before = model_task_by_tid(model, tid), *task;

	if (before)
		end_life(model, before);
	task = add_task(model, tid);
	if (before)
		task->reported_ns = model->now_ns;
	map_put(&model->live_tasks, tid, task);
	return task;
}

void end_life(struct model *model, struct task *task)
{
	task_lose_track(model, task);
	report_until(model, task, model->now_ns);
	task->status = TASK_DEAD;
	if (task->nr_witnessed)
		end_witnessed_throttles(model, task);
	task->exiting = true;
	array_free(&task->legs);
	map_remove(&model->live_tasks, task->bound_tid);
	notify(model, death, task);
}

static void set_process(struct model *model, struct task *task, u32 pid)
{
	struct process *process = map_get(&model->live_processes, pid);
	bool leads = pid == task->tid;

	/* A second leader, or one just forked, means that the pid is in a new life. */
	if (!process || (leads && (process->leader || task->forked))) {
		process = xzalloc(sizeof(*process));
		process->upid = ++model->last_upid;
		process->pid = pid;
		array_push(&model->processes, process);
		map_put(&model->live_processes, pid, process);
	}
	if (leads)
		process->leader = task;
	if (task->process)
		task->process->nr_tasks--;
	task->process = process;
	process->nr_tasks++;
}

void report_changes(struct model *model, struct task *task, const struct task *before)
{
	unsigned int changed = 0;

	if (task->named != before->named || strcmp(task->name, before->name))
		changed |= CHANGED_NAME;
	if (task->prio != before->prio || task->policy != before->policy ||
	    task->asked.nice != before->asked.nice ||
	    task->asked.rt_priority != before->asked.rt_priority ||
	    task->asked.normal_prio != before->asked.normal_prio ||
	    task->asked.runtime_ns != before->asked.runtime_ns ||
	    task->asked.deadline_ns != before->asked.deadline_ns ||
	    task->asked.period_ns != before->asked.period_ns)
		changed |= CHANGED_PRIORITY;
	if (task->affinity != before->affinity)
		changed |= CHANGED_AFFINITY;
	if (task->cgroup != before->cgroup || task->autogroup != before->autogroup ||
	    task->autogroup_nice != before->autogroup_nice)
		changed |= CHANGED_CGROUP;
	if (task->tid != before->tid || task->process != before->process ||
	    task->ns_tid != before->ns_tid || task->local_tid != before->local_tid)
		changed |= CHANGED_IDS;

	if (task->cgroup != before->cgroup && before->cgroup && task->nr_witnessed)
		escape_throttles(model, task);
	if (changed & CHANGED_CGROUP)
		task_update_throttle(model, task);
	if (changed)
		notify(model, change, task, changed, before);
}

static bool is_in_namespace(const struct task *task)
{
	return task && task->ns_tid && task->ns_tid != task->tid;
}

/* Its furthest ancestor in the same pid namespace: process 1, or one that entered from outside. */
static const struct task *namespace_root(const struct model *model, const struct task *task)
{
	if (task->process && task->process->leader)
		task = task->process->leader;
	for (int depth = 0; depth < MAX_ANCESTORS && task->ns_tid != 1; depth++) {
		const struct task *parent = model_task_by_tid(model, task->parent_pid);

		if (!is_in_namespace(parent))
			break;
		task = parent;
	}
	return task;
}

static void set_local_ids(struct task *task, u32 tid, u32 pid)
{
	task->local_tid = tid;
	if (task->process && pid)
		task->process->local_pid = pid;
}

/*
 * Where a trace does not name the recorder's pid namespace, the tasks that share it are told by
 * their ancestry. That leaves out those of a namespace within it, and those that entered it apart.
 */
static void deduce_local_ids(const struct model *model, struct task *task)
{
	const struct task *recorder;

	if (model->info->has & TRACE_HAS_LOCAL_IDS || !is_in_namespace(task))
		return;
	recorder = model_task_by_tid(model, model->info->recorder_tid);
	if (is_in_namespace(recorder) &&
	    namespace_root(model, task) == namespace_root(model, recorder))
		set_local_ids(task, task->ns_tid, task_pid(task) == task->tid ? task->ns_tid : 0);
}

static void deduce_all_local_ids(struct model *model)
{
	model_for_each_task(task, model) {
		struct task before = *task;

		deduce_local_ids(model, task);
		report_changes(model, task, &before);
	}
}

static void take_identity(struct model *model, struct task *task,
			  const struct event_identity *identity)
{
	if (identity->known & IDENTITY_NAME) {
		memset(task->name, 0, TASK_NAME_SIZE);
		memcpy(task->name, identity->name, strnlen(identity->name, TASK_NAME_SIZE - 1));
		task->named = true;
	}
	if (identity->known & IDENTITY_PID &&
	    (!task->process || task->process->pid != identity->pid))
		set_process(model, task, identity->pid);
	if (identity->known & IDENTITY_PARENT)
		task->parent_pid = identity->parent_pid;
	if (identity->known & IDENTITY_NS_TID)
		task->ns_tid = identity->ns_tid;
	if (identity->known & IDENTITY_CGROUP)
		task->cgroup = get_cgroup(model, identity->cgroup_id);
	if (identity->known & IDENTITY_KTHREAD)
		task->kthread = identity->kthread;
	if (identity->known & IDENTITY_AUTOGROUP) {
		task->autogroup = identity->autogroup;
		task->autogroup_nice = identity->autogroup_nice;
	}
	if (identity->known & IDENTITY_LOCAL_IDS)
		set_local_ids(task, identity->local_tid, identity->local_pid);
	else
		deduce_local_ids(model, task);
}

/* One record tells of a change to a whole process, or of a whole autogroup's nice value. */
static void share_change(struct model *model, const struct task *changed, u32 known)
{
	model_for_each_task(task, model) {
		bool sibling = changed->process && task->process == changed->process;
		struct task before;

		if (task->status == TASK_DEAD ||
		    !(sibling || (changed->autogroup && task->autogroup == changed->autogroup)))
			continue;
		before = *task;
		if (sibling && known & IDENTITY_ALL_CGROUP && !task->exiting)
			task->cgroup = changed->cgroup;
		if (task->cgroup == changed->cgroup) {
			task->autogroup = changed->autogroup;
			task->autogroup_nice = changed->autogroup_nice;
		}
		report_changes(model, task, &before);
	}
}

void set_identity(struct model *model, struct task *task, const struct event_identity *identity)
{
	struct task before = *task;

	take_identity(model, task, identity);
	report_changes(model, task, &before);
	if (identity->known & IDENTITY_ALL_CGROUP ||
	    (identity->known & IDENTITY_ALL_AUTOGROUP &&
	     (task->autogroup_nice != before.autogroup_nice ||
	      (task->autogroup != before.autogroup && task->process &&
	       task->process->nr_tasks > 1))))
		share_change(model, task, identity->known);
}

void set_priority(struct model *model, struct task *task, u8 policy, s16 prio,
		  const struct event_priority *asked)
{
	struct task before = *task;

	if (policy != POLICY_UNKNOWN)
		task->policy = policy;
	if (prio != PRIO_UNKNOWN)
		task->prio = prio;

	if (asked)
		task->asked = *asked;
	else if (task->prio != before.prio && task->asked.normal_prio == PRIO_UNKNOWN)
		deduce_priority(&task->asked, prio);
	report_changes(model, task, &before);
}

static const struct event_affinity *intern_affinity(struct model *model,
						    const struct event_affinity *affinity)
{
	u32 nr_words = min(affinity->nr_words, MAX_CPUS / 64U);
	u64 room[1 + MAX_CPUS / 64] = {};
	struct event_affinity *mask = (struct event_affinity *)room;

	while (nr_words && !affinity->words[nr_words - 1])
		nr_words--;
	mask->nr_words = nr_words;
	memcpy(mask->words, affinity->words, nr_words * sizeof(u64));
	return intern(model, mask, sizeof(*mask) + nr_words * sizeof(u64));
}

void set_affinity(struct model *model, struct task *task, const struct event_affinity *affinity)
{
	struct task before = *task;

	task->affinity = intern_affinity(model, affinity);
	report_changes(model, task, &before);
	/* A trace's opening gives the recorder's affinity after the identities of its ancestors. */
	if (!before.affinity && task->tid == model->info->recorder_tid && is_in_namespace(task))
		deduce_all_local_ids(model);
}

void set_arguments(struct model *model, struct process *process, const char *text)
{
	process->arguments = *text ? intern(model, text, strlen(text)) : NULL;
}

struct task *fork_task(struct model *model, struct task *parent, const struct event *event)
{
	struct task *task = get_task(model, event->tid), before;
	bool known_already;

	if (!task)
		return NULL;
	/* A task that was only named, as in the list of the living, is the one being forked. */
	if (task->lived)
		task = start_life(model, event->tid);
	known_already = task->forked;
	before = *task;

	task->forked = true;
	if (parent && parent != task && !known_already) {
		task->parent = parent;
		task->cgroup = parent->cgroup ?: task->cgroup;
		task->affinity = parent->affinity ?: task->affinity;
		if (!task->named) {
			memcpy(task->name, parent->name, TASK_NAME_SIZE);
			task->named = parent->named &&
				      !(event->identity && event->identity->known & IDENTITY_NAME);
		}
	}
	if (event->identity)
		take_identity(model, task, event->identity);
	report_changes(model, task, &before);
	if (!known_already) {
		task->first_ns = model->now_ns;
		task->reported_ns = model->now_ns;
	}
	return task;
}

bool is_kernel_thread(const struct model *model, const struct task *task)
{
	static const char *const prefixes[] = {
		"kworker/", "ksoftirqd/", "migration/", "watchdog/", "cpuhp/", "ktimers/", "irq/",
		"idle_inject/", "rcu_", "rcuc/", "rcub/", "rcuo", "sugov:", "kthreadd", "kcompactd",
		"kswapd", "khugepaged", "jbd2/",
	};

	if (task->kthread || info_has(model->info, TRACE_HAS_KTHREADS))
		return task->kthread;
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (!strncmp(task->name, prefixes[i], strlen(prefixes[i])))
			return true;
	}
	return false;
}
