/* SPDX-License-Identifier: GPL-2.0-only */
/* What the causes of a wait are called. */
#ifndef CLI_COMMON_CAUSES_H
#define CLI_COMMON_CAUSES_H

#include "model/history.h"
#include "output/json.h"

struct cause_name {
	const char *key;		/* in JSON */
	const char *word;		/* in text */
};

extern const struct cause_name cause_names[NR_CAUSES];

/* @has is TRACE_HAS_* bits. */
static inline bool cause_is_recorded(enum cause cause, u32 has)
{
	return cause != CAUSE_THROTTLED || has & TRACE_HAS_THROTTLING;
}

/* An object, with null for a cause that is not recorded. */
struct json_object *causes_json(const struct causes *causes, u32 has);

#endif
