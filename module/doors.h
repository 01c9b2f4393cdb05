/* SPDX-License-Identifier: GPL-2.0-only */
/* The three ways in. None holds logic of its own, and all need sm_permitted(). */
#ifndef SM_DOORS_H
#define SM_DOORS_H

int sm_debugfs_init(void);
void sm_debugfs_exit(void);

int sm_device_init(void);
void sm_device_exit(void);

int sm_netlink_init(void);
void sm_netlink_exit(void);

#endif
