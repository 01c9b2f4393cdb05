/* SPDX-License-Identifier: GPL-2.0-only */
/* The kselftest harness, and the helpers that the kernel tests in C share. */
#ifndef LIB_HARNESS_H
#define LIB_HARNESS_H

#include "kselftest_harness.h"
#include "lib/support.h"

/* An emulated guest on a busy host can be very slow. The runner has a limit of its own. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	1800

#endif
