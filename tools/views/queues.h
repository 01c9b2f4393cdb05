/* SPDX-License-Identifier: GPL-2.0-only */
/* Each CPU's queue, and the balance between CPUs, over time. */
#ifndef VIEWS_QUEUES_H
#define VIEWS_QUEUES_H

#include "analysis/queues.h"
#include "output/output.h"

void print_queues(struct output *out, const struct queues *queues);

#endif
