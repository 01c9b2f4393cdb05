/* SPDX-License-Identifier: GPL-2.0-only */
/* Loads the module, and says why if it cannot. */
#ifndef KERNEL_LOAD_H
#define KERNEL_LOAD_H

#include "base/types.h"

bool module_is_loaded(void);

/* Loads the module that is installed for the running kernel, with modprobe's options for it. */
int module_load(void);

/* Reports that the module is not loaded, and how to load it. Returns -1. */
int pr_module_not_loaded(void);

#endif
