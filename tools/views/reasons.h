/* SPDX-License-Identifier: GPL-2.0-only */
/* Time by reason, and waits by cause, as every view shows them. @has is TRACE_HAS_* bits. */
#ifndef VIEWS_REASONS_H
#define VIEWS_REASONS_H

#include "model/reason.h"
#include "output/json.h"

/* Each is an object, with null for what the trace cannot show. */
struct json_object *times_json(const struct times *times, u32 has);
struct json_object *causes_json(const struct causes *causes, u32 has);

/* The name of a reason's column or row in CSV: "time_disk_ns". */
const char *reason_csv_key(enum reason reason);

/* Puts the reasons with any time in @order, the largest first. Returns how many there are. */
size_t rank_reasons(const struct times *times, enum reason order[NR_REASONS]);

#endif
