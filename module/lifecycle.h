/* SPDX-License-Identifier: GPL-2.0-only */
/* The probes for rare events: tasks and cgroups that are born, change and end. */
#ifndef SM_LIFECYCLE_H
#define SM_LIFECYCLE_H

#include "tracepoints.h"

extern const struct sm_probe_set sm_task_probes, sm_inheritance_probes, sm_cgroup_probes;

#endif
