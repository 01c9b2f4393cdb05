/* SPDX-License-Identifier: GPL-2.0-only */
/* A child process that reads a file for us, so that whatever the file does to it, we live on. */
#ifndef IMPORT_PRODUCER_H
#define IMPORT_PRODUCER_H

#include "io/input.h"
#include "trace/source.h"

/* All zeroes is none. */
struct producer {
	const char *what;	/* for messages: "perf" */
	pid_t pid;		/* 0 once it has been reaped */
	int errors_fd;
};

/*
 * The child calls @run, which returns its exit status, with @file as its standard input. Closes
 * @file, and returns a descriptor of the child's standard output, or -1 after reporting.
 */
int producer_start(struct producer *producer, const char *what, int file, int (*run)(void));

/*
 * Call at the end of its output. If it failed, the first line of its standard error is reported:
 * in a warning if it had @yielded events, and otherwise in an error, for which this returns -1.
 */
int producer_finish(struct producer *producer, struct trace_info *info, bool yielded);

void producer_free(struct producer *producer);

#endif
