/* SPDX-License-Identifier: GPL-2.0-only */
/* Decodes the records of uapi/interrupts.h. Each has at least the size of its struct. */
#ifndef NATIVE_INTERRUPTS_H
#define NATIVE_INTERRUPTS_H

#include "trace/table.h"
#include "uapi/interrupts.h"

void decode_interrupt(struct event *event, const void *data, size_t size, struct arena *arena);
void decode_steal(struct event *event, const void *data, size_t size, struct arena *arena);
void decode_late_timer(struct event *event, const void *data, size_t size, struct arena *arena);
void decode_reclaim(struct event *event, const void *data, size_t size, struct arena *arena);
void decode_budget(struct event *event, const void *data, size_t size, struct arena *arena);

#endif
