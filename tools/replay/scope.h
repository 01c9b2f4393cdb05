/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Under systemd, only process 1 may write the root cgroup. A replay asks it for a delegated scope,
 * which a helper process holds until its input is closed: so it goes even after SIGKILL.
 */
#ifndef REPLAY_SCOPE_H
#define REPLAY_SCOPE_H

#include <stdio.h>
#include <sys/types.h>

#include "base/types.h"

#define CGROUP_MOUNT	"/sys/fs/cgroup"

/* All zeroes is none. */
struct scope {
	pid_t helper;
	FILE *stream;			/* to and from the helper */
};

bool is_under_systemd(void);

/* Returns the scope's folder, to be freed, or NULL. Close the scope in both cases. */
char *scope_open(struct scope *scope);
void scope_close(struct scope *scope);

/* The folder of the cgroup that @list, a /proc/PID/cgroup, names; or NULL. The caller frees it. */
char *read_cgroup_folder(FILE *list);

#endif
