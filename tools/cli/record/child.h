/* SPDX-License-Identifier: GPL-2.0-only */
/* The COMMAND of record: forked first, so its tid is known, and held until recording starts. */
#ifndef CLI_RECORD_CHILD_H
#define CLI_RECORD_CHILD_H

#include <signal.h>
#include <sys/types.h>

#include "base/types.h"

struct child {
	pid_t pid;		/* 0 once it has been reaped, or if there is none */
	int fd;			/* readable once its exec has worked or failed; then -1 */
	int status;		/* as a shell gives it */
	const char *name;
};

/* The child runs with the signal mask @mask. */
int child_fork(struct child *child, char **argv, const sigset_t *mask);
void child_release(struct child *child);

/* Call if @fd is readable. Returns 0, or STATUS_NOT_FOUND or STATUS_CANNOT_RUN after reporting. */
int child_check_exec(struct child *child);

/* Gives true if it has ended. */
bool child_reap(struct child *child);
void child_kill(struct child *child);

#endif
