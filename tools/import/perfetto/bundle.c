// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "import/perfetto/bundle.h"

/* Perfetto may leave a name out. Our export writes the bytes of one that is not UTF-8 as \xNN. */
static void set_name(struct traced_name *name, const char *text)
{
	if (!*text)
		return;
	*name = (struct traced_name){ true };
	for (size_t i = 0; i < TASK_NAME_SIZE - 1 && *text; i++) {
		bool escaped = unlikely(*text == '\\') && text[1] == 'x' && text[2] >= '8' &&
			       strspn(text + 2, "0123456789abcdef") >= 2;

		name->text[i] = escaped ? strtol((char[]){ text[2], text[3], 0 }, NULL, 16) : *text;
		text += escaped ? strlen("\\xNN") : 1;
	}
}

static bool set_task(struct tracepoint *point, enum event_type type, s32 tid, const char *name)
{
	point->event.type = type;
	set_name(&point->name, name);
	return tracepoint_set_number(point, 't', tid);
}

static bool set_other(struct tracepoint *point, s32 tid, const char *name)
{
	set_name(&point->other_name, name);
	return tracepoint_set_number(point, 'T', tid);
}

static bool has_whole_columns(const Pfin__Compact *compact)
{
	size_t switches = compact->n_switch_timestamp, wakings = compact->n_waking_timestamp;

	return compact->n_switch_prev_state == switches && compact->n_switch_next_pid == switches &&
	       compact->n_switch_next_prio == switches &&
	       compact->n_switch_next_comm_index == switches && compact->n_waking_pid == wakings &&
	       compact->n_waking_target_cpu == wakings && compact->n_waking_prio == wakings &&
	       compact->n_waking_comm_index == wakings;
}

static bool set_compact_task(struct tracepoint *point, enum event_type type, s32 tid,
			     const Pfin__Compact *compact, u32 name_index)
{
	return name_index < compact->n_intern_table &&
	       set_task(point, type, tid, compact->intern_table[name_index]);
}

static bool read_compact_switch(const Pfin__Compact *compact, size_t i, struct tracepoint *point)
{
	point->flags |= TRACEPOINT_NO_PREV;
	/* Only for the dialect to learn from: another bundle may hold a switch in between. */
	point->other_tid = i ? (u32)compact->switch_next_pid[i - 1] : TID_UNKNOWN;
	return set_compact_task(point, EVENT_SWITCH, compact->switch_next_pid[i], compact,
				compact->switch_next_comm_index[i]) &&
	       tracepoint_set_number(point, 'p', compact->switch_next_prio[i]) &&
	       tracepoint_set_number(point, 's', compact->switch_prev_state[i]);
}

static bool read_compact_waking(const Pfin__Compact *compact, size_t i, struct tracepoint *point)
{
	if (i < compact->n_waking_common_flags)
		point->event.context = context_of_flags(compact->waking_common_flags[i]);
	return set_compact_task(point, EVENT_WAKING, compact->waking_pid[i], compact,
				compact->waking_comm_index[i]) &&
	       tracepoint_set_number(point, 'p', compact->waking_prio[i]) &&
	       tracepoint_set_number(point, 'c', compact->waking_target_cpu[i]);
}

static bool read_switch(const Pfin__Switch *body, struct tracepoint *point)
{
	enum event_type type = body->made_up == PFIN__MADE_UP__FOUND_RUNNING ? EVENT_RUNNING :
			       body->made_up == PFIN__MADE_UP__LOST_SIGHT ? EVENT_OFFLINE :
			       EVENT_SWITCH;

	if (!set_task(point, type, body->next_pid, body->next_comm) ||
	    !tracepoint_set_number(point, 'p', body->next_prio))
		return false;
	if (body->made_up) {
		point->flags |= TRACEPOINT_NO_PREV;
		return true;
	}
	return set_other(point, body->prev_pid, body->prev_comm) &&
	       tracepoint_set_number(point, 'P', body->prev_prio) &&
	       tracepoint_set_number(point, 's', body->prev_state);
}

static bool read_wakeup(const Pfin__Wakeup *body, enum event_type type, struct tracepoint *point)
{
	return set_task(point, body->is_new ? EVENT_WAKEUP_NEW : type, body->pid, body->comm) &&
	       tracepoint_set_number(point, 'p', body->prio) &&
	       tracepoint_set_number(point, 'c', body->target_cpu);
}

static bool read_new_task(const Pfin__NewTask *body, struct tracepoint *point)
{
	return set_task(point, EVENT_FORK, body->pid, body->comm) &&
	       tracepoint_set_number(point, 'x', body->clone_flags);
}

static bool read_rename(const Pfin__Rename *body, struct tracepoint *point)
{
	set_name(&point->other_name, body->oldcomm);
	return set_task(point, EVENT_IDENTITY, body->pid, body->newcomm);
}

static bool read_exec(const Pfin__Exec *body, struct tracepoint *point)
{
	return set_task(point, EVENT_EXEC, body->pid, "") &&
	       set_other(point, body->old_pid ?: body->pid, "");
}

static bool read_fork(const Pfin__Fork *body, struct tracepoint *point)
{
	return set_task(point, EVENT_FORK, body->child_pid, body->child_comm) &&
	       set_other(point, body->parent_pid, body->parent_comm);
}

static bool read_migration(const Pfin__Migrate *body, struct tracepoint *point)
{
	return set_task(point, EVENT_MIGRATE, body->pid, body->comm) &&
	       tracepoint_set_number(point, 'o', body->orig_cpu) &&
	       tracepoint_set_number(point, 'c', body->dest_cpu);
}

static bool read_inheritance(const Pfin__SetPrio *body, struct tracepoint *point)
{
	return set_task(point, EVENT_PRIORITY, body->pid, body->comm) &&
	       tracepoint_set_number(point, 'P', body->oldprio) &&
	       tracepoint_set_number(point, 'p', body->newprio);
}

static void set_extra(struct tracepoint *point, enum tracepoint_extra extra, s64 value,
		      const char *text)
{
	point->extra = value >= 0 ? extra : EXTRA_NONE;
	point->value = value;
	tracepoint_set_text(point, text, strlen(text));
}

/* Where the recorder had no symbols, the caller is an address. */
static void read_blocked(const struct bundle_reader *reader, const Pfin__BlockedReason *body,
			 struct tracepoint *point)
{
	u64 key = symbol_key(reader->sequence_id, body->caller);
	const char *function = body->caller > U32_MAX ? NULL : map_get(reader->symbols, key);

	if (tracepoint_set_number(point, 't', body->pid))
		set_extra(point, EXTRA_BLOCKED, body->io_wait, function ?: "");
}

static void read_extra(const struct bundle_reader *reader, const Pfin__Event *event,
		       struct tracepoint *point)
{
	switch (event->body_case) {
	case PFIN__EVENT__BODY_SCHED_BLOCKED_REASON:
		return read_blocked(reader, event->sched_blocked_reason, point);
	case PFIN__EVENT__BODY_IRQ_HANDLER_ENTRY:
		return set_extra(point, EXTRA_HARDIRQ, 0, event->irq_handler_entry->name);
	case PFIN__EVENT__BODY_LOCAL_TIMER_ENTRY:
		return set_extra(point, EXTRA_HARDIRQ, 0, "local timer");
	case PFIN__EVENT__BODY_IRQ_HANDLER_EXIT:
	case PFIN__EVENT__BODY_LOCAL_TIMER_EXIT:
		return set_extra(point, EXTRA_HARDIRQ_END, 0, "");
	case PFIN__EVENT__BODY_SOFTIRQ_ENTRY:
		return set_extra(point, EXTRA_SOFTIRQ, event->softirq_entry->vec, "");
	case PFIN__EVENT__BODY_SOFTIRQ_EXIT:
		return set_extra(point, EXTRA_SOFTIRQ_END, event->softirq_exit->vec, "");
	case PFIN__EVENT__BODY_HRTIMER_START:
		tracepoint_set_number(point, 'h', event->hrtimer_start->hrtimer);
		return set_extra(point, EXTRA_TIMER_START, event->hrtimer_start->expires, "");
	case PFIN__EVENT__BODY_HRTIMER_EXPIRE_ENTRY:
		tracepoint_set_number(point, 'h', event->hrtimer_expire_entry->hrtimer);
		return set_extra(point, EXTRA_TIMER_EXPIRY, event->hrtimer_expire_entry->now, "");
	default:
		return;
	}
}

static bool read_event(const struct bundle_reader *reader, const Pfin__Event *event,
		       struct tracepoint *point)
{
	point->event.time_ns = event->timestamp;
	point->event.current = event->pid <= INT32_MAX ? event->pid : TID_UNKNOWN;
	if (event->flags_case)
		point->event.context = context_of_flags(event->common_flags);
	switch (event->body_case) {
	case PFIN__EVENT__BODY_SCHED_SWITCH:
		return read_switch(event->sched_switch, point);
	case PFIN__EVENT__BODY_SCHED_WAKING:
		return read_wakeup(event->sched_waking, EVENT_WAKING, point);
	case PFIN__EVENT__BODY_SCHED_WAKEUP:
		return read_wakeup(event->sched_wakeup, EVENT_WAKEUP, point);
	case PFIN__EVENT__BODY_SCHED_WAKEUP_NEW:
		return read_wakeup(event->sched_wakeup_new, EVENT_WAKEUP_NEW, point);
	case PFIN__EVENT__BODY_TASK_NEWTASK:
		return read_new_task(event->task_newtask, point);
	case PFIN__EVENT__BODY_TASK_RENAME:
		return read_rename(event->task_rename, point);
	case PFIN__EVENT__BODY_SCHED_PROCESS_EXEC:
		return read_exec(event->sched_process_exec, point);
	case PFIN__EVENT__BODY_SCHED_PROCESS_EXIT:
		return set_task(point, EVENT_EXIT, event->sched_process_exit->pid,
				event->sched_process_exit->comm);
	case PFIN__EVENT__BODY_SCHED_PROCESS_FORK:
		return read_fork(event->sched_process_fork, point);
	case PFIN__EVENT__BODY_SCHED_MIGRATE_TASK:
		return read_migration(event->sched_migrate_task, point);
	case PFIN__EVENT__BODY_SCHED_PI_SETPRIO:
		return read_inheritance(event->sched_pi_setprio, point);
	default:
		read_extra(reader, event, point);
		return true;
	}
}

int bundle_next(struct bundle_reader *reader, struct tracepoint *point)
{
	const Pfin__Bundle *bundle = reader->bundle;
	const Pfin__Compact *compact = bundle->compact_sched;
	bool sound;

	if (compact && !reader->nr_switches && !reader->nr_wakings && !has_whole_columns(compact))
		return -1;
	tracepoint_init(point, EVENT_OTHER);
	point->event.cpu = bundle->cpu;
	if (compact && reader->nr_switches < compact->n_switch_timestamp) {
		reader->switch_ns += compact->switch_timestamp[reader->nr_switches];
		point->event.time_ns = reader->switch_ns;
		sound = read_compact_switch(compact, reader->nr_switches++, point);
	} else if (compact && reader->nr_wakings < compact->n_waking_timestamp) {
		reader->waking_ns += compact->waking_timestamp[reader->nr_wakings];
		point->event.time_ns = reader->waking_ns;
		sound = read_compact_waking(compact, reader->nr_wakings++, point);
	} else if (reader->nr_events < bundle->n_event) {
		sound = read_event(reader, bundle->event[reader->nr_events++], point);
	} else {
		return 0;
	}
	return sound && point->event.time_ns <= TRACE_MAX_TIME_NS ? 1 : -1;
}
