/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The arguments of the programs that a recorded command starts, and of no others. They are read
 * from /proc as each exec is announced, so a program that ends at once may have none.
 */
#ifndef KERNEL_ARGUMENTS_H
#define KERNEL_ARGUMENTS_H

#include <sys/types.h>

#include "kernel/capture.h"

/* A socket to poll, or -1 where execs are not announced, which is no error. */
int arguments_listen(void);
void arguments_stop(int fd);

/* Call if @fd is readable. Adds an event for each exec by @command or its descendants. */
void arguments_take(int fd, pid_t command, struct capture *capture);

#endif
