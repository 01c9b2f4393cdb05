/* SPDX-License-Identifier: GPL-2.0-only */
/* The probes that record changes of a cgroup's settings, and of autogroups. */
#ifndef SM_SETTINGS_H
#define SM_SETTINGS_H

#include "tracepoints.h"

extern const struct sm_probe_set sm_settings_probes;

#endif
