/* SPDX-License-Identifier: GPL-2.0-only */
/* Each of these fails the test, by aborting, if it cannot do its job. */
#ifndef LIB_SUPPORT_H
#define LIB_SUPPORT_H

#include <sys/types.h>

#include "kernel/live.h"

#define DEBUGFS		"/sys/kernel/debug/schedmon/"

void must(bool worked, const char *what);

/* Loads the module, in place of one that is loaded. */
void load_module(const char *parameters);
/* The same, with no parameters, unless it is loaded. */
void need_module(void);

void write_file(const char *path, const char *text);
void pin_to(int cpu);
void set_policy(pid_t tid, int policy, int priority);
void sleep_ms(int ms);
/* Of the thread's own CPU time. */
void burn_ms(int ms);

/* Runs @function in a new process, which exits with 0 when that returns. */
pid_t spawn(void (*function)(void));
/* Returns the exit status, or -1 if it was killed. */
int join(pid_t pid);
/* Waits until /proc shows the task in the state with that letter, and it has left its CPU. */
void await_state(pid_t pid, char state);

/* Each leaves the process with a way in that must be refused. */
void become_nobody(void);
void become_root_of_user_namespace(void);

struct module_stats read_totals(void);

/* All the events between watch_begin() and watch_end(), which must fit in the rings. */
struct watch {
	struct device *device;
	struct source *source;
	ARRAY(struct event) events;
};

void watch_begin(struct watch *watch);
void watch_end(struct watch *watch);

/* How many of the events that were really recorded satisfy @condition, a test of "e". */
#define count_events(watch, condition) ({				\
	int count = 0;							\
									\
	array_for_each(e, &(watch)->events)				\
		count += !(e->flags & EVENT_F_IMPLIED) && (condition);	\
	count;								\
})

#endif
