/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Builds a stream of events by hand, and serves it as a source:
 *
 *	at(s, 0, 0);		running(s, HOG);
 *	at(s, 1 * MS, 0);	waking(s, VICTIM, 0);
 *	at(s, 4 * MS, 0);	switch_to(s, VICTIM, STATE_PREEMPTED);
 *
 * The script follows which task is on each CPU. Each function returns its event, which can be
 * adjusted until the next is added.
 */
#ifndef LIB_SCRIPT_H
#define LIB_SCRIPT_H

#include "base/array.h"
#include "trace/source.h"

#define US	NSEC_PER_USEC
#define MS	NSEC_PER_MSEC

struct script {
	struct source source;		/* has all of TRACE_HAS_*; close() frees the script */
	ARRAY(struct event) events;
	size_t nr_read;
	u64 time_ns;
	u16 cpu;
	u32 current[MAX_CPUS];		/* idle at first */
};

struct script *script_new(void);
void script_free(struct script *s);

/* When and where the next events happen. */
void at(struct script *s, u64 time_ns, u16 cpu);

/* Of any type. It keeps a copy of @detail, unless that is NULL. */
struct event *add_event(struct script *s, enum event_type type, u32 tid, const void *detail,
			size_t size);

struct event *running(struct script *s, u32 tid);
/* The current task leaves in @state, and @tid enters at nice 0. */
struct event *switch_to(struct script *s, u32 tid, enum task_state state);
/* By the current task. Change the event's type for the other kinds of wakeup. */
struct event *waking(struct script *s, u32 tid, u16 target_cpu);
struct event *migrate(struct script *s, u32 tid, u16 from_cpu, u16 target_cpu);
struct event *forks(struct script *s, u32 tid, u32 pid, const char *name);
struct event *identify(struct script *s, u32 tid, u32 pid, const char *name);
struct event *new_cgroup(struct script *s, u64 id, u64 parent_id, const char *path);
struct event *join_cgroup(struct script *s, u32 tid, u64 id);
/* On the present CPU, with a quota of 20 ms in 100. */
struct event *throttle(struct script *s, u64 id, u32 tid);
struct event *unthrottle(struct script *s, u64 id);
struct event *lose_events(struct script *s, u64 nr, u64 until_ns);
struct event *tick(struct script *s);

#endif
