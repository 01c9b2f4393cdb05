// SPDX-License-Identifier: GPL-2.0-only
#include "views/reasons.h"

struct json_object *times_json(const struct times *times, u32 has)
{
	struct json_object *object = json_new_object();

	for_each_reason(reason) {
		u64 ns = times->ns[reason];

		json_set(object, reason_info[reason].key,
			 json_u64_if(reason_is_shown(reason, has, ns), ns));
	}
	return object;
}

struct json_object *causes_json(const struct causes *causes, u32 has)
{
	struct json_object *object = json_new_object();

	for (int cause = 0; cause < NR_CAUSES; cause++) {
		u64 ns = causes->ns[cause];

		json_set(object, cause_info[cause].key,
			 json_u64_if(cause_is_shown(cause, has, ns), ns));
	}
	return object;
}
