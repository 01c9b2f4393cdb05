/* SPDX-License-Identifier: GPL-2.0-only */
/* The newest records of one CPU, or of SM_ALL_CPUS, as a seq_file of text. */
#ifndef SM_RECENT_H
#define SM_RECENT_H

#include <linux/fs.h>

int sm_recent_open(struct file *file, int cpu);
int sm_recent_release(struct inode *inode, struct file *file);

#endif
