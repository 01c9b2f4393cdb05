/* SPDX-License-Identifier: GPL-2.0-only */
/* Whose the files are: under sudo, root writes them for the user who called it. */
#ifndef BASE_OWNER_H
#define BASE_OWNER_H

#include <sys/stat.h>

#include "base/types.h"

/* Does nothing except under sudo. Only for a file or folder that this process has just created. */
void give_to_sudo_user(int fd, const char *name);

/* Whether it belongs to this process's user, or to the one who called sudo. */
bool is_own_file(const struct stat *status);

/*
 * Follows the symbolic links at the end of @path, up to one in /proc, and returns a path to free.
 * Fails at another user's link to something that is not that user's own.
 */
char *follow_safe_links(const char *path);

/* The folder that holds @path, which the caller frees. */
char *folder_of(const char *path);

#endif
