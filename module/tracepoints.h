/* SPDX-License-Identifier: GPL-2.0-only */
/* Attaches the probes to the kernel's tracepoints. A detach returns once no probe is running. */
#ifndef SM_TRACEPOINTS_H
#define SM_TRACEPOINTS_H

enum sm_hook_set {
	SM_HOOKS_ALWAYS,
	SM_HOOKS_QUOTA,		/* only while quotas bite */
};

int sm_tracepoints_init(void);
int sm_tracepoints_attach(enum sm_hook_set set);
void sm_tracepoints_detach(enum sm_hook_set set);

#endif
