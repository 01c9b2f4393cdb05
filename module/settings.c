// SPDX-License-Identifier: GPL-2.0-only
/*
 * No tracepoint covers a write to a cgroup's file or a change of autogroup, so these are return
 * probes on the functions that make them. Each records the state both before and after the change:
 * a snapshot has no other way to learn what was in force until then.
 */
#include <linux/kprobes.h>
#include <linux/sched/autogroup.h>
#include <linux/sched/signal.h>

#include "cgroups.h"
#include "cost.h"
#include "emit.h"
#include "quota.h"
#include "settings.h"

#if defined(CONFIG_KRETPROBES) && defined(CONFIG_HAVE_FUNCTION_ARG_ACCESS_API)

/* Calls that can be in progress at once. They may sleep, so this is not bounded by the CPUs. */
#define MAX_CALLS	256

/* What a probe keeps from a function's entry to its return. */
struct change {
	struct cgroup_subsys_state *css;
	bool children_had_controller;
	struct task_struct *task;
};

static void record_settings(struct cgroup *cgroup)
{
	struct sm_call call;

	sm_call_enter(&call, SM_LIVE, SCHEDMON_PROBE_CGROUP);
	sm_emit_settings(call.cpu, sm_call_now(&call), cgroup);
	sm_call_exit(&call);
}

/* The open file keeps its cgroup alive until the write returns. */
static int before_write(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct kernfs_open_file *file = (void *)regs_get_kernel_argument(regs, 0);
	struct change *change = (void *)instance->data;
	const struct cftype *type = of_cft(file);

	if (type->ss ? type->ss->id != cpu_cgrp_id : strcmp(type->name, "cgroup.subtree_control"))
		return -ENOENT;
	change->css = of_css(file);
	if (!change->css)
		return -ENOENT;
	change->children_had_controller = sm_children_have_controller(change->css->cgroup);
	if (type->ss)
		record_settings(change->css->cgroup);
	return 0;
}

static int after_write(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct change *change = (void *)instance->data;
	struct cgroup_subsys_state *css = change->css, *child;

	if (css->ss) {
		record_settings(css->cgroup);
		sm_quota_check_ends();
	} else if (sm_children_have_controller(css->cgroup) != change->children_had_controller) {
		rcu_read_lock();
		list_for_each_entry_rcu(child, &css->children, sibling)
			record_settings(child->cgroup);
		rcu_read_unlock();
	}
	return 0;
}

#ifdef CONFIG_SCHED_AUTOGROUP
static void record_autogroup(struct task_struct *task)
{
	struct sm_call call;

	sm_call_enter(&call, SM_LIVE, SCHEDMON_PROBE_TASK);
	sm_emit_identity(call.cpu, sm_call_now(&call), task, SCHEDMON_IDENTITY_AUTOGROUP,
			 task->comm, task->pid);
	sm_call_exit(&call);
}

/* The caller holds a reference to the task, which is the first argument of both functions. */
static int before_autogroup(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct change *change = (void *)instance->data;

	change->task = (void *)regs_get_kernel_argument(regs, 0);
	record_autogroup(change->task);
	return 0;
}

static int after_autogroup(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	record_autogroup(((struct change *)instance->data)->task);
	return 0;
}
#endif

#define RETURN_PROBE(where, function, before, after) (struct kretprobe) {		\
	.kp.where = function, .entry_handler = before, .handler = after,		\
	.data_size = sizeof(struct change), .maxactive = MAX_CALLS,			\
}

static struct kretprobe write_probe, session_probe, nice_probe;
static struct kretprobe *probes[] = { &write_probe, &session_probe, &nice_probe };
static int nr_probes;

/* Registering changes a probe, so each is filled in afresh. */
static int start(void)
{
	write_probe = RETURN_PROBE(addr, sm_cgroup_write_function(), before_write, after_write);
	nr_probes = 1;
#ifdef CONFIG_SCHED_AUTOGROUP
	session_probe = RETURN_PROBE(symbol_name, "sched_autogroup_create_attach", before_autogroup,
				     after_autogroup);
	nice_probe = RETURN_PROBE(symbol_name, "proc_sched_autogroup_set_nice", before_autogroup,
				  after_autogroup);
	nr_probes = ARRAY_SIZE(probes);
#endif
	return register_kretprobes(probes, nr_probes);
}

static void stop(void)
{
	unregister_kretprobes(probes, nr_probes);
}

#else

static int start(void)
{
	return -EOPNOTSUPP;
}

static void stop(void)
{
}

#endif

const struct sm_probe_set sm_settings_probes = {
	"settings", SCHEDMON_FEATURE_SETTINGS, NULL, start, stop,
};
