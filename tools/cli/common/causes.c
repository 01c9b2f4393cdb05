// SPDX-License-Identifier: GPL-2.0-only
#include "cli/common/causes.h"

const struct cause_name cause_names[NR_CAUSES] = {
	[CAUSE_THROTTLED] = { "throttled_ns", "throttled" },
	[CAUSE_CONTENDED] = { "contended_ns", "contended" },
	[CAUSE_IDLE_CPU] = { "idle_cpu_ns", "idle CPU" },
	[CAUSE_UNKNOWN] = { "unknown_ns", "unknown" },
};

struct json_object *causes_json(const struct causes *causes, u32 has)
{
	struct json_object *object = json_new_object();

	for (int cause = 0; cause < NR_CAUSES; cause++)
		json_set(object, cause_names[cause].key,
			 json_u64_if(cause_is_recorded(cause, has), causes->ns[cause]));
	return object;
}
