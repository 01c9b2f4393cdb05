// SPDX-License-Identifier: GPL-2.0-only
#include "native/interrupts.h"

void decode_interrupt(struct event *event, const void *data, size_t size, struct arena *arena)
{
	const struct schedmon_interrupt *record = data;
	struct event_interrupt *interrupt;

	event->type = EVENT_INTERRUPT;
	interrupt = event_add_detail(event, record->name,
				     strnlen(record->name, size - sizeof(*record)), arena);
	interrupt->ns = record->ns;
	interrupt->kind = record->head.info & SCHEDMON_INTERRUPT_SOFT ? SOFTIRQ : HARDIRQ;
	interrupt->scattered = record->head.info & SCHEDMON_INTERRUPT_SCATTERED;
}

void decode_steal(struct event *event, const void *data, size_t size, struct arena *arena)
{
	const struct schedmon_steal *record = data;
	struct event_interrupt *steal;

	event->type = EVENT_INTERRUPT;
	steal = event_add_detail(event, NULL, 0, arena);
	steal->ns = min(record->ns, TRACE_MAX_TIME_NS);
	steal->ago_ns = record->ago_ns;
}

void decode_late_timer(struct event *event, const void *data, size_t size, struct arena *arena)
{
	const struct schedmon_late_timer *record = data;
	struct event_late_timer *timer;

	event->type = EVENT_LATE_TIMER;
	timer = event_add_detail(event, record->function,
				 strnlen(record->function, size - sizeof(*record)), arena);
	timer->late_ns = record->late_ns;
}

void decode_reclaim(struct event *event, const void *data, size_t size, struct arena *arena)
{
	const struct schedmon_record *record = data;

	event->type = record->type == SCHEDMON_REC_RECLAIM ? EVENT_RECLAIM : EVENT_RECLAIMED;
}

void decode_budget(struct event *event, const void *data, size_t size, struct arena *arena)
{
	const struct schedmon_budget *record = data;
	struct event_budget *budget;

	event->type = EVENT_BUDGET;
	budget = event_add_detail(event, NULL, 0, arena);
	budget->left_ns = min(record->left_ns, TRACE_MAX_TIME_NS);
}
