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

const char *reason_csv_key(enum reason reason)
{
#define CSV_KEY(name, key, ...) "time_" key "_ns",
	static const char *const keys[] = { REASONS(CSV_KEY) };

	return keys[reason];
}

size_t rank_reasons(const struct times *times, enum reason order[NR_REASONS])
{
	size_t nr = 0;

	for_each_reason(reason) {
		size_t place = nr;

		if (!times->ns[reason])
			continue;
		for (nr++; place && times->ns[order[place - 1]] < times->ns[reason]; place--)
			order[place] = order[place - 1];
		order[place] = reason;
	}
	return nr;
}
