/* SPDX-License-Identifier: GPL-2.0-only */
/* Time by reason, and waits by cause, as every view shows them. @has is TRACE_HAS_* bits. */
#ifndef VIEWS_REASONS_H
#define VIEWS_REASONS_H

#include "model/reason.h"
#include "output/json.h"

/* Each is an object, with null for what the trace cannot show. */
struct json_object *times_json(const struct times *times, u32 has);
struct json_object *causes_json(const struct causes *causes, u32 has);

#endif
