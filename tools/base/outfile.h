/* SPDX-License-Identifier: GPL-2.0-only */
/* A file that replaces its target in one step, and only if all of it was written. */
#ifndef BASE_OUTFILE_H
#define BASE_OUTFILE_H

#include <stdio.h>

struct outfile {
	FILE *file;
	/*
	 * Where @file is for now, for a library that opens files by name. NULL if the target cannot
	 * be replaced and is written directly: "-" (standard output), a device or a pipe.
	 */
	char *temp_path;
	char *target;
	const char *name;
};

/* One can be open at a time. If the program exits or is interrupted, the partial file goes. */
int outfile_open(struct outfile *out, const char *path);

/*
 * For a file that is of use before it is finished: puts it in place now, and keeps what was there
 * under the same name with @backup_suffix. From then on it stays, whatever happens.
 */
int outfile_publish(struct outfile *out, const char *backup_suffix);

/* Either of these ends it. A failure to write, now or earlier, is reported by the first. */
int outfile_commit(struct outfile *out);
void outfile_abort(struct outfile *out);

/* Flushes @file, and reports it under @name if any write to it has failed. */
int flush_checked(FILE *file, const char *name);

/* As write(), but of all @size bytes. Returns 0, or -1 with errno set and nothing reported. */
int write_all(int fd, const void *data, size_t size);

/* Returns the descriptor of a new, nameless file in $TMPDIR. */
int open_scratch_file(void);

#endif
