/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Strict parsing of what a user typed: all of @text must be the value. Each function returns 0, or
 * -1 after reporting the fault as one in @what, such as "--min".
 */
#ifndef BASE_PARSE_H
#define BASE_PARSE_H

#include "base/types.h"

int parse_u64(const char *what, const char *text, u64 lowest, u64 highest, u64 *value);
int parse_s64(const char *what, const char *text, s64 lowest, s64 highest, s64 *value);

/* "5ms", "1.5s": ns, us, ms, s, m (or min) or h. Only 0 needs no unit. At most INT64_MAX. */
int parse_duration(const char *what, const char *text, u64 *ns);

/* "4096", "64K", "1.5GiB": K, M, G and T are powers of 1024, with or without B or iB. */
int parse_size(const char *what, const char *text, u64 *bytes);

/* Returns the index of @text among @choices, which end with NULL. */
int parse_choice(const char *what, const char *text, const char *const *choices);

#endif
