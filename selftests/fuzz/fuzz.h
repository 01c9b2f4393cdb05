/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FUZZ_H
#define FUZZ_H

#include "base/types.h"

/* Each target defines this. */
int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* Unlike assert(), it needs no standard error: the sanitizer's stack trace tells where. */
#define require(condition)	((condition) ? (void)0 : __builtin_trap())

/* Reads a trace through the model. If it is accepted, the model's sums must be exact. */
void fuzz_trace(const void *data, size_t size);

#endif
