/* SPDX-License-Identifier: GPL-2.0-only */
/* The probes that record changes of a cgroup's settings, and of autogroups. */
#ifndef SM_SETTINGS_H
#define SM_SETTINGS_H

int sm_settings_attach(void);
void sm_settings_detach(void);

#endif
