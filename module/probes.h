/* SPDX-License-Identifier: GPL-2.0-only */
/* The probes. The data of each is a per-CPU pointer to struct sm_cpu. */
#ifndef SM_PROBES_H
#define SM_PROBES_H

#include "compat.h"

struct cgroup;
struct linux_binprm;
struct rq;

/* probes.c */
void sm_probe_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		     unsigned int prev_state);
void sm_probe_waking(void *data, struct task_struct *task);
void sm_probe_wakeup(void *data, struct task_struct *task);
void sm_probe_wakeup_new(void *data, struct task_struct *task);
void sm_probe_migrate(void *data, struct task_struct *task, int to);

/* lifecycle.c */
void sm_probe_fork(void *data, struct task_struct *parent, struct task_struct *child);
void sm_probe_exec(void *data, struct task_struct *task, pid_t old_tid, struct linux_binprm *bprm);
void sm_probe_rename(void *data, struct task_struct *task, const char *name);
void sm_probe_exit(void *data, SM_EXIT_PARAMS(struct task_struct *task));
void sm_probe_inherit(void *data, struct task_struct *task, struct task_struct *donor);
void sm_probe_cgroup(void *data, struct cgroup *cgroup, const char *path);
void sm_probe_cgroup_attach(void *data, struct cgroup *cgroup, const char *path,
			    struct task_struct *task, bool whole_process);

/* throttle.c */
void sm_probe_queue(void *data, struct rq *rq, int change);

#endif
