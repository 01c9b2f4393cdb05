// SPDX-License-Identifier: GPL-2.0-only
#include "export/perfetto_bundle.h"
#include "output/escape.h"

#define BUNDLE_EVENTS	512
#define NAME_SLOTS	256
#define MAX_VARINT	10
/* A name with each byte escaped, and six numbers. */
#define MAX_EVENT		(2 + 4 * TASK_NAME_SIZE + 6 * MAX_VARINT)
#define MAX_FRAMING		128

/* The keys of fields, which say whether a number follows, or a size and so many bytes. */
#define NUMBER(field)		((field) << 3)
#define BYTES(field)		((field) << 3 | 2)
#define TRACE_PACKET		BYTES(1)
#define PACKET_FTRACE_EVENTS	BYTES(1)
#define PACKET_SEQUENCE_ID	NUMBER(10)
#define BUNDLE_CPU		NUMBER(1)
#define BUNDLE_EVENT		BYTES(2)
#define BUNDLE_LOST_EVENTS	NUMBER(3)
#define BUNDLE_COMPACT_SCHED	BYTES(4)
#define EVENT_TIMESTAMP		NUMBER(1)
#define EVENT_PID		NUMBER(2)
#define EVENT_MIGRATE_TASK	BYTES(491)
#define MIGRATE_COMM		BYTES(1)
#define MIGRATE_PID		NUMBER(2)
#define MIGRATE_PRIO		NUMBER(3)
#define MIGRATE_ORIG_CPU	NUMBER(4)
#define MIGRATE_DEST_CPU	NUMBER(5)

/* The fields of CompactSched. */
enum {
	SWITCH_TIMESTAMP = 1,
	SWITCH_PREV_STATE,
	SWITCH_NEXT_PID,
	SWITCH_NEXT_PRIO,
	INTERN_TABLE,
	SWITCH_NEXT_COMM_INDEX,
	WAKING_TIMESTAMP,
	WAKING_PID,
	WAKING_TARGET_CPU,
	WAKING_PRIO,
	WAKING_COMM_INDEX,
	WAKING_COMMON_FLAGS,
};

/* Seven bits to the byte, the lowest first. Each write_*() returns where it has ended. */
static inline char *write_varint(char *at, u64 value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = value | 0x80;
	*at = value;
	return at + 1;
}

static inline char *write_number(char *at, u8 key, u64 number)
{
	*at = key;
	return write_varint(at + 1, number);
}

/* Returns the place for the field's content, after one byte for its size. */
static inline char *open_field(char *at, u32 key)
{
	return write_varint(at, key) + 1;
}

static __out_of_line char *close_long_field(char *content, size_t size)
{
	char head[MAX_VARINT];
	size_t head_size = write_varint(head, size) - head;

	memmove(content - 1 + head_size, content, size);
	return mempcpy(content - 1, head, head_size) + size;
}

static inline char *close_field(char *content, char *end)
{
	if (end - content >= 0x80)
		return close_long_field(content, end - content);
	content[-1] = end - content;
	return end;
}

#define write_column(at, field, events, member) ({	\
	char *content = open_field(at, BYTES(field));	\
	char *end = content;				\
							\
	array_for_each(event, events)			\
		end = write_varint(end, event->member);	\
	close_field(content, end);			\
})

static char *write_name(char *at, u8 key, const char name[TASK_NAME_SIZE])
{
	char *content = open_field(at, key);
	u64 words[2];

	memcpy(words, name, sizeof(words));
	if (unlikely((words[0] | words[1]) & 0x8080808080808080))
		return close_field(content, stpcpy(content, escape(ESCAPE_UTF8, name)));
	memcpy(content, words, sizeof(words));
	return close_field(content, content + strlen(name));
}

/* A name whose slot another has taken is only listed twice, and a few are not worth comparing. */
static char *write_names(char *at, struct bundle *bundle)
{
	const struct compact_event *slots[NAME_SLOTS];
	bool many = bundle->nr_events > 8;
	u16 nr = 0;

	if (many)
		memset(slots, 0, sizeof(slots));
	for (int form = 0; form < IN_FULL; form++) {
		array_for_each(event, &bundle->compact[form]) {
			size_t i = (u32)event->pid % NAME_SLOTS;

			if (many && slots[i] &&
			    !memcmp(slots[i]->name, event->name, TASK_NAME_SIZE)) {
				event->name_index = slots[i]->name_index;
				continue;
			}
			slots[i] = event;
			event->name_index = nr++;
			at = write_name(at, BYTES(INTERN_TABLE), event->name);
		}
	}
	return at;
}

static char *write_compact(char *at, struct bundle *bundle)
{
	typeof(*bundle->compact) switches = bundle->compact[COMPACT_SWITCH];
	typeof(*bundle->compact) wakings = bundle->compact[COMPACT_WAKING];
	char *compact = open_field(at, BUNDLE_COMPACT_SCHED);

	at = write_names(compact, bundle);
	if (switches.nr) {
		at = write_column(at, SWITCH_TIMESTAMP, &switches, delta_ns);
		at = write_column(at, SWITCH_PREV_STATE, &switches, prev_state);
		at = write_column(at, SWITCH_NEXT_PID, &switches, pid);
		at = write_column(at, SWITCH_NEXT_PRIO, &switches, prio);
		at = write_column(at, SWITCH_NEXT_COMM_INDEX, &switches, name_index);
	}
	if (wakings.nr) {
		at = write_column(at, WAKING_TIMESTAMP, &wakings, delta_ns);
		at = write_column(at, WAKING_PID, &wakings, pid);
		at = write_column(at, WAKING_TARGET_CPU, &wakings, target_cpu);
		at = write_column(at, WAKING_PRIO, &wakings, prio);
		at = write_column(at, WAKING_COMM_INDEX, &wakings, name_index);
		at = write_column(at, WAKING_COMMON_FLAGS, &wakings, common_flags);
	}
	return close_field(compact, at);
}

void bundle_flush(struct bundle *bundle)
{
	size_t nr_compact = bundle->compact[COMPACT_SWITCH].nr + bundle->compact[COMPACT_WAKING].nr;
	size_t full_size = bundle->full.bytes.nr;
	char *packet, *events, *at;

	if (!bundle->nr_events && !bundle->lost)
		return;
	at = strbuf_room(bundle->out, MAX_FRAMING + full_size + nr_compact * MAX_EVENT);
	packet = open_field(at, TRACE_PACKET);
	events = open_field(packet, PACKET_FTRACE_EVENTS);
	at = write_number(events, BUNDLE_CPU, bundle->cpu);
	if (full_size)
		at = mempcpy(at, bundle->full.bytes.items, full_size);
	if (bundle->lost)
		at = write_number(at, BUNDLE_LOST_EVENTS, true);
	if (nr_compact)
		at = write_compact(at, bundle);
	at = write_number(close_field(events, at), PACKET_SEQUENCE_ID, SEQUENCE_ID);
	strbuf_end_at(bundle->out, close_field(packet, at));

	memset(bundle->last_ns, 0, sizeof(bundle->last_ns));
	bundle->compact[COMPACT_SWITCH].nr = 0;
	bundle->compact[COMPACT_WAKING].nr = 0;
	strbuf_clear(&bundle->full);
	bundle->nr_events = 0;
	bundle->lost = false;
}

/* Makes room for an event. Returns the time since the bundle's last of that form. */
static inline u64 admit(struct bundle *bundle, enum form form, u64 time_ns)
{
	bool flush = bundle->nr_events == BUNDLE_EVENTS || time_ns < bundle->last_ns[form];
	u64 delta_ns;

	flush |= (form < COMPACT_WAKING) & (bundle->last_ns[COMPACT_WAKING] == time_ns);
	flush |= (form < IN_FULL) & (bundle->last_ns[IN_FULL] == time_ns);
	if (flush)
		bundle_flush(bundle);
	delta_ns = time_ns - bundle->last_ns[form];
	bundle->last_ns[form] = time_ns;
	bundle->nr_events++;
	return delta_ns;
}

struct compact_event *bundle_add(struct bundle *bundle, enum form form, u64 time_ns)
{
	u64 delta_ns = admit(bundle, form, time_ns);
	typeof(*bundle->compact) *events = &bundle->compact[form];

	array_reserve(events, events->nr + 1);
	events->items[events->nr].delta_ns = delta_ns;
	return &events->items[events->nr++];
}

void bundle_add_migration(struct bundle *bundle, const struct migration *migration)
{
	char *event, *body, *at;

	admit(bundle, IN_FULL, migration->time_ns);
	event = open_field(strbuf_room(&bundle->full, MAX_FRAMING + MAX_EVENT), BUNDLE_EVENT);
	at = write_number(event, EVENT_TIMESTAMP, migration->time_ns);
	at = write_number(at, EVENT_PID, migration->current);
	body = open_field(at, EVENT_MIGRATE_TASK);
	at = write_name(body, MIGRATE_COMM, migration->name);
	at = write_number(at, MIGRATE_PID, migration->pid);
	at = write_number(at, MIGRATE_PRIO, migration->prio);
	at = write_number(at, MIGRATE_ORIG_CPU, migration->from);
	at = write_number(at, MIGRATE_DEST_CPU, migration->to);
	strbuf_end_at(&bundle->full, close_field(event, close_field(body, at)));
}

void bundle_add_full(struct bundle *bundle, const Pf__Event *event)
{
	size_t size = pf__event__get_packed_size(event);
	char *at;

	admit(bundle, IN_FULL, event->timestamp);
	at = write_number(strbuf_room(&bundle->full, 1 + MAX_VARINT + size), BUNDLE_EVENT, size);
	strbuf_end_at(&bundle->full, at + pf__event__pack(event, (u8 *)at));
}

void bundle_free(struct bundle *bundle)
{
	for (int form = 0; form < IN_FULL; form++)
		array_free(&bundle->compact[form]);
	strbuf_free(&bundle->full);
}
