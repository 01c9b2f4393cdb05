// SPDX-License-Identifier: GPL-2.0-only
#include "native/decode.h"
#include "native/interrupts.h"
#include "trace/table.h"

#define ASSERT_SAME(a, b) _Static_assert((u32)(a) == (u32)(b), "events use the records' numbers")

ASSERT_SAME(STATE_DEAD, SCHEDMON_STATE_DEAD);
ASSERT_SAME(CONTEXT_HARDIRQ, SCHEDMON_CONTEXT_HARDIRQ);
ASSERT_SAME(TID_UNKNOWN, SCHEDMON_NO_TID);

#define new_detail(arena, type, ...) arena_copy(arena, &(type) { __VA_ARGS__ }, sizeof(type))

static inline s16 decode_prio(u8 prio)
{
	if (likely(prio < RECORD_PRIO_UNKNOWN))
		return prio;
	return prio == SCHEDMON_PRIO_DEADLINE ? -1 : PRIO_UNKNOWN;
}

static inline void decode_policy(struct event *event, u16 info)
{
	u8 policy = SCHEDMON_INFO_POLICY(info);

	event->policy = policy == RECORD_POLICY_UNKNOWN ? POLICY_UNKNOWN : policy;
	event->prio = decode_prio(SCHEDMON_INFO_PRIO(info));
}

static inline void decode_target(struct event *event, u8 type, u32 cpu)
{
	event->type = likely(cpu < MAX_CPUS) ? type : EVENT_OTHER;
	event->target_cpu = cpu;
}

static inline void decode_wakeup(struct event *event, u8 type, u16 info)
{
	decode_target(event, type, SCHEDMON_INFO_CPU(info));
	event->context = SCHEDMON_INFO_CONTEXT(info);
}

/* By each byte of a switch's @info. */
static struct { u8 state, policy; } switch_low[UINT8_MAX + 1];
static s16 switch_prio[UINT8_MAX + 1];

static void __attribute__((__constructor__)) fill_switch_tables(void)
{
	for (int byte = 0; byte <= UINT8_MAX; byte++) {
		struct event event;

		decode_policy(&event, byte | byte << SCHEDMON_INFO_PRIO_SHIFT);
		switch_low[byte].state = min(SCHEDMON_INFO_STATE(byte), STATE_UNKNOWN);
		switch_low[byte].policy = event.policy;
		switch_prio[byte] = event.prio;
	}
}

static inline void decode_switch(struct event *event, u16 info)
{
	typeof(*switch_low) low = switch_low[(u8)info];

	event->type = EVENT_SWITCH;
	event->state = low.state;
	event->policy = low.policy;
	event->prio = switch_prio[SCHEDMON_INFO_PRIO(info)];
}

/* These have one slot, unless a later module has added to them. */
static void decode_short(struct event *event, const void *data, size_t size, struct arena *arena)
{
	const struct schedmon_record *head = data;

	if (head->type == SCHEDMON_REC_SWITCH)
		decode_switch(event, head->info);
	else
		decode_wakeup(event, head->type == SCHEDMON_REC_WAKING ? EVENT_WAKING :
				     EVENT_WAKEUP_NEW, head->info);
}

static void decode_migrate(struct event *event, const void *data, size_t size, struct arena *arena)
{
	const struct schedmon_migrate *record = data;

	decode_target(event, EVENT_MIGRATE, SCHEDMON_INFO_CPU(record->head.info));
	event->from_cpu = record->from_cpu < MAX_CPUS ? record->from_cpu : CPU_UNKNOWN;
}

static void decode_identity(struct event *event, const void *data, size_t size, struct arena *arena)
{
	const struct schedmon_identity *record = data;
	struct event_identity *identity = new_detail(arena, struct event_identity,
		.known = IDENTITY_NAME | IDENTITY_PID | IDENTITY_KTHREAD | IDENTITY_AUTOGROUP |
			 (record->cgroup_id ? IDENTITY_CGROUP : 0) |
			 (record->ns_tid ? IDENTITY_NS_TID | IDENTITY_PARENT : 0),
		.pid = record->pid,
		.parent_pid = record->parent_pid,
		.ns_tid = record->ns_tid,
		.old_tid = record->old_tid,
		.autogroup = record->autogroup,
		.autogroup_nice = SCHEDMON_TASK_AUTOGROUP_NICE(record->flags),
		.kthread = record->flags & SCHEDMON_TASK_KTHREAD,
		.cgroup_id = record->cgroup_id);

	memcpy(identity->name, record->name, strnlen(record->name, TASK_NAME_SIZE - 1));
	event->identity = identity;
	event->type = EVENT_IDENTITY;
	if (record->head.info == SCHEDMON_IDENTITY_MOVE && record->flags & SCHEDMON_TASK_MOVES_ALL)
		identity->known |= IDENTITY_ALL_CGROUP | IDENTITY_ALL_AUTOGROUP;
	if (record->head.info == SCHEDMON_IDENTITY_AUTOGROUP)
		identity->known |= IDENTITY_ALL_AUTOGROUP;
	if (record->head.info == SCHEDMON_IDENTITY_FORK)
		event->type = EVENT_FORK;
	if (record->head.info == SCHEDMON_IDENTITY_EXEC) {
		event->type = EVENT_EXEC;
		identity->known |= IDENTITY_OLD_TID;
	}
}

/* An identity that says nothing, until add_local_ids() has picked the recorder's namespace. */
static void decode_namespaces(struct event *event, const void *data, size_t size,
			      struct arena *arena)
{
	event->type = EVENT_IDENTITY;
	event->identity = arena_alloc(arena, sizeof(*event->identity));
}

static void add_local_ids(struct event *event, const union whole_record *whole, u32 pid_namespace)
{
	const struct schedmon_namespaces *record = (const void *)whole;
	struct event_identity *identity = event->detail;

	if (whole->head.type == SCHEDMON_REC_IDENTITY && pid_namespace == INITIAL_PID_NAMESPACE) {
		identity->known |= IDENTITY_LOCAL_IDS;
		identity->local_tid = event->tid;
		identity->local_pid = identity->pid;
	}
	if (whole->head.type != SCHEDMON_REC_NAMESPACES)
		return;
	for (int i = 0; i < min(record->head.info, record->head.slots - 1); i++) {
		if (record->levels[i].inode != pid_namespace)
			continue;
		identity->known |= IDENTITY_LOCAL_IDS;
		identity->local_tid = record->levels[i].tid;
		identity->local_pid = record->levels[i].pid;
	}
}

static void decode_priority(struct event *event, const void *data, size_t size, struct arena *arena)
{
	const struct schedmon_priority *record = data;
	struct event_priority *asked;

	event->type = EVENT_PRIORITY;
	decode_policy(event, record->head.info);
	asked = new_detail(arena, struct event_priority, record->nice, record->rt_priority,
			   decode_prio(record->normal_prio), record->donor);
	event->priority = asked;
	if (size < sizeof(*record))
		return;
	asked->runtime_ns = min(record->runtime_ns, TRACE_MAX_TIME_NS);
	asked->deadline_ns = min(record->deadline_ns, TRACE_MAX_TIME_NS);
	asked->period_ns = min(record->period_ns, TRACE_MAX_TIME_NS);
}

static void decode_affinity(struct event *event, const void *data, size_t size, struct arena *arena)
{
	const struct schedmon_affinity *record = data;
	size_t bytes = record->head.info * sizeof(u64);

	if (bytes > size - sizeof(*record) || bytes > MAX_CPUS / 8)
		return;
	event->type = EVENT_AFFINITY;
	event_add_detail(event, record->words, bytes, arena);
}

static void decode_cgroup(struct event *event, const void *data, size_t size, struct arena *arena)
{
	const struct schedmon_cgroup *record = data;
	struct event_cgroup *cgroup;

	event->type = EVENT_CGROUP;
	cgroup = event_add_detail(event, record->path,
				  strnlen(record->path, size - sizeof(*record)), arena);
	cgroup->id = record->id;
	cgroup->parent_id = record->parent_id;
	cgroup->quota_us = record->quota_us;
	cgroup->period_us = record->period_us;
	cgroup->weight = record->weight;
}

static void decode_settings(struct event *event, const void *data, size_t size, struct arena *arena)
{
	const struct schedmon_settings *record = data;
	struct event_cgroup *cgroup;

	event->type = EVENT_CGROUP;
	cgroup = event_add_detail(event, NULL, 0, arena);
	cgroup->id = record->id;
	cgroup->quota_us = record->quota_us;
	cgroup->period_us = record->period_us;
	cgroup->weight = record->weight;
	cgroup->burst_us = record->burst_us;
	cgroup->shares = record->shares;
	cgroup->idle = record->head.info & SCHEDMON_SETTINGS_IDLE;
	cgroup->v1 = record->head.info & SCHEDMON_SETTINGS_V1;
	cgroup->complete = true;
}

static void decode_throttle(struct event *event, const void *data, size_t size, struct arena *arena)
{
	const struct schedmon_throttle *record = data;
	bool starts = record->head.type == SCHEDMON_REC_THROTTLE;

	if (SCHEDMON_INFO_CPU(record->head.info) >= MAX_CPUS)
		return;
	event->cgroup = new_detail(arena, struct event_cgroup, .id = record->cgroup_id,
				   .quota_us = record->quota_us, .period_us = record->period_us);
	decode_target(event, starts ? EVENT_THROTTLE : EVENT_UNTHROTTLE,
		      SCHEDMON_INFO_CPU(record->head.info));
}

static void decode_pause(struct event *event, const void *data, size_t size, struct arena *arena)
{
	const struct schedmon_pause *record = data;

	if (record->head.info == SCHEDMON_PAUSE_OFFLINE) {
		event->type = EVENT_OFFLINE;
		event->current = TID_UNKNOWN;
		return;
	}
	event->type = EVENT_LOSS;
	event->loss = new_detail(arena, struct event_loss,
		.until_ns = record->length_ns ? event->time_ns + record->length_ns : 0,
		.cause = record->head.info == SCHEDMON_PAUSE_BUDGET ? LOSS_BUDGET : LOSS_DISABLED);
}

static void decode_loss(struct event *event, const void *data, size_t size, struct arena *arena)
{
	const struct record_loss *record = data;

	event->type = EVENT_LOSS;
	event->current = TID_UNKNOWN;
	event->loss = new_detail(arena, struct event_loss, record->events, record->until_ns,
				 min(record->head.info, LOSS_DAMAGED));
}

static void decode_event(struct event *event, const void *data, size_t size, struct arena *arena)
{
	const struct record_event *record = data;
	const u8 *bytes = record->bytes, *end = bytes + record->fields_size;
	struct event whole = {
		event->time_ns, record->head.running, event->tid, event->cpu, record->target_cpu,
		record->prio, record->head.info & UINT8_MAX, record->head.info >> 8,
		{ record->state }, record->policy, record->from_cpu,
	};

	event->flags = whole.flags;
	if (whole.type >= NR_EVENT_TYPES ||
	    sizeof(*record) + record->fields_size + record->array_size > size)
		return;
	if (event_kinds[whole.type].size && (record->fields_size || record->array_size))
		event_add_detail(&whole, end, record->array_size, arena);
	for_each_field(field, event_kinds[whole.type].fields) {
		if (field->size > end - bytes)
			break;
		field_copy(field, whole.detail + field->offset, bytes);
		bytes += field->size;
	}
	if (event_is_sound(&whole))
		*event = whole;
}

/* By the type of a record that the table of events lists: the type of its event, or 0. */
static u8 listed_types[UINT8_MAX + 1];

static void __attribute__((__constructor__)) find_listed_types(void)
{
	for (int type = 0; type < NR_EVENT_TYPES; type++)
		listed_types[event_kinds[type].record] = event_kinds[type].record ? type : 0;
}

static void decode_listed(struct event *event, const void *data, size_t size, struct arena *arena)
{
	const struct schedmon_record *head = data;
	const struct event_kind *kind = &event_kinds[listed_types[head->type]];
	size_t start = kind->record_size - kind->size;
	struct event whole = *event;

	whole.type = listed_types[head->type];
	if (kind->flags & KIND_OF_TARGET)
		whole.target_cpu = SCHEDMON_INFO_CPU(head->info);
	if (kind->size)
		whole.detail = memcpy(arena_alloc(arena, size - start + 1), data + start,
				      size - start);
	if (kind->array.count.key &&
	    field_load(&kind->array.count, whole.detail) >
	    min(kind->array.count.highest, (size - kind->record_size) / sizeof(u64)))
		return;
	if (event_is_sound(&whole))
		*event = whole;
}

/* The records that need more than a copy. */
static const struct decoder {
	void (*decode)(struct event *event, const void *record, size_t size, struct arena *arena);
	size_t size;		/* the least */
	bool anywhere;		/* it may be of no CPU */
} decoders[UINT8_MAX + 1] = {
	[SCHEDMON_REC_SWITCH] = { decode_short, SCHEDMON_SLOT_SIZE },
	[SCHEDMON_REC_WAKING] = { decode_short, SCHEDMON_SLOT_SIZE },
	[SCHEDMON_REC_WAKEUP_NEW] = { decode_short, SCHEDMON_SLOT_SIZE },
	[SCHEDMON_REC_MIGRATE] = { decode_migrate, sizeof(struct schedmon_migrate) },
	[SCHEDMON_REC_IDENTITY] = { decode_identity, sizeof(struct schedmon_identity), true },
	[SCHEDMON_REC_PRIORITY] = { decode_priority, 2 * SCHEDMON_SLOT_SIZE, true },
	[SCHEDMON_REC_AFFINITY] = { decode_affinity, sizeof(struct schedmon_affinity), true },
	[SCHEDMON_REC_CGROUP] = { decode_cgroup, sizeof(struct schedmon_cgroup), true },
	[SCHEDMON_REC_THROTTLE] = { decode_throttle, sizeof(struct schedmon_throttle) },
	[SCHEDMON_REC_UNTHROTTLE] = { decode_throttle, sizeof(struct schedmon_throttle) },
	[SCHEDMON_REC_PAUSE] = { decode_pause, sizeof(struct schedmon_pause) },
	[SCHEDMON_REC_SETTINGS] = { decode_settings, sizeof(struct schedmon_settings), true },
	[SCHEDMON_REC_NAMESPACES] = { decode_namespaces, SCHEDMON_SLOT_SIZE, true },
	[SCHEDMON_REC_INTERRUPT] = { decode_interrupt, sizeof(struct schedmon_interrupt) },
	[SCHEDMON_REC_STEAL] = { decode_steal, sizeof(struct schedmon_steal) },
	[SCHEDMON_REC_LATE_TIMER] = { decode_late_timer, sizeof(struct schedmon_late_timer) },
	[SCHEDMON_REC_RECLAIM] = { decode_reclaim, SCHEDMON_SLOT_SIZE },
	[SCHEDMON_REC_RECLAIMED] = { decode_reclaim, SCHEDMON_SLOT_SIZE },
	[SCHEDMON_REC_BUDGET] = { decode_budget, sizeof(struct schedmon_budget) },
	[RECORD_LOSS] = { decode_loss, sizeof(struct record_loss) },
	[RECORD_EVENT] = { decode_event, sizeof(struct record_event), true },
};

static __out_of_line void decode_rare(struct event *event, const struct schedmon_record *head,
				      const struct slot *tail, u32 pid_namespace,
				      struct arena *arena)
{
	const struct event_kind *kind = &event_kinds[listed_types[head->type]];
	struct decoder decoder = decoders[head->type];
	size_t size = head->slots * sizeof(struct slot);
	bool of_no_cpu = event->cpu == CPU_UNKNOWN;
	union whole_record record;

	if (kind->record)
		decoder = (struct decoder){ decode_listed, kind->record_size,
					    kind->flags & KIND_ANYWHERE };
	event->type = EVENT_OTHER;
	if (of_no_cpu || head->type >= SCHEDMON_REC_USER)
		event->flags = EVENT_F_IMPLIED;
	if (of_no_cpu)
		event->current = TID_UNKNOWN;
	if (!decoder.decode || size < decoder.size || (of_no_cpu && !decoder.anywhere))
		return;
	record.head = *head;
	for (int i = 1; i < head->slots; i++)
		record.slots[i] = *tail++;
	decoder.decode(event, &record, size, arena);
	add_local_ids(event, &record, pid_namespace);
}

/* Returns how many slots of @tails the run has used. */
static size_t decode_run(const struct run *run, const struct schedmon_record *head,
			 const struct slot *tails, u32 pid_namespace, struct event *event,
			 struct arena *arena)
{
	const struct schedmon_record *end = head + run->nr_records;
	/* Records of no CPU all go to decode_rare(), which refuses those that need one. */
	u16 mask = run->cpu == CPU_UNKNOWN ? 0 : UINT16_MAX;
	struct event blank = EVENT_INIT;
	u64 time_ns = run->start_ns;
	size_t used = 0;

	blank.cpu = run->cpu;
	for (; head < end; head++, event++) {
		/* Both in one test: a record's type, and that it has a single slot. */
		u16 kind = (head->type | head->slots << 8) & mask, info = head->info;

		time_ns += head->delta;
		memcpy(event, &blank, sizeof(blank));
		event->time_ns = time_ns;
		event->current = head->running;
		event->tid = head->tid;

		if (kind == (SCHEDMON_REC_SWITCH | 1 << 8)) {
			decode_switch(event, info);
		} else if (kind == (SCHEDMON_REC_WAKING | 1 << 8) &&
			   likely(SCHEDMON_INFO_CPU(info) < MAX_CPUS)) {
			decode_wakeup(event, EVENT_WAKING, info);
		} else {
			decode_rare(event, head, head->slots > 1 ? tails + used : NULL,
				    pid_namespace, arena);
			used += head->slots - 1;
		}
	}
	return used;
}

void decode_batch_in(const struct batch *batch, u32 pid_namespace, struct merge *merge)
{
	size_t nr_heads = 0, nr_tails = 0;

	array_for_each(run, &batch->runs) {
		struct event *events;

		if (!run->nr_records)
			continue;
		events = merge_reserve(merge, run->cpu, run->nr_records);
		nr_tails += decode_run(run, batch->heads.items + nr_heads,
				       batch->tails.nr ? batch->tails.items + nr_tails : NULL,
				       pid_namespace, events, merge_arena(merge, run->cpu));
		merge_commit(merge, run->cpu, run->nr_records);
		nr_heads += run->nr_records;
	}
}

bool decode_in_order(const struct batch *batch, struct decoded *decoded)
{
	size_t nr_heads = 0, nr_tails = 0;

	arena_free(&decoded->details);
	decoded->runs.nr = 0;
	array_reserve(&decoded->by_run, batch->heads.nr);
	array_reserve(&decoded->events, batch->heads.nr);
	array_for_each(run, &batch->runs) {
		array_push(&decoded->runs, { nr_heads, nr_heads + run->nr_records });
		if (!run->nr_records)
			continue;
		nr_tails += decode_run(run, batch->heads.items + nr_heads,
				       batch->tails.nr ? batch->tails.items + nr_tails : NULL, 0,
				       decoded->by_run.items + nr_heads, &decoded->details);
		nr_heads += run->nr_records;
	}
	decoded->events.nr = 0;
	for (size_t i = 0; i < nr_heads; i++) {
		size_t run = batch->order.items[i];

		if (run >= decoded->runs.nr ||
		    decoded->runs.items[run].next == decoded->runs.items[run].end)
			return false;
		decoded->events.items[i] = decoded->by_run.items[decoded->runs.items[run].next++];
	}
	decoded->events.nr = nr_heads;
	return true;
}

void decoded_free(struct decoded *decoded)
{
	array_free(&decoded->events);
	array_free(&decoded->by_run);
	array_free(&decoded->runs);
	arena_free(&decoded->details);
}

void decode_batch(const struct batch *batch, struct merge *merge)
{
	decode_batch_in(batch, 0, merge);
}
