// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cgroup.h>
#include <linux/sched/signal.h>
#include <trace/events/cgroup.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "cgroups.h"
#include "cost.h"
#include "describe.h"
#include "emit.h"
#include "lifecycle.h"
#include "quota.h"

static void record_identity(void *data, struct task_struct *task,
			    enum schedmon_identity_cause cause, const char *name, pid_t old_tid)
{
	struct sm_call call;

	sm_call_enter(&call, data, SCHEDMON_PROBE_TASK);
	sm_emit_identity(call.cpu, sm_call_now(&call), task, cause, name, old_tid);
	if (cause != SCHEDMON_IDENTITY_RENAME)
		sm_emit_namespaces(call.cpu, sm_call_now(&call), task);
	sm_call_exit(&call);
}

static void probe_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	record_identity(data, child, SCHEDMON_IDENTITY_FORK, child->comm, child->pid);
}

static void probe_exec(void *data, struct task_struct *task, pid_t old_tid,
		       struct linux_binprm *bprm)
{
	record_identity(data, task, SCHEDMON_IDENTITY_EXEC, task->comm, old_tid);
}

static void probe_rename(void *data, struct task_struct *task, const char *name)
{
	/* A CPU's idle task is named when the CPU first starts. */
	if (task->pid)
		record_identity(data, task, SCHEDMON_IDENTITY_RENAME, name, task->pid);
}

static void probe_exit(void *data, SM_EXIT_PARAMS(struct task_struct *task))
{
	struct sm_call call;

	sm_call_enter(&call, data, SCHEDMON_PROBE_TASK);
	/* By its last switch it may have been reaped, and have no numbers left to record. */
	sm_emit_namespaces(call.cpu, sm_call_now(&call), task);
	sm_emit(call.cpu, sm_call_now(&call), SCHEDMON_REC_EXIT, 0, task->pid);
	sm_call_exit(&call);
}

/* Fires before the priority changes, so the new one is worked out as the kernel is about to. */
static void probe_inherit(void *data, struct task_struct *task, struct task_struct *donor)
{
	int prio = donor ? min(task->normal_prio, donor->prio) : task->normal_prio;
	struct sm_call call;

	sm_call_enter(&call, data, SCHEDMON_PROBE_TASK);
	sm_emit_priority(call.cpu, sm_call_now(&call), task, sm_tasks_find(&call.cpu->tasks, task),
			 prio, donor);
	sm_call_exit(&call);
}

static void record_move(struct sm_call *call, struct task_struct *task, u32 flags)
{
	struct schedmon_identity *record;

	sm_quota_moved(call->cpu, task);
	record = sm_emit_begin(call->cpu, sm_call_now(call), sizeof(*record));
	if (!record)
		return;
	sm_describe_identity(record, task, SCHEDMON_IDENTITY_MOVE, task->comm);
	record->flags |= flags;
	sm_emit_end(call->cpu, &record->head);
}

/* The tracepoint's caller has interrupts off, so one record must stand for many threads. */
static void record_process_move(struct sm_call *call, struct task_struct *leader)
{
	u32 flags = get_nr_threads(leader) > SCHEDMON_MAX_MOVES ? SCHEDMON_TASK_MOVES_ALL : 0;
	struct task_struct *thread;
	int count = 0;

	for_each_thread(leader, thread) {
		if (count++ == SCHEDMON_MAX_MOVES)
			return;
		/* An exiting thread is left where it was. */
		if (thread->flags & PF_EXITING)
			continue;
		record_move(call, thread, flags);
		flags = 0;
	}
}

/* With a NULL @task, this records the cgroup alone. */
static void probe_cgroup_attach(void *data, struct cgroup *cgroup, const char *path,
				struct task_struct *task, bool whole_process)
{
	struct sm_call call;

	sm_call_enter(&call, data, SCHEDMON_PROBE_CGROUP);
	rcu_read_lock();
	if (cgroup->root == sm_root_cgroup()->root) {
		sm_emit_cgroup(call.cpu, sm_call_now(&call), cgroup, path);
		if (whole_process)
			record_process_move(&call, task);
		else if (task)
			record_move(&call, task, 0);
	}
	rcu_read_unlock();
	sm_call_exit(&call);
}

static void probe_cgroup(void *data, struct cgroup *cgroup, const char *path)
{
	probe_cgroup_attach(data, cgroup, path, NULL, false);
}

static struct sm_hook task_hooks[] = {
	SM_HOOK(sched_process_fork, probe_fork),
	SM_HOOK(sched_process_exec, probe_exec),
	SM_HOOK(sched_process_exit, probe_exit),
	SM_HOOK(task_rename, probe_rename),
	{}
};

static struct sm_hook inheritance_hooks[] = { SM_HOOK(sched_pi_setprio, probe_inherit), {} };

static struct sm_hook cgroup_hooks[] = {
	SM_HOOK(cgroup_mkdir, probe_cgroup),
	SM_HOOK(cgroup_rmdir, probe_cgroup),
	SM_HOOK(cgroup_attach_task, probe_cgroup_attach),
	{}
};

const struct sm_probe_set sm_task_probes = { "task", SCHEDMON_FEATURE_TASKS, task_hooks };
const struct sm_probe_set sm_cgroup_probes = { "cgroup", SCHEDMON_FEATURE_CGROUPS, cgroup_hooks };
const struct sm_probe_set sm_inheritance_probes = {
	"inheritance", SCHEDMON_FEATURE_INHERITANCE, inheritance_hooks,
};
