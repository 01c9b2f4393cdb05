/* SPDX-License-Identifier: GPL-2.0-only */
/* What a trace takes from /sys and /proc. None of it is needed, so nothing here fails. */
#ifndef KERNEL_MACHINE_H
#define KERNEL_MACHINE_H

#include <stdio.h>

#include "native/batch.h"
#include "trace/source.h"

/* The caller frees the result. */
struct cpu_topology *machine_topology(u32 nr_cpus);

/* Adds a RECORD_BALANCE for each CPU, if the kernel is counting. */
void machine_sample_balance(struct batch *batch, u64 time_ns);
/* The same, from text in the form of /proc/schedstat. */
void machine_parse_balance(FILE *schedstat, struct batch *batch, u64 time_ns);

#endif
