/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of the translator share. */
#ifndef IMPORT_TRANSLATOR_H
#define IMPORT_TRANSLATOR_H

#include "import/translate.h"

#define MAX_TIMERS	4

struct started_timer {
	u32 id;
	u64 expiry_ns;		/* on its own clock; 0 if there is none */
};

/* What the events so far have said of a task. */
struct known_task {
	u32 tid;
	s16 prio;
	struct traced_name name;
	u32 pid;		/* or TID_UNKNOWN */
	u32 parent_pid;		/* from the roster; or 0 */
	u32 ns_tid;
	s16 normal_prio;	/* while it inherits another; otherwise PRIO_UNKNOWN */
	u16 last_cpu;		/* that it left; or CPU_UNKNOWN */
	/* The last that it started. On its way to sleep, the scheduler starts some in its name. */
	struct started_timer timers[MAX_TIMERS];
	u8 next_timer;
};

static inline bool is_task(u32 tid)
{
	return tid != TID_IDLE && tid != TID_UNKNOWN;
}

struct known_task *get_known(struct translator *translator, u32 tid);
struct event *add_implied(struct translator *translator, const struct tracepoint *point,
			  enum event_type type, u32 tid);
u32 current_tid(const struct translator *translator, const struct tracepoint *point);

/* In extras.c. Those for a switch and a wakeup are called once its @event has been added. */
void extras_preview(struct translator *translator, const struct tracepoint *point);
void extras_translate(struct translator *translator, const struct tracepoint *point);
void extras_switch(struct translator *translator, const struct tracepoint *point,
		   const struct event *event);
void extras_wakeup(struct translator *translator, const struct tracepoint *point,
		   struct event *event, struct known_task *task);
/* What was in progress on @cpu will not be seen to end. */
void extras_forget_cpu(struct translator *translator, u16 cpu);

#endif
