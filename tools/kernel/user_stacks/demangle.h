/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KERNEL_USER_STACKS_DEMANGLE_H
#define KERNEL_USER_STACKS_DEMANGLE_H

/* A C++ or Rust name without its parameters, which the caller frees; or NULL for any other. */
char *demangle(const char *symbol);

#endif
