// SPDX-License-Identifier: GPL-2.0-only
#include "native/encode.h"
#include "native/write.h"
#include "trace/table.h"

/* Most events are switches and wakeups that the module's record of one slot can hold. */
static bool encode_frequent(struct schedmon_record *head, const struct event *event)
{
	u8 policy = event->policy == POLICY_UNKNOWN ? RECORD_POLICY_UNKNOWN : event->policy;
	u8 prio = event->prio == PRIO_UNKNOWN ? RECORD_PRIO_UNKNOWN : event->prio;

	if (event->flags || event->cpu >= MAX_CPUS || event->from_cpu != CPU_UNKNOWN)
		return false;
	if (event->type == EVENT_SWITCH) {
		head->type = SCHEDMON_REC_SWITCH;
		head->info = event->state | policy << SCHEDMON_INFO_POLICY_SHIFT |
			     prio << SCHEDMON_INFO_PRIO_SHIFT;
		return event->target_cpu == CPU_UNKNOWN &&
		       (event->policy == POLICY_UNKNOWN || policy < RECORD_POLICY_UNKNOWN) &&
		       (event->prio == PRIO_UNKNOWN ||
			(event->prio >= -1 && event->prio < RECORD_PRIO_UNKNOWN));
	}
	head->type = event->type == EVENT_WAKING ? SCHEDMON_REC_WAKING : SCHEDMON_REC_WAKEUP_NEW;
	head->info = event->target_cpu | event->context << SCHEDMON_INFO_CONTEXT_SHIFT;
	return (event->type == EVENT_WAKING || event->type == EVENT_WAKEUP_NEW) &&
	       event->target_cpu < MAX_CPUS && event->prio == PRIO_UNKNOWN &&
	       event->policy == POLICY_UNKNOWN;
}

static void encode_detail(struct record_event *record, const struct event *event)
{
	const struct event_kind *kind = &event_kinds[event->type];
	size_t room;

	for_each_field(field, kind->fields) {
		memcpy(record->bytes + record->fields_size, event->detail + field->offset,
		       field->size);
		record->fields_size += field->size;
	}
	/* A byte that no field reads tells an empty detail from none. */
	if (!record->fields_size)
		record->bytes[record->fields_size++] = 0;
	room = sizeof(union whole_record) - sizeof(*record) - record->fields_size;
	record->array_size = min(event_array_size(event), room);
	memcpy(record->bytes + record->fields_size, event->detail + kind->array.offset,
	       record->array_size);
}

void encode_event(struct batch *batch, const struct event *event)
{
	struct schedmon_record head = { .slots = 1, .running = event->current, .tid = event->tid };
	union {
		struct record_event record;
		u8 bytes[sizeof(union whole_record)];
	} whole;
	size_t size;

	if (encode_frequent(&head, event))
		return batch_add(batch, event->cpu, event->time_ns, &head);
	head.type = RECORD_EVENT;
	head.info = event->type | event->flags << 8;
	whole.record = (struct record_event){ head, event->target_cpu, event->from_cpu, event->prio,
					      event->policy, event->state };
	if (event->detail)
		encode_detail(&whole.record, event);
	size = sizeof(whole.record) + whole.record.fields_size + whole.record.array_size;
	whole.record.head.slots = DIV_ROUND_UP(size, SCHEDMON_SLOT_SIZE);
	memset(whole.bytes + size, 0, -size % SCHEDMON_SLOT_SIZE);
	batch_add(batch, event->cpu, event->time_ns, &whole.record.head);
}

_Static_assert(CHUNK_GOOD_RECORDS <= UINT16_MAX, "an order has 16 bits for each event's run");

bool encoder_add(struct encoder *encoder, const struct event *event)
{
	u16 index = event->cpu < MAX_CPUS ? event->cpu + 1 : 0;
	struct batch *lane;

	while (encoder->lanes.nr <= index)
		array_add(&encoder->lanes);
	lane = &encoder->lanes.items[index];
	encode_event(lane, event);
	array_push(&encoder->order, { index, lane->runs.nr - 1 });
	encoder->nr_slots += array_last(&lane->heads)->slots;
	return encoder->nr_slots >= CHUNK_GOOD_RECORDS;
}

#define append(to, from) do {								\
	array_reserve(to, (to)->nr + (from)->nr + 1);					\
	if ((from)->nr)									\
		memcpy((to)->items + (to)->nr, (from)->items, (from)->nr * sizeof(*(to)->items)); \
	(to)->nr += (from)->nr;								\
} while (0)

void encoder_flush(struct encoder *encoder, struct batch *batch)
{
	ARRAY(u16) first_runs = {};

	array_for_each(lane, &encoder->lanes) {
		array_push(&first_runs, batch->runs.nr);
		append(&batch->runs, &lane->runs);
		append(&batch->heads, &lane->heads);
		append(&batch->tails, &lane->tails);
		batch_clear(lane);
	}
	array_for_each(place, &encoder->order)
		array_push(&batch->order, first_runs.items[place->lane] + place->run);
	array_free(&first_runs);
	encoder->order.nr = 0;
	encoder->nr_slots = 0;
}

void encoder_free(struct encoder *encoder)
{
	array_for_each(lane, &encoder->lanes)
		batch_free(lane);
	array_free(&encoder->lanes);
	array_free(&encoder->order);
}
