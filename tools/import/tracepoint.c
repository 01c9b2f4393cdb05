// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "import/tracepoint.h"

/* Old kernels print success= before the CPU, and vendors add fields of their own. */
#define WAKEUP_FORMS	{ "comm=%n pid=%t prio=%p%* target_cpu=%c", "%n:%t [%p]%* CPU:%c" }

const struct tracepoint_kind tracepoint_kinds[] = {
	{ "sched", "sched_switch", EVENT_SWITCH, {
		"prev_comm=%N prev_pid=%T prev_prio=%P prev_state=%s%* next_comm=%n next_pid=%t "
		"next_prio=%p",
		"%N:%T [%P] %S ==> %n:%t [%p]",
	} },
	{ "sched", "sched_waking", EVENT_WAKING, WAKEUP_FORMS },
	{ "sched", "sched_wakeup", EVENT_WAKEUP, WAKEUP_FORMS },
	{ "sched", "sched_wakeup_new", EVENT_WAKEUP_NEW, WAKEUP_FORMS },
	{ "sched", "sched_migrate_task", EVENT_MIGRATE, {
		"comm=%n pid=%t prio=%p%* orig_cpu=%o dest_cpu=%c",
	} },
	{ "sched", "sched_process_fork", EVENT_FORK, {
		"parent_comm=%N parent_pid=%T child_comm=%n child_pid=%t",
		"comm=%N pid=%T child_comm=%n child_pid=%t",
	} },
	{ "task", "task_newtask", EVENT_FORK, { "pid=%t comm=%n clone_flags=%x" } },
	{ "sched", "sched_process_exec", EVENT_EXEC, { "filename=%* pid=%t old_pid=%T" } },
	{ "sched", "sched_process_exit", EVENT_EXIT, { "comm=%n pid=%t prio=%p" } },
	{ "task", "task_rename", EVENT_IDENTITY, {
		"pid=%t oldcomm=%N newcomm=%n oom_score_adj=%*",
		/* Some kernels do not say whose name it is. The task's next switch will. */
		"oldcomm=%N newcomm=%n oom_score_adj=%*",
	} },
	{ "sched", "sched_pi_setprio", EVENT_PRIORITY, { "comm=%n pid=%t oldprio=%P newprio=%p" } },
	{}
};

bool tracepoint_set_number(struct tracepoint *point, char letter, s64 number)
{
	switch (letter) {
	case 't':
	case 'T':
		*(letter == 't' ? &point->event.tid : &point->other_tid) = number;
		return number >= 0 && number <= INT32_MAX;
	case 'p':
	case 'P':
		*(letter == 'p' ? &point->event.prio : &point->other_prio) = number;
		return number >= -1 && number <= INT16_MAX;
	case 'c':
		point->event.target_cpu = number;
		return number >= 0 && number < MAX_CPUS;
	case 'o':
		point->event.from_cpu = number;
		return number >= 0 && number < MAX_CPUS;
	case 's':
		point->flags |= TRACEPOINT_RAW_STATE;
		point->value = number;
		return number >= 0;
	case 'x':
		point->flags |= TRACEPOINT_CLONE_FLAGS;
		point->value = number;
		return true;
	}
	return false;
}

void traced_name_set(struct traced_name *name, const char *text, size_t size)
{
	*name = (struct traced_name){ true };
	memcpy(name->text, text, strnlen(text, min(size, (size_t)TASK_NAME_SIZE - 1)));
}
