// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "import/tracepoint.h"

/* Old kernels print success= before the CPU, and vendors add fields of their own. */
#define WAKEUP_FORMS	{ "comm=%n pid=%t prio=%p%* target_cpu=%c", "%n:%t [%p]%* CPU:%c" }

/* x86's own interrupts, which have no handler. */
#define VECTOR(name, text)								\
	{ "irq_vectors", name "_entry", EVENT_OTHER, { "vector=%*" }, EXTRA_HARDIRQ, text },	\
	{ "irq_vectors", name "_exit", EVENT_OTHER, { "vector=%*" }, EXTRA_HARDIRQ_END }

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
	{ "sched", "sched_blocked_reason", EVENT_OTHER, {
		"pid=%t caller=%f io_wait=%v", "pid=%t iowait=%v caller=%f",
	}, EXTRA_BLOCKED },
	{ "irq", "irq_handler_entry", EVENT_OTHER, { "irq=%* name=%r" }, EXTRA_HARDIRQ },
	{ "irq", "irq_handler_exit", EVENT_OTHER, { "irq=%*" }, EXTRA_HARDIRQ_END },
	{ "irq", "softirq_entry", EVENT_OTHER, { "vec=%v" }, EXTRA_SOFTIRQ },
	{ "irq", "softirq_exit", EVENT_OTHER, { "vec=%v" }, EXTRA_SOFTIRQ_END },
	VECTOR("local_timer", "local timer"),
	VECTOR("reschedule", "reschedule"),
	VECTOR("call_function", "function call"),
	VECTOR("call_function_single", "function call"),
	VECTOR("irq_work", "irq work"),
	{ "timer", "hrtimer_start", EVENT_OTHER, { "hrtimer=%h function=%* expires=%v" },
	  EXTRA_TIMER_START },
	{ "timer", "hrtimer_expire_entry", EVENT_OTHER, {
		"hrtimer=%h now=%v", "hrtimer=%h function=%* now=%v",
	}, EXTRA_TIMER_EXPIRY },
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
	case 'v':
		point->value = number;
		return number >= 0;
	case 'h':
		point->other_tid = number ^ number >> 32;
		return true;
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

void tracepoint_set_text(struct tracepoint *point, const char *text, size_t size)
{
	memset(point->text, 0, sizeof(point->text));
	memcpy(point->text, text, strnlen(text, min(size, sizeof(point->text) - 1)));
}

void tracepoint_set_kind(struct tracepoint *point, const struct tracepoint_kind *kind)
{
	point->event.type = kind->type;
	point->extra = kind->extra;
	if (kind->text)
		tracepoint_set_text(point, kind->text, strlen(kind->text));
}

const char *softirq_name(u64 number)
{
	static const char *const names[NR_SOFTIRQS] = {
		"HI", "TIMER", "NET_TX", "NET_RX", "BLOCK", "IRQ_POLL", "TASKLET", "SCHED",
		"HRTIMER", "RCU",
	};

	return number < NR_SOFTIRQS ? names[number] : "softirq";
}
