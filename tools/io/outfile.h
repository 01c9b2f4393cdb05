/* SPDX-License-Identifier: GPL-2.0-only */
/* A file that replaces its target in one step, and only if all of it was written. */
#ifndef IO_OUTFILE_H
#define IO_OUTFILE_H

#include <stdio.h>

#include "base/types.h"

struct outfile {
	FILE *file;
	/*
	 * Where @file is for now, for a library that opens files by name. NULL if the target cannot
	 * be replaced and is written directly: "-", /dev/stdout and the like, a device, a pipe.
	 */
	char *temp_path;
	char *target;
	const char *name;
	bool private;
};

/*
 * One can be open at a time. If the program exits or is interrupted, the partial file goes. A file
 * that another command is still writing is refused. The new one takes the mode and owner of the one
 * that it replaces; or else it follows the umask, and under sudo it is the caller's.
 */
int outfile_open(struct outfile *out, const char *path);
/* For a trace. Whatever it replaces, only the user (under sudo, the caller) can read it. */
int outfile_open_private(struct outfile *out, const char *path);
/* For what is made from the trace at @source: private, unless everyone can read that. */
int outfile_open_derived(struct outfile *out, const char *path, const char *source);
/* Fails if writing @path would destroy the trace at @source. */
int outfile_check_not_source(const char *path, const char *source);

/*
 * For a file that is of use before it is finished: puts it in place now, and keeps what was there
 * under the same name with @backup_suffix. From then on it stays, whatever happens, and is locked
 * against other commands until it is ended.
 */
int outfile_publish(struct outfile *out, const char *backup_suffix);
bool is_being_written(const char *path);

/* Either of these ends it. A failure to write, now or earlier, is reported by the first. */
int outfile_commit(struct outfile *out);
void outfile_abort(struct outfile *out);

/* Flushes @file, and reports it under @name if any write to it has failed. */
int flush_checked(FILE *file, const char *name);

/*
 * As write(), but of all @size bytes. Returns 0, or -1 with errno set and nothing reported. It
 * gives up on a pipe that nobody reads if a blocked signal asks the program to end. A program that
 * has already taken such a signal says so with stop_waiting_for_readers().
 */
void stop_waiting_for_readers(void);
int write_all(int fd, const void *data, size_t size);

/* Returns the descriptor of a new, nameless file in $TMPDIR. */
int open_scratch_file(void);

#endif
