// SPDX-License-Identifier: GPL-2.0-only
/*
 * The quick way reads forwards, trusts the line's end to stop it, and gives up on anything unusual.
 * The fuzz target for text checks that it never differs from the general one.
 */
#include "import/dialect.h"
#include "import/text/fields.h"
#include "import/text/graph.h"
#include "import/text/parse.h"

/* So that any number that is taken fits a tid. */
#define MAX_DIGITS	9

#define take(at, literal) \
	(!memcmp(*(at), literal, sizeof(literal) - 1) && (*(at) += sizeof(literal) - 1))
#define take_name(at, name, key) \
	(take_up_to_key(at, name, sizeof(key) - 1) && take(at, key))

static __always_inline void skip_spaces(const char **at)
{
	while (take(at, "    "))
		;
	while (**at == ' ')
		++*at;
}

static __always_inline bool take_number(const char **at, u32 *number)
{
	const char *start = *at, *end = start;
	u32 value = 0, digit;

	for (; (digit = (u8)*end - '0') <= 9; end++)
		value = value * 10 + digit;
	*number = value;
	*at = end;
	return (size_t)(end - start - 1) < MAX_DIGITS;
}

static __always_inline bool take_prio(const char **at, s16 *prio)
{
	u32 number;

	if (likely(take(at, "120"))) {
		*prio = PRIO_NICE_0;
		return true;
	}
	if (!take_number(at, &number) || number > INT16_MAX)
		return false;
	*prio = number;
	return true;
}

/* Copies all that a name could be, and then clears what follows this one. */
static __always_inline void copy_name(struct traced_name *name, const char *start, size_t size)
{
	static const u8 masks[2 * TASK_NAME_SIZE] = { [0 ... TASK_NAME_SIZE - 1] = 0xff };
	u64 words[2], mask[2];

	memcpy(words, start, sizeof(words));
	memcpy(mask, masks + TASK_NAME_SIZE - size, sizeof(mask));
	words[0] &= mask[0];
	words[1] &= mask[1];
	memcpy(name->text, words, sizeof(words));
	name->known = true;
}

/* Only a name with no "=" in it: that cannot imitate the key that follows. */
static __always_inline bool take_up_to_key(const char **at, struct traced_name *name,
					   size_t key_size)
{
	const char *equals = memchr(*at, '=', TASK_NAME_SIZE - 1 + key_size);
	size_t size = equals ? equals + 1 - *at - key_size : SIZE_MAX;

	if (size >= TASK_NAME_SIZE || !memcmp(*at, "ARRAY[", 6))
		return false;
	copy_name(name, *at, size);
	*at += size;
	return true;
}

static __always_inline bool take_state(const char **at, const char *end, struct tracepoint *point)
{
	const char *start = *at;

	if (take(at, "S ") || take(at, "R ")) {
		point->value = *start == 'S';
		return true;
	}
	while (*at < end && **at != ' ')
		++*at;
	return dialect_parse_state(point, start, *at - start, false) && take(at, " ");
}

static bool take_switch(const char *at, const char *end, struct tracepoint *point)
{
	return take(&at, "prev_comm=") && take_name(&at, &point->other_name, " prev_pid=") &&
	       at < end && take_number(&at, &point->other_tid) &&
	       take(&at, " prev_prio=") && take_prio(&at, &point->other_prio) &&
	       take(&at, " prev_state=") && take_state(&at, end, point) &&
	       take(&at, "==> next_comm=") && take_name(&at, &point->name, " next_pid=") &&
	       at < end && take_number(&at, &point->event.tid) &&
	       take(&at, " next_prio=") && take_prio(&at, &point->event.prio) && at == end;
}

static bool take_wakeup(const char *at, const char *end, struct tracepoint *point)
{
	u32 cpu;

	if (!take(&at, "comm=") || !take_name(&at, &point->name, " pid=") || at >= end ||
	    !take_number(&at, &point->event.tid) || !take(&at, " prio=") ||
	    !take_prio(&at, &point->event.prio) || !take(&at, " target_cpu=") ||
	    !take_number(&at, &cpu))
		return false;
	point->event.target_cpu = cpu;
	return at == end && cpu < MAX_CPUS;
}

static __always_inline bool take_tgid(const char **at, u32 *tgid)
{
	if (!take(at, "("))
		return true;
	if (take(at, "-------) ") || take(at, "-----) "))
		return true;
	skip_spaces(at);
	return take_number(at, tgid) && take(at, ") ");
}

/* A time would start with a digit, and flags never do. */
static __always_inline bool take_flags(const char **at, struct tracepoint *point)
{
	struct span flags = { *at, *at };

	if (!is_digit(**at)) {
		while (*flags.end >= '.' && *flags.end != ':' && *flags.end != ']')
			flags.end++;
		if (*flags.end != ' ')
			return false;
	}
	text_set_flags(point, flags);
	*at = flags.end;
	return true;
}

static __always_inline bool take_time(const char **at, u64 *time_ns)
{
	const char *decimals;
	u32 seconds, fraction;

	if (!take_number(at, &seconds) || !take(at, "."))
		return false;
	decimals = *at;
	if (!take_number(at, &fraction) || (*at - decimals != 6 && *at - decimals != 9))
		return false;
	*time_ns = seconds * NSEC_PER_SEC + fraction * (*at - decimals == 6 ? NSEC_PER_USEC : 1);
	return take(at, ":");
}

/* Returns what follows the time, or NULL. */
static const char *take_header(struct span line, struct tracepoint *point)
{
	const char *at = line.start + NAME_COLUMNS;
	u32 cpu;

	/* perf prints -1 for a task that is gone. */
	if (span_size(line) <= NAME_COLUMNS || *line.start == '#' || at[-1] == ' ' ||
	    at[-1] == '/' || !take(&at, "-") || !take_number(&at, &point->event.current))
		return NULL;
	skip_spaces(&at);
	if (!take_tgid(&at, &point->tgid) || !take(&at, "[") || !take_number(&at, &cpu) ||
	    cpu >= MAX_CPUS || !take(&at, "] ") || !take_flags(&at, point))
		return NULL;
	point->event.cpu = cpu;
	skip_spaces(&at);
	if (!take_time(&at, &point->event.time_ns) || at - line.start > MAX_HEADER_SIZE)
		return NULL;
	return at;
}

void text_name_waker(struct tracepoint *point, struct span comm)
{
	span_trim_start(&comm);
	/* Tracers print "<...>", "<1234>" or ":1234" for a name that they do not have. */
	if (span_size(comm) && *comm.start != '<' && *comm.start != ':')
		traced_name_set(&point->other_name, comm.start, span_size(comm));
}

static void parse_fields(struct parsed_line *parsed)
{
	const struct text_header *header = &parsed->header;
	const struct tracepoint_kind *kind = text_find_kind(header->event);

	if (kind && is_wakeup_type(kind->type) && span_size(header->comm) <= NAME_COLUMNS)
		text_name_waker(&parsed->point, header->comm);
	parsed->has_fields = kind && text_parse_fields(kind, header->fields, &parsed->point);
	/* Only the scheduler's events are worth a warning if they cannot be read. */
	parsed->kind = kind && kind->extra && !parsed->has_fields ? NULL : kind;
}

void text_parse_line(struct parsed_line *parsed)
{
	parsed->has_header = !span_starts(parsed->line, "# ") &&
			     (text_parse_header(parsed->line, &parsed->header, &parsed->point) ||
			      graph_parse_header(parsed->line, &parsed->header, &parsed->point));
	if (parsed->has_header)
		parse_fields(parsed);
}

static void name_waker_quickly(struct tracepoint *point, const char *comm)
{
	const char *start = comm;

	skip_spaces(&start);
	if (start == comm || *start == '\t' || *start == '<' || *start == ':')
		text_name_waker(point, (struct span){ start, comm + NAME_COLUMNS });
	else
		copy_name(&point->other_name, start, comm + NAME_COLUMNS - start);
}

void text_parse_quickly(struct parsed_line *parsed)
{
	struct text_header *header = &parsed->header;
	struct tracepoint *point = &parsed->point;
	struct span line = parsed->line;
	enum event_type type;
	const char *at, *event;

	tracepoint_init(point, EVENT_OTHER);
	at = take_header(line, point);
	if (!at)
		return text_parse_line(parsed);
	parsed->has_header = true;
	header->in_ticks = false;
	header->comm = (struct span){ line.start, line.start + NAME_COLUMNS };
	event = at + 1;
	type = take(&at, " sched_switch: ") ? EVENT_SWITCH :
	       take(&at, " sched_waking: ") ? EVENT_WAKING :
	       take(&at, " sched_wakeup: ") ? EVENT_WAKEUP : EVENT_OTHER;
	if (type == EVENT_OTHER) {
		text_take_event((struct span){ at, line.end }, header);
		return parse_fields(parsed);
	}
	header->event = (struct span){ event, at - strlen(": ") };
	skip_spaces(&at);
	header->fields = (struct span){ at, line.end };
	if (!(type == EVENT_SWITCH ? take_switch : take_wakeup)(at, line.end, point))
		return text_parse_line(parsed);
	if (type != EVENT_SWITCH)
		name_waker_quickly(point, line.start);
	point->event.type = type;
	parsed->kind = &tracepoint_kinds[type];
	parsed->has_fields = true;
}
