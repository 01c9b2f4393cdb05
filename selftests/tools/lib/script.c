// SPDX-License-Identifier: GPL-2.0-only
#include <sched.h>

#include "lib/script.h"
#include "model/state.h"

#define BATCH	4096

static int read_script(struct source *source, const struct event **events)
{
	struct script *s = container_of(source, struct script, source);
	size_t nr = min(s->events.nr - s->nr_read, (size_t)BATCH);

	if (nr)
		*events = s->events.items + s->nr_read;
	s->nr_read += nr;
	return nr;
}

static void close_script(struct source *source)
{
	script_free(container_of(source, struct script, source));
}

struct script *script_new(void)
{
	struct script *s = xzalloc(sizeof(*s));

	s->source.read = read_script;
	s->source.close = close_script;
	s->source.info = (struct trace_info){ .name = "script", .format = "script", .has = ~0U };
	return s;
}

void script_free(struct script *s)
{
	array_for_each(event, &s->events)
		free(event->detail);
	array_free(&s->events);
	free(s);
}

void at(struct script *s, u64 time_ns, u16 cpu)
{
	s->time_ns = time_ns;
	s->cpu = cpu;
}

struct event *add_event(struct script *s, enum event_type type, u32 tid, const void *detail,
			size_t size)
{
	array_push(&s->events, {
		.time_ns = s->time_ns,
		.type = type,
		.cpu = s->cpu,
		.current = s->cpu < MAX_CPUS ? s->current[s->cpu] : TID_UNKNOWN,
		.tid = tid,
		.target_cpu = CPU_UNKNOWN,
		.from_cpu = CPU_UNKNOWN,
		.prio = PRIO_UNKNOWN,
		.policy = POLICY_UNKNOWN,
		.detail = detail ? xmemdup(detail, size) : NULL,
	});
	return array_last(&s->events);
}

static struct event *implied(struct event *event)
{
	event->flags |= EVENT_F_IMPLIED;
	return event;
}

struct event *running(struct script *s, u32 tid)
{
	s->current[s->cpu] = tid;
	return implied(add_event(s, EVENT_RUNNING, TID_UNKNOWN, NULL, 0));
}

struct event *switch_to(struct script *s, u32 tid, enum task_state state)
{
	struct event *event = add_event(s, EVENT_SWITCH, tid, NULL, 0);

	event->state = state;
	event->policy = SCHED_OTHER;
	event->prio = PRIO_NICE_0;
	s->current[s->cpu] = tid;
	return event;
}

struct event *waking(struct script *s, u32 tid, u16 target_cpu)
{
	struct event *event = add_event(s, EVENT_WAKING, tid, NULL, 0);

	event->target_cpu = target_cpu;
	event->context = event->current == TID_IDLE ? CONTEXT_HARDIRQ : CONTEXT_TASK;
	return event;
}

struct event *migrate(struct script *s, u32 tid, u16 from_cpu, u16 target_cpu)
{
	struct event *event = add_event(s, EVENT_MIGRATE, tid, NULL, 0);

	event->from_cpu = from_cpu;
	event->target_cpu = target_cpu;
	return event;
}

struct event *identify(struct script *s, u32 tid, u32 pid, const char *name)
{
	struct event_identity identity = { .known = IDENTITY_NAME | IDENTITY_PID, .pid = pid };

	memcpy(identity.name, name, strnlen(name, TASK_NAME_SIZE - 1));
	return add_event(s, EVENT_IDENTITY, tid, &identity, sizeof(identity));
}

struct event *forks(struct script *s, u32 tid, u32 pid, const char *name)
{
	struct event *event = identify(s, tid, pid, name);

	event->type = EVENT_FORK;
	return event;
}

struct event *new_cgroup(struct script *s, u64 id, u64 parent_id, const char *path)
{
	struct event *event = add_event(s, EVENT_CGROUP, TID_UNKNOWN, NULL, 0);
	struct event_cgroup *cgroup = xzalloc(sizeof(*cgroup) + strlen(path) + 1);

	cgroup->id = id;
	cgroup->parent_id = parent_id;
	strcpy(cgroup->path, path);
	event->cgroup = cgroup;
	return implied(event);
}

struct event *join_cgroup(struct script *s, u32 tid, u64 id)
{
	struct event_identity identity = { .known = IDENTITY_CGROUP, .cgroup_id = id };

	return add_event(s, EVENT_IDENTITY, tid, &identity, sizeof(identity));
}

struct event *throttle(struct script *s, u64 id, u32 tid)
{
	struct event *event = new_cgroup(s, id, 0, "");
	struct event_cgroup *cgroup = event->detail;

	cgroup->quota_us = 20000;
	cgroup->period_us = 100000;
	event->type = EVENT_THROTTLE;
	event->flags = 0;
	event->tid = tid;
	event->target_cpu = s->cpu;
	return event;
}

struct event *unthrottle(struct script *s, u64 id)
{
	struct event *event = throttle(s, id, TID_UNKNOWN);

	event->type = EVENT_UNTHROTTLE;
	return event;
}

struct event *lose_events(struct script *s, u64 nr, u64 until_ns)
{
	struct event_loss loss = { nr, until_ns, LOSS_OVERRUN };

	return implied(add_event(s, EVENT_LOSS, TID_UNKNOWN, &loss, sizeof(loss)));
}

struct event *tick(struct script *s)
{
	struct event *event = add_event(s, EVENT_TICK, TID_UNKNOWN, NULL, 0);

	event->cpu = CPU_UNKNOWN;
	event->current = TID_UNKNOWN;
	return implied(event);
}
