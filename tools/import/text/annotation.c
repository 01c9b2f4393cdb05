// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>

#include "base/alloc.h"
#include "import/text/annotation.h"

#define MAX_TEXT_SIZE	65536		/* longer text is cut, to keep lines within their limit */

/* A member of a structure. Lists end with an empty one. */
struct member {
	const char *key;
	size_t offset, size;
	enum { UNSIGNED, SIGNED, CPU, NAME, STRING } kind;
	u64 highest;			/* of an unsigned one; 0 for any */
};

#define MEMBER_AS(key, type, name, ...) \
	{ key, offsetof(struct type, name), sizeof(((struct type *)0)->name), __VA_ARGS__ }
#define MEMBER(type, name, ...)	MEMBER_AS(#name, type, name, __VA_ARGS__)

static const struct member event_members[] = {
	MEMBER(event, time_ns, UNSIGNED, TRACE_MAX_TIME_NS), MEMBER(event, cpu, CPU),
	MEMBER(event, current), MEMBER(event, tid), MEMBER(event, target_cpu, CPU),
	MEMBER(event, from_cpu, CPU), MEMBER(event, prio, SIGNED), MEMBER(event, policy),
	MEMBER(event, state, UNSIGNED, STATE_UNKNOWN), MEMBER_AS("implied", event, flags), {}
}, identity_members[] = {
	MEMBER(event_identity, known), MEMBER(event_identity, pid),
	MEMBER(event_identity, parent_pid), MEMBER(event_identity, ns_tid),
	MEMBER(event_identity, old_tid), MEMBER(event_identity, kthread, UNSIGNED, true),
	MEMBER(event_identity, local_tid), MEMBER(event_identity, local_pid),
	MEMBER(event_identity, autogroup), MEMBER(event_identity, autogroup_nice, SIGNED),
	MEMBER(event_identity, cgroup_id), MEMBER(event_identity, name, NAME), {}
}, priority_members[] = {
	MEMBER(event_priority, nice, SIGNED), MEMBER(event_priority, rt_priority),
	MEMBER(event_priority, normal_prio, SIGNED), MEMBER(event_priority, donor_tid), {}
}, cgroup_members[] = {
	MEMBER(event_cgroup, id), MEMBER(event_cgroup, parent_id), MEMBER(event_cgroup, quota_us),
	MEMBER(event_cgroup, period_us), MEMBER(event_cgroup, weight),
	MEMBER(event_cgroup, burst_us), MEMBER(event_cgroup, shares),
	MEMBER(event_cgroup, idle, UNSIGNED, true), MEMBER(event_cgroup, v1, UNSIGNED, true),
	MEMBER(event_cgroup, complete, UNSIGNED, true), {}
}, loss_members[] = {
	MEMBER(event_loss, events), MEMBER(event_loss, until_ns),
	MEMBER(event_loss, cause, UNSIGNED, LOSS_DAMAGED), {}
}, cost_members[] = {
	MEMBER(event_cost, probe_ns), MEMBER(event_cost, reader_ns), {}
}, balance_members[] = {
	MEMBER(event_balance, attempts), MEMBER(event_balance, balanced),
	MEMBER(event_balance, failed), MEMBER(event_balance, tasks_pulled), {}
}, start_members[] = {
	MEMBER(trace_info, has), MEMBER(trace_info, nr_cpus, UNSIGNED, MAX_CPUS),
	MEMBER(trace_info, command_tid), MEMBER(trace_info, recorder_tid),
	MEMBER(trace_info, kernel, STRING), MEMBER(trace_info, machine, STRING),
	MEMBER(trace_info, hostname, STRING), MEMBER(trace_info, command, STRING), {}
}, end_members[] = {
	MEMBER(trace_info, skipped_lines), MEMBER(trace_info, out_of_order),
	MEMBER(trace_info, incomplete, UNSIGNED, true),
	MEMBER(trace_info, migrations_unrecorded, UNSIGNED, true),
	MEMBER_AS("probe_ns", trace_info, cost.probe_ns),
	MEMBER_AS("reader_ns", trace_info, cost.reader_ns), {}
}, probe_members[] = {
	MEMBER_AS("name", probe_cost, probe, STRING),
	MEMBER(probe_cost, cpu, UNSIGNED, MAX_CPUS - 1),
	MEMBER(probe_cost, calls), MEMBER(probe_cost, cycles), MEMBER(probe_cost, ns), {}
}, no_members[] = { {} };

#define DETAIL(name)	name##_members, sizeof(struct event_##name)

static const struct {
	const char *word;
	const struct member *members;	/* of its detail */
	size_t size;
} kinds[] = {
	[EVENT_SWITCH]		= { "switch", no_members },
	[EVENT_WAKING]		= { "waking", no_members },
	[EVENT_WAKEUP]		= { "wakeup", no_members },
	[EVENT_WAKEUP_NEW]	= { "wakeup_new", no_members },
	[EVENT_MIGRATE]		= { "migrate", no_members },
	[EVENT_FORK]		= { "fork", DETAIL(identity) },
	[EVENT_EXEC]		= { "exec", DETAIL(identity) },
	[EVENT_EXIT]		= { "exit", no_members },
	[EVENT_IDENTITY]	= { "identity", DETAIL(identity) },
	[EVENT_PRIORITY]	= { "priority", DETAIL(priority) },
	[EVENT_AFFINITY]	= { "affinity", no_members, sizeof(struct event_affinity) },
	[EVENT_CGROUP]		= { "cgroup", DETAIL(cgroup) },
	[EVENT_THROTTLE]	= { "throttle", DETAIL(cgroup) },
	[EVENT_UNTHROTTLE]	= { "unthrottle", DETAIL(cgroup) },
	[EVENT_RUNNING]		= { "running", no_members },
	[EVENT_LOSS]		= { "loss", DETAIL(loss) },
	[EVENT_OFFLINE]		= { "offline", no_members },
	[EVENT_COST]		= { "cost", DETAIL(cost) },
	[EVENT_BALANCE]		= { "balance", DETAIL(balance) },
	[EVENT_TICK]		= { "tick", no_members },
	[EVENT_OTHER]		= { "other", no_members },
};

static const u8 zeroes[sizeof(struct trace_info)];

/* A number's bytes, whatever its size. */
union number {
	u8 u8;
	u16 u16;
	u32 u32;
	u64 u64;
};

static u64 load(const struct member *member, const void *place)
{
	union number number;

	memcpy(&number, place, member->size);
	if (member->kind == SIGNED)
		return member->size == 1 ? (s8)number.u8 : (s16)number.u16;
	return member->size == 1 ? number.u8 : member->size == 2 ? number.u16 :
	       member->size == 4 ? number.u32 : number.u64;
}

static void store(const struct member *member, void *place, u64 value)
{
	union number number = { .u64 = value };

	if (member->size == 1)
		number.u8 = value;
	else if (member->size == 2)
		number.u16 = value;
	else if (member->size == 4)
		number.u32 = value;
	memcpy(place, &number, member->size);
}

static void write_text(FILE *file, const char *key, const char *bytes, size_t limit)
{
	fprintf(file, " %s=", key);
	for (const u8 *byte = (const u8 *)bytes; limit-- && *byte; byte++) {
		if (*byte > ' ' && *byte <= '~' && *byte != '%')
			fputc(*byte, file);
		else
			fprintf(file, "%%%02X", *byte);
	}
}

static bool differs(const struct member *member, const void *object, const void *usual)
{
	return !usual || memcmp(object + member->offset, usual + member->offset, member->size);
}

/* Without @usual, all of them. */
static void write_members(FILE *file, const struct member *member, const void *object,
			  const void *usual)
{
	for (; member->key; member++) {
		const void *place = object + member->offset;

		if (!differs(member, object, usual))
			continue;
		if (member->kind == NAME)
			write_text(file, member->key, place, member->size - 1);
		else if (member->kind == STRING)
			write_text(file, member->key, *(char *const *)place, MAX_TEXT_SIZE);
		else
			fprintf(file, member->kind == SIGNED ? " %s=%lld" : " %s=%llu", member->key,
				load(member, place));
	}
}

static void write_line(FILE *file, const char *start, const struct member *members,
		       const void *object)
{
	fputs(start, file);
	write_members(file, members, object, zeroes);
	fputc('\n', file);
}

void annotate_start(FILE *file, const struct trace_info *info)
{
	write_line(file, ANNOTATION_FIRST, start_members, info);
}

void annotate_end(FILE *file, const struct trace_info *info)
{
	for (size_t i = 0; i < info->nr_probe_costs; i++)
		write_line(file, ANNOTATION_PROBE, probe_members, &info->probe_costs[i]);
	write_line(file, ANNOTATION_LAST, end_members, info);
}

static void write_detail(FILE *file, const struct event *event)
{
	/* A priority event may have no detail, which is not the same as one of zeroes. */
	write_members(file, kinds[event->type].members, event->detail,
		      event->type == EVENT_PRIORITY ? NULL : zeroes);
	if (event->type == EVENT_CGROUP)
		write_text(file, "path", event->cgroup->path, MAX_TEXT_SIZE);
	if (event->type == EVENT_AFFINITY) {
		fputs(" mask=", file);
		for (u32 i = 0; i < event->affinity->nr_words; i++)
			fprintf(file, "%s%llx", i ? "," : "", event->affinity->words[i]);
	}
}

void annotate_event(FILE *file, const struct event *event, const struct event *line)
{
	bool needed = !line || event->detail;

	for (const struct member *member = event_members; member->key && !needed; member++)
		needed = differs(member, event, line);
	if (!needed)
		return;
	if (line)
		fputs(ANNOTATION_WITH, file);
	else
		fprintf(file, ANNOTATION_MARK "%s", kinds[event->type].word);
	write_members(file, event_members, event, line ?: &(struct event)EVENT_INIT);
	if (event->detail)
		write_detail(file, event);
	fputc('\n', file);
}

/* Returns a copy of the value of @key, decoded, or NULL if @text has none. */
static char *find_value(struct span text, const char *key)
{
	struct span word;
	char *value, *end;

	do {
		span_trim_start(&text);
		if (!span_size(text))
			return NULL;
		word = span_take_word(&text);
	} while (!span_take(&word, key) || !span_take(&word, "="));

	value = xzalloc(span_size(word) + 1);
	for (end = value; span_size(word); end++) {
		const char *at = word.start;
		bool escaped = span_size(word) >= 3 && *at == '%' && isxdigit((u8)at[1]) &&
			       isxdigit((u8)at[2]);

		*end = escaped ? strtol((char []){ at[1], at[2], 0 }, NULL, 16) : *at;
		word.start += escaped ? 3 : 1;
	}
	return value;
}

static bool parse_member(const struct member *member, void *place, const char *text)
{
	char *end;
	u64 value;

	if (member->kind == STRING) {
		free(*(char **)place);
		*(char **)place = xstrdup(text);
		return true;
	}
	if (member->kind == NAME)
		return (size_t)snprintf(place, member->size, "%s", text) < member->size;
	value = strtoull(text, &end, 10);
	if (end == text || *end || (member->highest && value > member->highest) ||
	    (member->kind == CPU && value >= MAX_CPUS && value != CPU_UNKNOWN))
		return false;
	store(member, place, value);
	return load(member, place) == value;
}

static bool parse_members(struct span text, const struct member *member, void *object)
{
	bool good = true;

	for (; member->key && good; member++) {
		char *value = find_value(text, member->key);

		good = !value || parse_member(member, object + member->offset, value);
		free(value);
	}
	return good;
}

bool annotation_parse_info(struct span text, struct trace_info *info)
{
	return parse_members(text, start_members, info) && parse_members(text, end_members, info);
}

bool annotation_parse_probe(struct span text, struct probe_cost *cost)
{
	return parse_members(text, probe_members, cost) && cost->probe;
}

static bool parse_mask(struct span text, struct event *event, struct arena *arena)
{
	char *mask = find_value(text, "mask"), *rest = mask;
	u64 words[MAX_CPUS / 64];
	struct event_affinity *affinity;
	u32 nr = 0;
	bool good;

	for (; rest && isxdigit((u8)*rest) && nr < ARRAY_SIZE(words); rest += *rest == ',')
		words[nr++] = strtoull(rest, &rest, 16);
	good = rest && !*rest;
	free(mask);
	affinity = arena_alloc(arena, sizeof(*affinity) + nr * sizeof(u64));
	affinity->nr_words = nr;
	memcpy(affinity->words, words, nr * sizeof(u64));
	event->affinity = affinity;
	return good;
}

bool annotation_parse_with(struct span text, struct event *event, struct arena *arena)
{
	size_t size = kinds[event->type].size;
	char *path;

	if (!parse_members(text, event_members, event))
		return false;
	if (is_wakeup_type(event->type))
		return event->context <= CONTEXT_UNKNOWN;
	if (event->type == EVENT_AFFINITY)
		return parse_mask(text, event, arena);
	if (!size || (event->type == EVENT_PRIORITY && !span_find(text, " nice=")))
		return true;

	path = event->type == EVENT_CGROUP ? find_value(text, "path") : NULL;
	event->detail = arena_alloc(arena, size + strlen(path ?: "") + 1);
	if (path)
		strcpy(((struct event_cgroup *)event->detail)->path, path);
	free(path);
	return parse_members(text, kinds[event->type].members, event->detail);
}

bool annotation_parse_event(struct span text, struct event *event, struct arena *arena)
{
	struct span word = span_take_word(&text);

	*event = (struct event)EVENT_INIT;
	for (; event->type < ARRAY_SIZE(kinds); event->type++) {
		const char *known = kinds[event->type].word;

		if (span_size(word) == strlen(known) && span_starts(word, known))
			return annotation_parse_with(text, event, arena);
	}
	return false;
}
