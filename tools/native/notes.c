// SPDX-License-Identifier: GPL-2.0-only
#include "base/alloc.h"
#include "native/decode.h"
#include "native/notes.h"
#include "trace/table.h"

static const struct field setting_fields[] = {
	FIELD(trace_settings, pid_namespace), FIELD(trace_settings, version),
	FIELD(trace_settings, buffer_kb), FIELD(trace_settings, cost_sample),
	FIELD(trace_settings, budget_ppm), FIELD(trace_settings, cycles_khz), {}
};

static void put(struct json_object *parent, const char *key, struct json_object *value)
{
	if (key ? json_object_object_add(parent, key, value) : json_object_array_add(parent, value))
		out_of_memory();
}

/* Each adds to an object under @key, or to an array if that is NULL. */
static void put_number(struct json_object *parent, const char *key, s64 value)
{
	put(parent, key, xcheck(json_object_new_int64(value)));
}

static void put_text(struct json_object *parent, const char *key, const char *text)
{
	if (text)
		put(parent, key, xcheck(json_object_new_string(text)));
}

static void put_fields(struct json_object *parent, const struct field *fields, const void *object)
{
	bool keyed = json_object_is_type(parent, json_type_object);

	for_each_field(field, fields) {
		const char *key = keyed ? field->key : NULL;

		if (field->kind == FIELD_STRING)
			put_text(parent, key, field_string(field, object));
		else
			put_number(parent, key, field_load(field, object));
	}
}

static struct json_object *put_array(struct json_object *parent, const char *key)
{
	struct json_object *array = xcheck(json_object_new_array());

	put(parent, key, array);
	return array;
}

static char *finish_text(struct json_object *object)
{
	char *text = xstrdup(json_object_to_json_string_ext(object, JSON_C_TO_STRING_PLAIN));

	json_object_put(object);
	return text;
}

char *notes_format_start(const struct trace_info *info, const struct trace_settings *settings)
{
	struct json_object *start = xcheck(json_object_new_object()), *cpus;

	put_fields(start, start_fields, info);
	put_fields(start, setting_fields, settings);
	put_text(start, "clock", info->clock);
	put_number(start, "throttling", info_has(info, TRACE_HAS_THROTTLING));

	cpus = put_array(start, "cpus");
	for (u32 cpu = 0; cpu < info->nr_cpus; cpu++) {
		struct json_object *row = put_array(cpus, NULL);

		put_number(row, NULL, info->topology ? info->topology[cpu].core : -1);
		put_number(row, NULL, info->topology ? info->topology[cpu].package : -1);
		put_number(row, NULL, info->topology ? info->topology[cpu].node : -1);
	}
	return finish_text(start);
}

char *notes_format_end(const struct trace_info *info, u64 events, u64 lost)
{
	struct json_object *end = xcheck(json_object_new_object()), *costs;

	put_number(end, "events", events);
	put_number(end, "lost", lost);
	put_fields(end, end_fields, info);
	costs = put_array(end, "probes");
	for (size_t i = 0; i < info->nr_probe_costs; i++)
		put_fields(put_array(costs, NULL), probe_fields, &info->probe_costs[i]);
	return finish_text(end);
}

/* What is absent, or of another type, reads as 0, NULL or empty. */
static size_t length_of(struct json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

static struct json_object *item_of(struct json_object *array, size_t index)
{
	return index < length_of(array) ? json_object_array_get_idx(array, index) : NULL;
}

static s64 number_of(struct json_object *value)
{
	return json_object_is_type(value, json_type_int) ? json_object_get_int64(value) : 0;
}

static const char *text_of(struct json_object *value)
{
	return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

/* Returns false if one is out of range. */
static bool get_fields(struct json_object *parent, const struct field *fields, void *object)
{
	for_each_field(field, fields) {
		struct json_object *value = length_of(parent) ? item_of(parent, field - fields) :
					    json_object_object_get(parent, field->key);

		if (field->kind == FIELD_STRING)
			field_string(field, object) = text_of(value);
		else if (!field_store(field, object, number_of(value)))
			return false;
	}
	return true;
}

bool notes_parse_start(struct notes *notes, const char *text, struct trace_info *info)
{
	struct json_object *start = json_tokener_parse(text);
	struct json_object *cpus = json_object_object_get(start, "cpus");

	notes->start = start;
	if (!cpus || length_of(cpus) > MAX_CPUS || !get_fields(start, start_fields, info))
		return false;
	info->clock = text_of(json_object_object_get(start, "clock"));
	/* The first recorders wrote these two in place of "has". */
	if (info->is_piece && !info->has)
		info->has = RECORDS_HAVE;
	if (number_of(json_object_object_get(start, "throttling")))
		info->has |= TRACE_HAS_THROTTLING;
	if (number_of(json_object_object_get(start, "settings")))
		info->has |= TRACE_HAS_SETTINGS | TRACE_HAS_AUTOGROUPS;
	notes->pid_namespace = number_of(json_object_object_get(start, "pid_namespace"));
	if (notes->pid_namespace)
		info->has |= TRACE_HAS_LOCAL_IDS;

	info->nr_cpus = length_of(cpus);
	notes->topology = xcalloc(info->nr_cpus + 1, sizeof(*notes->topology));
	for (u32 cpu = 0; cpu < info->nr_cpus; cpu++) {
		struct json_object *row = item_of(cpus, cpu);

		notes->topology[cpu] = (struct cpu_topology){
			number_of(item_of(row, 0)), number_of(item_of(row, 1)),
			number_of(item_of(row, 2)),
		};
	}
	info->topology = notes->topology;
	return true;
}

bool notes_parse_end(struct notes *notes, const char *text, struct trace_info *info)
{
	struct json_object *end = json_tokener_parse(text);
	struct json_object *costs = json_object_object_get(end, "probes");

	notes->end = end;
	if (!json_object_is_type(end, json_type_object))
		return false;
	notes->probe_costs = xcalloc(length_of(costs) + 1, sizeof(*notes->probe_costs));
	for (size_t i = 0; i < length_of(costs); i++) {
		if (!get_fields(item_of(costs, i), probe_fields, &notes->probe_costs[i]) ||
		    !notes->probe_costs[i].probe)
			return false;
	}
	info->probe_costs = notes->probe_costs;
	info->nr_probe_costs = length_of(costs);
	return get_fields(end, end_fields, info);
}

void notes_free(struct notes *notes)
{
	json_object_put(notes->start);
	json_object_put(notes->end);
	free(notes->topology);
	free(notes->probe_costs);
}
