// SPDX-License-Identifier: GPL-2.0-only
/* The scheduler's tracepoints are not exported, so they are found by name. */
#include <linux/cgroup.h>
#include <linux/tracepoint.h>
#include <trace/events/cgroup.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "cost.h"
#include "probes.h"
#include "tracepoints.h"

#define FOR_EACH_HOOK(X)					\
	X(sched_switch, sm_probe_switch, ALWAYS)		\
	X(sched_waking, sm_probe_waking, ALWAYS)		\
	X(sched_wakeup, sm_probe_wakeup, ALWAYS)		\
	X(sched_wakeup_new, sm_probe_wakeup_new, ALWAYS)	\
	X(sched_migrate_task, sm_probe_migrate, ALWAYS)		\
	X(sched_process_fork, sm_probe_fork, ALWAYS)		\
	X(sched_process_exec, sm_probe_exec, ALWAYS)		\
	X(sched_process_exit, sm_probe_exit, ALWAYS)		\
	X(sched_pi_setprio, sm_probe_inherit, ALWAYS)		\
	X(task_rename, sm_probe_rename, ALWAYS)			\
	X(cgroup_mkdir, sm_probe_cgroup, ALWAYS)		\
	X(cgroup_rmdir, sm_probe_cgroup, ALWAYS)		\
	X(cgroup_attach_task, sm_probe_cgroup_attach, ALWAYS)	\
	X(sched_update_nr_running_tp, sm_probe_queue, QUOTA)

#define HOOK(tracepoint, function, when) { #tracepoint, function, SM_HOOKS_##when },
#define CHECK_TYPE(tracepoint, function, when) check_trace_callback_type_##tracepoint(function);

static struct hook {
	const char *name;
	void *probe;
	enum sm_hook_set set;
	struct tracepoint *tracepoint;
} hooks[] = { FOR_EACH_HOOK(HOOK) };

static void match_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(hooks); i++)
		if (!strcmp(tracepoint->name, hooks[i].name))
			hooks[i].tracepoint = tracepoint;
}

int sm_tracepoints_init(void)
{
	int i;

	/* Registration is untyped. This makes a prototype that has moved a compile error. */
	FOR_EACH_HOOK(CHECK_TYPE);

	for_each_kernel_tracepoint(match_tracepoint, NULL);
	for (i = 0; i < ARRAY_SIZE(hooks); i++) {
		if (!hooks[i].tracepoint) {
			pr_err("schedmon: this kernel has no tracepoint %s\n", hooks[i].name);
			return -ENODEV;
		}
	}
	return 0;
}

static void detach_first(enum sm_hook_set set, int count)
{
	while (count--)
		if (hooks[count].set == set)
			tracepoint_probe_unregister(hooks[count].tracepoint, hooks[count].probe,
						    SM_LIVE);
	tracepoint_synchronize_unregister();
}

int sm_tracepoints_attach(enum sm_hook_set set)
{
	int i, err;

	for (i = 0; i < ARRAY_SIZE(hooks); i++) {
		if (hooks[i].set != set)
			continue;
		err = tracepoint_probe_register(hooks[i].tracepoint, hooks[i].probe, SM_LIVE);
		if (err) {
			detach_first(set, i);
			return err;
		}
	}
	return 0;
}

void sm_tracepoints_detach(enum sm_hook_set set)
{
	detach_first(set, ARRAY_SIZE(hooks));
}
