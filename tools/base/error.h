/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Messages, on stderr. The function that knows the cause of a failure reports it, once, and returns
 * -1 or NULL; its callers pass that on in silence. A message says what failed, on what, and what to
 * do: "cannot open /dev/schedmon: permission denied (run as root)". It has no newline of its own.
 */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <errno.h>

#include "base/types.h"

/* Each is worth -1, for "return pr_err(...)". pr_errno() appends what errno means. */
#define pr_err(...)	({ print_error(0, __VA_ARGS__); -1; })
#define pr_errno(...)	({ print_error(errno, __VA_ARGS__); -1; })

__printf(2, 3) void print_error(int errnum, const char *format, ...);
__printf(1, 2) void pr_warn(const char *format, ...);
__printf(1, 2) void pr_info(const char *format, ...);

/* Reports that @what needs a @library that this build was made without. Returns -1. */
int pr_missing_library(const char *what, const char *library);

/* For reading the same input again, which would repeat its warnings. Returns the last choice. */
bool mute_warnings(bool mute);

/* As strerror(), to follow a colon: "permission denied". Valid until the thread's next call. */
const char *errno_text(int errnum);

#endif
