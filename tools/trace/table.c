// SPDX-License-Identifier: GPL-2.0-only
#include "trace/records.h"
#include "trace/source.h"
#include "trace/table.h"

/* The parts of a row. A detail can simply be the whole record: RECORD(N, x), DETAIL(x, ...). */
#define RECORD(number, type)	.record = (number), .record_size = sizeof(struct type)
#define DETAIL(type, list)	.size = sizeof(struct type), .fields = (list)
#define TEXT(type, member)	.array = { #member, offsetof(struct type, member) }
#define WORDS(key, type, member, count, most) \
	.array = { key, offsetof(struct type, member), FIELD(type, count, most) }

static const struct field identity_fields[] = {
	FIELD(event_identity, known), FIELD(event_identity, pid), FIELD(event_identity, parent_pid),
	FIELD(event_identity, ns_tid), FIELD(event_identity, old_tid),
	FIELD(event_identity, kthread), FIELD(event_identity, local_tid),
	FIELD(event_identity, local_pid), FIELD(event_identity, autogroup),
	FIELD(event_identity, autogroup_nice), FIELD(event_identity, cgroup_id),
	FIELD(event_identity, name), {}
}, priority_fields[] = {
	FIELD(event_priority, nice), FIELD(event_priority, rt_priority),
	FIELD(event_priority, normal_prio), FIELD(event_priority, donor_tid),
	FIELD(event_priority, runtime_ns, TRACE_MAX_TIME_NS),
	FIELD(event_priority, deadline_ns, TRACE_MAX_TIME_NS),
	FIELD(event_priority, period_ns, TRACE_MAX_TIME_NS), {}
}, cgroup_fields[] = {
	FIELD(event_cgroup, id), FIELD(event_cgroup, parent_id), FIELD(event_cgroup, quota_us),
	FIELD(event_cgroup, period_us), FIELD(event_cgroup, weight), FIELD(event_cgroup, burst_us),
	FIELD(event_cgroup, shares), FIELD(event_cgroup, idle), FIELD(event_cgroup, v1),
	FIELD(event_cgroup, complete), {}
}, loss_fields[] = {
	FIELD(event_loss, events), FIELD(event_loss, until_ns),
	FIELD(event_loss, cause, LOSS_DAMAGED), {}
}, cost_fields[] = {
	FIELD(event_cost, probe_ns), FIELD(event_cost, reader_ns), {}
}, balance_fields[] = {
	FIELD(event_balance, attempts), FIELD(event_balance, balanced),
	FIELD(event_balance, failed), FIELD(event_balance, tasks_pulled), {}
}, interrupt_fields[] = {
	FIELD(event_interrupt, ns, TRACE_MAX_TIME_NS), FIELD(event_interrupt, ago_ns),
	FIELD(event_interrupt, kind, SOFTIRQ), FIELD(event_interrupt, scattered), {}
}, budget_fields[] = {
	FIELD(event_budget, left_ns, TRACE_MAX_TIME_NS), {}
}, stack_fields[] = {
	FIELD(event_stack, id), {}
}, sleep_fields[] = {
	FIELD(event_sleep, kernel_stack), FIELD(event_sleep, user_stack),
	FIELD(event_sleep, object_id), FIELD(event_sleep, kind, OBJECT_SOCKET),
	FIELD(event_sleep, io_wait), {}
}, late_timer_fields[] = {
	FIELD(event_late_timer, late_ns), {}
};

const struct event_kind event_kinds[NR_EVENT_TYPES] = {
	[EVENT_SWITCH]	   = { "switch", KIND_OF_CPU },
	[EVENT_WAKING]	   = { "waking", KIND_OF_TARGET },
	[EVENT_WAKEUP]	   = { "wakeup", KIND_OF_TARGET },
	[EVENT_WAKEUP_NEW] = { "wakeup_new", KIND_OF_TARGET },
	[EVENT_MIGRATE]	   = { "migrate", KIND_OF_TARGET },
	[EVENT_FORK]	   = { "fork", DETAIL(event_identity, identity_fields) },
	[EVENT_EXEC]	   = { "exec", DETAIL(event_identity, identity_fields) },
	[EVENT_EXIT]	   = { "exit", RECORD(SCHEDMON_REC_EXIT, schedmon_record) },
	[EVENT_IDENTITY]   = { "identity", DETAIL(event_identity, identity_fields) },
	[EVENT_PRIORITY]   = { "priority", KIND_MAY_BE_BARE,
			       DETAIL(event_priority, priority_fields) },
	[EVENT_AFFINITY]   = { "affinity", DETAIL(event_affinity, NULL),
			       WORDS("mask", event_affinity, words, nr_words, MAX_CPUS / 64) },
	[EVENT_CGROUP]	   = { "cgroup", DETAIL(event_cgroup, cgroup_fields),
			       TEXT(event_cgroup, path) },
	[EVENT_THROTTLE]   = { "throttle", KIND_OF_TARGET, DETAIL(event_cgroup, cgroup_fields) },
	[EVENT_UNTHROTTLE] = { "unthrottle", KIND_OF_TARGET, DETAIL(event_cgroup, cgroup_fields) },
	[EVENT_RUNNING]	   = { "running", KIND_OF_CPU, RECORD(RECORD_RUNNING, schedmon_record) },
	[EVENT_LOSS]	   = { "loss", DETAIL(event_loss, loss_fields) },
	[EVENT_OFFLINE]	   = { "offline", KIND_OF_CPU },
	[EVENT_COST]	   = { "cost", KIND_ANYWHERE, RECORD(RECORD_COST, record_cost),
			       DETAIL(event_cost, cost_fields) },
	[EVENT_BALANCE]	   = { "balance", KIND_ANYWHERE | KIND_OF_TARGET,
			       RECORD(RECORD_BALANCE, record_balance),
			       DETAIL(event_balance, balance_fields) },
	[EVENT_TICK]	   = { "tick", KIND_ANYWHERE, RECORD(RECORD_TICK, schedmon_record) },
	[EVENT_OTHER]	   = { "other", KIND_OF_CPU },
	[EVENT_INTERRUPT]  = { "interrupt", KIND_OF_CPU, DETAIL(event_interrupt, interrupt_fields),
			       TEXT(event_interrupt, name) },
	[EVENT_RECLAIM]	   = { "reclaim" },
	[EVENT_RECLAIMED]  = { "reclaimed" },
	[EVENT_BUDGET]	   = { "budget", DETAIL(event_budget, budget_fields) },
	[EVENT_STACK]	   = { "stack", KIND_ANYWHERE, DETAIL(event_stack, stack_fields),
			       TEXT(event_stack, frames) },
	[EVENT_SLEEP]	   = { "sleep", KIND_ANYWHERE, DETAIL(event_sleep, sleep_fields),
			       TEXT(event_sleep, call) },
	[EVENT_LATE_TIMER] = { "late_timer", DETAIL(event_late_timer, late_timer_fields),
			       TEXT(event_late_timer, function) },
	[EVENT_ARGUMENTS]  = { "arguments", KIND_ANYWHERE, DETAIL(event_arguments, NULL),
			       TEXT(event_arguments, text) },
};

const struct field event_fields[] = {
	FIELD(event, time_ns, TRACE_MAX_TIME_NS), FIELD(event, cpu, .is_cpu = true),
	FIELD(event, current), FIELD(event, tid), FIELD(event, target_cpu, .is_cpu = true),
	FIELD(event, from_cpu, .is_cpu = true), FIELD(event, prio), FIELD(event, policy),
	FIELD(event, state, STATE_UNKNOWN), FIELD_AS("implied", event, flags), {}
}, start_fields[] = {
	FIELD(trace_info, has), FIELD(trace_info, nr_cpus, MAX_CPUS),
	FIELD(trace_info, command_tid), FIELD(trace_info, recorder_tid), FIELD(trace_info, kernel),
	FIELD(trace_info, machine), FIELD(trace_info, hostname), FIELD(trace_info, command),
	FIELD(trace_info, wall_offset_ns), {}
}, end_fields[] = {
	FIELD(trace_info, skipped_lines), FIELD(trace_info, out_of_order),
	FIELD(trace_info, incomplete), FIELD(trace_info, migrations_unrecorded),
	FIELD_AS("probe_ns", trace_info, cost.probe_ns),
	FIELD_AS("reader_ns", trace_info, cost.reader_ns), {}
}, probe_fields[] = {
	FIELD_AS("name", probe_cost, probe), FIELD(probe_cost, cpu, MAX_CPUS - 1),
	FIELD(probe_cost, calls), FIELD(probe_cost, cycles), FIELD(probe_cost, ns), {}
};

size_t event_array_size(const struct event *event)
{
	const struct event_array *array = &event_kinds[event->type].array;

	if (!array->key || !event->detail)
		return 0;
	return array->count.key ? field_load(&array->count, event->detail) * sizeof(u64) :
				  strlen(event->detail + array->offset);
}

void *event_add_detail(struct event *event, const void *array, size_t size, struct arena *arena)
{
	const struct event_kind *kind = &event_kinds[event->type];
	const struct field *count = &kind->array.count;

	event->detail = arena_alloc(arena, kind->size + size + 1);
	if (size && kind->array.key)
		memcpy(event->detail + kind->array.offset, array, size);
	if (count->key)
		field_store(count, event->detail, min(size / sizeof(u64), count->highest));
	return event->detail;
}

void event_copy_detail(struct event *event, struct arena *arena)
{
	const struct event_kind *kind = &event_kinds[event->type];
	size_t size = kind->array.key ? kind->array.offset + event_array_size(event) : kind->size;

	event->detail = memcpy(arena_alloc(arena, max(size, (size_t)kind->size) + 1), event->detail,
			       size);
}

static bool are_sound(const struct field *fields, const void *object)
{
	for_each_field(field, fields) {
		if (field->kind == FIELD_NAME && !memchr(object + field->offset, 0, field->size))
			return false;
		if (field_is_limited(field) && !field_allows(field, field_load(field, object)))
			return false;
	}
	return true;
}

bool event_is_sound(const struct event *event)
{
	return event->time_ns <= TRACE_MAX_TIME_NS && is_cpu_number(event->cpu) &&
	       is_cpu_number(event->target_cpu) && is_cpu_number(event->from_cpu) &&
	       event->state <= STATE_UNKNOWN &&
	       (!is_wakeup_type(event->type) || event->context <= CONTEXT_UNKNOWN) &&
	       (!event->detail || are_sound(event_kinds[event->type].fields, event->detail));
}
