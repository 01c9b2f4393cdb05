// SPDX-License-Identifier: GPL-2.0-only
#include "base/alloc.h"
#include "native/decode.h"
#include "native/notes.h"

#define TEXT(member)	{ #member, offsetof(struct trace_info, member) }

static const struct {
	const char *key;
	size_t offset;
} texts[] = { TEXT(kernel), TEXT(machine), TEXT(hostname), TEXT(clock), TEXT(command) };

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

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		put_text(start, texts[i].key, *(const char **)((void *)info + texts[i].offset));
	put_number(start, "command_tid", info->command_tid);
	put_number(start, "recorder_tid", info->recorder_tid);
	put_number(start, "throttling", !!(info->has & TRACE_HAS_THROTTLING));
	put_number(start, "settings", !!(info->has & TRACE_HAS_SETTINGS));
	put_number(start, "pid_namespace", settings->pid_namespace);
	put_text(start, "version", settings->version);
	put_number(start, "buffer_kb", settings->buffer_kb);
	put_number(start, "cost_sample", settings->cost_sample);
	put_number(start, "budget_ppm", settings->budget_ppm);
	put_number(start, "cycles_khz", settings->cycles_khz);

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
	put_number(end, "probe_ns", info->cost.probe_ns);
	put_number(end, "reader_ns", info->cost.reader_ns);
	costs = put_array(end, "probes");
	for (size_t i = 0; i < info->nr_probe_costs; i++) {
		const struct probe_cost *cost = &info->probe_costs[i];
		struct json_object *row = put_array(costs, NULL);

		put_text(row, NULL, cost->probe);
		put_number(row, NULL, cost->cpu);
		put_number(row, NULL, cost->calls);
		put_number(row, NULL, cost->cycles);
		put_number(row, NULL, cost->ns);
	}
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

bool notes_parse_start(struct notes *notes, const char *text, struct trace_info *info)
{
	struct json_object *start = json_tokener_parse(text);
	struct json_object *cpus = json_object_object_get(start, "cpus");

	notes->start = start;
	if (!length_of(cpus) || length_of(cpus) > MAX_CPUS)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		*(const char **)((void *)info + texts[i].offset) =
			text_of(json_object_object_get(start, texts[i].key));
	info->command_tid = number_of(json_object_object_get(start, "command_tid"));
	info->recorder_tid = number_of(json_object_object_get(start, "recorder_tid"));
	info->has = RECORDS_HAVE;
	if (number_of(json_object_object_get(start, "throttling")))
		info->has |= TRACE_HAS_THROTTLING;
	if (number_of(json_object_object_get(start, "settings")))
		info->has |= TRACE_HAS_SETTINGS | TRACE_HAS_AUTOGROUPS;
	notes->pid_namespace = number_of(json_object_object_get(start, "pid_namespace"));
	if (notes->pid_namespace)
		info->has |= TRACE_HAS_LOCAL_IDS;

	info->nr_cpus = length_of(cpus);
	notes->topology = xcalloc(info->nr_cpus, sizeof(*notes->topology));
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
		struct json_object *row = item_of(costs, i);

		notes->probe_costs[i] = (struct probe_cost){
			text_of(item_of(row, 0)), number_of(item_of(row, 1)),
			number_of(item_of(row, 2)), number_of(item_of(row, 3)),
			number_of(item_of(row, 4)),
		};
		if (!notes->probe_costs[i].probe || notes->probe_costs[i].cpu >= MAX_CPUS)
			return false;
	}
	info->probe_costs = notes->probe_costs;
	info->nr_probe_costs = length_of(costs);
	info->cost.probe_ns = number_of(json_object_object_get(end, "probe_ns"));
	info->cost.reader_ns = number_of(json_object_object_get(end, "reader_ns"));
	return true;
}

void notes_free(struct notes *notes)
{
	json_object_put(notes->start);
	json_object_put(notes->end);
	free(notes->topology);
	free(notes->probe_costs);
}
