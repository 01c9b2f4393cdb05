/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's interfaces to userspace. None has logic of its own; all need CAP_SYS_ADMIN. */
#ifndef SM_INTERFACES_H
#define SM_INTERFACES_H

int sm_debugfs_init(void);
void sm_debugfs_exit(void);

int sm_device_init(void);
void sm_device_exit(void);

int sm_stacks_device_init(void);
void sm_stacks_device_exit(void);

int sm_netlink_init(void);
void sm_netlink_exit(void);

#endif
